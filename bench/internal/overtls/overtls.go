// Package overtls measures whole webhooks, as the API server meets them: Wicket
// against a TLS handler that does nothing, Gatekeeper and Kyverno. It also measures
// the API server with Wicket against the API server with its own admission policies.
package overtls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/wicket-policy/wicket/bench/internal/peer"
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
}

// Run checks that the webhooks agree, then times them and prints a table.
func Run(ctx context.Context, config Config, out io.Writer) error {
	if config.Gatekeeper != "" {
		if config.Library == nil {
			return errors.New("a comparison with Gatekeeper needs the library, since the built-ins do not run there")
		}
		if err := peer.RequireLoopbackOnly(); err != nil {
			return err
		}
	}
	loads, err := workloads(config.Pod, config.Library != nil)
	if err != nil {
		return err
	}
	r := &rig{Config: config, operation: "webhook"}
	defer r.stop()
	targets, err := r.start(ctx)
	if err != nil {
		return err
	}
	webhooks := targets[:len(targets)-1]
	if err := awaitActive(ctx, webhooks, "constraints", len(peer.SplitLibrary(config.Library)[1])); err != nil {
		return err
	}
	for _, w := range loads {
		if err := compareAnswers(ctx, webhooks, w); err != nil {
			return err
		}
	}
	return measureAll(ctx, targets, loads, config.Duration, out)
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

// awaitActive waits until no webhook has fewer constraints, or mutators, than another.
func awaitActive(ctx context.Context, webhooks []*target, policies string, want int) error {
	active := regexp.MustCompile(`(?m)^gatekeeper_` + policies + `\{.*status="active"\} (\d+)$`)
	return testcluster.Poll(ctx, func() error {
		for _, t := range webhooks {
			text, err := testcluster.Get(ctx, t.metricsURL)
			got := 0
			for _, series := range active.FindAllStringSubmatch(text, -1) {
				n, _ := strconv.Atoi(series[1])
				got += n
			}
			if got < max(want, 1) {
				return errors.Join(fmt.Errorf("%s enforces %d of %d %s", t.name, got, want, policies), err)
			}
		}
		return nil
	})
}

// answer is what the API server would make of a response.
type answer struct {
	Allowed           bool
	Code              int32
	Denials, Warnings []string
}

func compareAnswers(ctx context.Context, webhooks []*target, w workload) error {
	var first answer
	for i, t := range webhooks {
		got, err := t.answer(ctx, w)
		switch {
		case err != nil:
			return fmt.Errorf("%s on the %s: %w", t.name, w.name, err)
		case got.Allowed != w.allowed:
			return fmt.Errorf("%s gives the %s the wrong verdict: %+v", t.name, w.name, got)
		case i == 0:
			first = got
		case !cmp.Equal(first, got):
			return fmt.Errorf("the answers on the %s differ (-%s +%s):\n%s", w.name, webhooks[0].name, t.name, cmp.Diff(first, got))
		}
	}
	return nil
}

func (t *target) answer(ctx context.Context, w workload) (answer, error) {
	c, err := t.dial(ctx)
	if err != nil {
		return answer{}, err
	}
	defer c.close()
	r := w.request()
	r.Number(t.sent.Add(1))
	body, err := c.exchange(r)
	if err != nil {
		return answer{}, err
	}
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &review); err != nil || review.Response == nil || review.Response.Result == nil {
		return answer{}, fmt.Errorf("the response is no AdmissionReview: %s", body)
	}
	// Gatekeeper leaves the order of equal messages from different constraints to chance.
	response := review.Response
	return answer{
		Allowed: response.Allowed, Code: response.Result.Code,
		Denials: slices.Sorted(strings.SplitSeq(response.Result.Message, "\n")), Warnings: slices.Sorted(slices.Values(response.Warnings)),
	}, nil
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
