// Package overtls measures whole webhooks, as the API server meets them: Wicket
// against a TLS handler that does nothing, Gatekeeper and Kyverno. It also measures
// the API server with Wicket against the API server with its own admission policies.
package overtls

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/bench/internal/size"
	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const (
	busyClients = 8
	// Targets take turns, so that a slow spell of the machine falls on all of them.
	rounds = 3
)

// Config says what to measure.
type Config struct {
	// Wicket and Gatekeeper are paths of binaries. Gatekeeper may be empty.
	Wicket, Gatekeeper string
	// Kyverno is the path of its admission controller, and KyvernoCRDs a folder with its CRDs. Both may be empty.
	Kyverno, KyvernoCRDs string
	// Pod is the benchmark's Pod, as JSON.
	Pod []byte
	// Library holds templates and constraints to use in place of the built-ins.
	Library []*engine.Object
	// Duration is the time spent on one figure of one target.
	Duration time.Duration
	Size     size.Set
}

// Validation checks that the webhooks agree, then times them and prints a table.
func (c Config) Validation(ctx context.Context, out io.Writer) error {
	loads, err := workloads(c.Pod, c.Library != nil)
	if err != nil {
		return err
	}
	r := &rig{Config: c, operation: "webhook"}
	defer r.stop()
	targets, err := r.start(ctx)
	if err != nil {
		return err
	}
	webhooks := targets[:len(targets)-1]
	if err := awaitActive(ctx, webhooks, "constraints", len(peer.SplitLibrary(c.Library)[1])); err != nil {
		return err
	}
	if err := agree(ctx, webhooks, loads, readAnswer); err != nil {
		return err
	}
	return measureAll(ctx, targets, loads, c.Duration, out)
}

func measureAll(ctx context.Context, targets []*target, loads []workload, duration time.Duration, out io.Writer) error {
	t := newTable("Over TLS", targets, 1)
	for _, w := range loads {
		figures, err := measure(ctx, targets, w, duration)
		if err != nil {
			return err
		}
		t.add(w, figures, webhookMeasurements()...)
	}
	return t.print(out)
}

// awaitActive waits until every webhook enforces so many constraints, or mutators, and at least one.
func awaitActive(ctx context.Context, webhooks []*target, policies string, want int) error {
	return testcluster.Poll(ctx, func() error {
		for _, t := range webhooks {
			metrics, err := peer.ReadMetrics(ctx, t.metricsURL)
			got := int(metrics.SumOf("gatekeeper_"+policies, `status="active"`))
			if got < max(want, 1) {
				return errors.Join(fmt.Errorf("%s enforces %d of %d %s", t.name, got, want, policies), err)
			}
		}
		return nil
	})
}

// figure is one target's result on one workload.
type figure struct {
	busy, alone sample
	// cpu is what the target used while it was busy. Other work on the machine changes it far less than the times.
	cpu time.Duration
	// These are in bytes, and 0 where the system does not tell.
	peakMemory, programMemory int64
}

func (f figure) cpuMilliseconds() float64 {
	return f.cpu.Seconds() * 1e3 / float64(len(f.busy.latencies))
}

func measure(ctx context.Context, targets []*target, w workload, duration time.Duration) ([]figure, error) {
	figures := make([]figure, len(targets))
	for _, t := range targets {
		if _, err := t.load(ctx, w, busyClients, duration/10); err != nil { // a warm-up
			return nil, err
		}
		peer.ResetPeakMemory(t.pid)
	}
	for range rounds {
		for i, t := range targets {
			before := t.cpuTime()
			busy, busyErr := t.load(ctx, w, busyClients, duration/rounds)
			cpu := figures[i].cpu + t.cpuTime() - before
			alone, aloneErr := t.load(ctx, w, 1, duration/rounds)
			if err := errors.Join(busyErr, aloneErr); err != nil {
				return nil, err
			}
			figures[i] = figure{figures[i].busy.plus(busy), figures[i].alone.plus(alone), cpu, peer.PeakMemory(t.pid), peer.ProgramMemory(t.pid)}
		}
	}
	return figures, nil
}
