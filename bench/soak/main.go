// Command soak sends a bounded load through a real API server to Wicket's chart, with the
// failure policy Fail, while policies change, the certificate rotates and replicas restart.
// It fails if a request gets a wrong verdict or none, or if memory grows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wicket-policy/wicket/test/testcluster"
)

func main() {
	flags := flag.NewFlagSet("soak", flag.ExitOnError)
	duration := flags.Duration("duration", 10*time.Minute, "how long the load lasts")
	perSecond := flags.Float64("rate", 100, "most requests a second")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	testcluster.Main("soak", func(ctx context.Context) error { return run(ctx, *duration, *perSecond) })
}

func run(ctx context.Context, duration time.Duration, perSecond float64) error {
	if perSecond <= 0 {
		return fmt.Errorf("-rate: at %v a second nothing is sent", perSecond)
	}
	binary, err := testcluster.BuildBinary(ctx)
	if err != nil {
		return err
	}
	cluster, err := testcluster.Start(ctx, testcluster.Options{})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	i, err := install(ctx, cluster, binary)
	if err != nil {
		return err
	}

	fmt.Printf("Sending up to %v requests a second for %v\n", perSecond, duration)
	end := time.Now().Add(duration)
	load, memory := newLoad(i, perSecond), &memory{of: i.witness}
	var policies, certificates, restarts int
	group, ctx := errgroup.WithContext(ctx)
	for range clients {
		group.Go(func() error { return load.send(ctx, end) })
	}
	group.Go(func() error { return repeat(ctx, end, 3*time.Second, &policies, i.changePolicy) })
	group.Go(func() error { return repeat(ctx, end, 20*time.Second, &certificates, i.rotateCertificate) })
	group.Go(func() error { return repeat(ctx, end, 15*time.Second, &restarts, i.restartReplica) })
	group.Go(func() error { return repeat(ctx, end, time.Second, new(int), memory.sample) })
	err = group.Wait()

	fmt.Printf("%d policy changes, %d certificate rotations, %d restarts\n", policies, certificates, restarts)
	if err == nil && min(policies, certificates, restarts) == 0 {
		err = errors.New("the run was too short for each of them to happen")
	}
	return errors.Join(err, load.report(), memory.report())
}

// repeat takes a step after each pause until the end, and counts the steps in done.
func repeat(ctx context.Context, end time.Time, pause time.Duration, done *int, step func(ctx context.Context, n int) error) error {
	for ; time.Until(end) > pause; *done++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		if err := step(ctx, *done); err != nil {
			return err
		}
	}
	return nil
}
