package overtls

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wicket-policy/wicket/test/testcluster"
)

const (
	// burstTimeout is the chart's timeoutSeconds.
	burstTimeout = 3 * time.Second
	// spinVariable makes this program a busy process, which ends by itself after spinTime.
	spinVariable = "WICKET_BENCH_SPIN"
	spinTime     = 5 * time.Minute
)

// SpinIfAsked does not return if Burst started this process to keep a core busy.
func SpinIfAsked() {
	if os.Getenv(spinVariable) == "" {
		return
	}
	for end := time.Now().Add(spinTime); time.Now().Before(end); {
		continue
	}
	os.Exit(0)
}

// Burst sends valid Pods from many clients at once to the built-in policies, on an idle machine
// and on one with three busy processes for every two cores, and prints what became of them. It fails if one is denied.
func (c Config) Burst(ctx context.Context, out io.Writer) error {
	loads, err := workloads(c.Pod, false)
	if err != nil {
		return err
	}
	valid := loads[slices.IndexFunc(loads, func(w workload) bool { return w.allowed })]
	valid.timeout = burstTimeout
	dir, err := os.MkdirTemp("", "wicket-burst-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w, err := testcluster.StartWicket(ctx, c.Wicket, dir, testcluster.WicketOptions{Args: []string{"--no-cluster"}})
	if err != nil {
		return err
	}
	defer w.Kill()
	t := wicketTarget(w)

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "Burst of %d valid Pods: busy processes\tclients\tadmitted\ttold to retry\tdenied\tmedian\tp99\t\n", c.Size.BurstPods)
	var denied, late int64
	for _, busy := range []int{0, (3*runtime.NumCPU() + 1) / 2} {
		for _, clients := range []int{c.Size.BurstClients, 2 * c.Size.BurstClients} {
			b, err := t.burst(ctx, valid, c.Size.BurstPods, clients, busy)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "%d\t%d\t%d\t%d\t%d\t%v\t%v\t\n", busy, clients, b.admitted.Load(), b.retry.Load(), b.denied.Load(),
				b.percentile(50).Round(time.Millisecond), b.percentile(99).Round(time.Millisecond))
			denied, late = denied+b.denied.Load(), late+b.late.Load()
		}
	}
	if late > 0 {
		fmt.Fprintf(table, "%d more were allowed only after %v, when the API server would have given up.\n", late, burstTimeout)
	}
	if err = table.Flush(); denied > 0 {
		err = fmt.Errorf("%d valid Pods were denied", denied)
	}
	return err
}

type burst struct {
	sample
	admitted, late, retry, denied atomic.Int64
}

func (t *target) burst(ctx context.Context, w workload, pods, clients, busy int) (*burst, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for range busy {
		spinner, err := testcluster.StartProcess(self, nil, []string{spinVariable + "=1"})
		if err != nil {
			return nil, err
		}
		defer spinner.Kill()
	}
	b, latencies := &burst{}, make([]time.Duration, pods)
	group, ctx := errgroup.WithContext(ctx)
	for own := range slices.Chunk(latencies, pods/clients) {
		group.Go(func() error { return b.send(ctx, t, w, own) })
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("a burst from %d clients: %w", clients, err)
	}
	slices.Sort(latencies)
	b.latencies = latencies
	return b, nil
}

// send fills latencies with those of as many requests, one after another.
func (b *burst) send(ctx context.Context, t *target, w workload, latencies []time.Duration) error {
	c, err := t.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	r := w.request()
	for i := range latencies {
		number := r.Number(t.sent.Add(1))
		start := time.Now()
		body, err := c.exchange(r)
		if err != nil {
			return err
		}
		switch latencies[i] = time.Since(start); {
		case !bytes.Contains(body, number):
			return fmt.Errorf("the response is not to request %s: %s", number, body)
		case bytes.Contains(body, []byte(`"code":429`)):
			b.retry.Add(1)
		case !bytes.Contains(body, []byte(`"allowed":true`)):
			b.denied.Add(1)
		case latencies[i] > w.timeout:
			b.late.Add(1)
		default:
			b.admitted.Add(1)
		}
	}
	return nil
}
