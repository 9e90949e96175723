// Command bench measures Wicket against its baselines, and prints the figures.
// It checks that both sides give the same answers before it times them.
// "make bench" builds and runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/pprof"
	"time"

	"github.com/wicket-policy/wicket/bench/internal/audit"
	"github.com/wicket-policy/wicket/bench/internal/budgets"
	"github.com/wicket-policy/wicket/bench/internal/inprocess"
	"github.com/wicket-policy/wicket/bench/internal/overtls"
	"github.com/wicket-policy/wicket/test/testcluster"
)

type options struct {
	wicket, library, gator, gatekeeper string
	kyverno, kyvernoCRDs               string
	only, profile, pods                string
	duration                           time.Duration
}

func main() {
	overtls.ServeEmptyIfAsked()
	overtls.SpinIfAsked()
	var o options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&o.wicket, "wicket", "bin/wicket", "the wicket `binary`")
	flags.StringVar(&o.library, "library", "", "a checkout of gatekeeper-library, to use in place of the built-in policies")
	flags.StringVar(&o.gator, "gator", "", "a gator `binary` to compare with")
	flags.StringVar(&o.gatekeeper, "gatekeeper", "", "a Gatekeeper `binary` to compare with")
	flags.StringVar(&o.kyverno, "kyverno", "", "a `binary` of Kyverno's admission controller to compare with")
	flags.StringVar(&o.kyvernoCRDs, "kyverno-crds", "", "a `folder` with that Kyverno's CRDs")
	flags.StringVar(&o.only, "only", "", "a `regexp` that picks among the parts rego, templates, unmatched, scale, gator, burst, churn, budgets, audit, mutation, tls, native and kyverno")
	flags.StringVar(&o.pods, "pods", "20000", "the cluster sizes of the audit, with commas between")
	flags.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile of this process to `file`")
	flags.DurationVar(&o.duration, "duration", 3*time.Second, "the time spent on one figure")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	testcluster.Main("bench", o.run)
}

func (o options) run(ctx context.Context) (err error) {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	config := inprocess.Config{Wicket: o.wicket, Gator: o.gator, Duration: o.duration, Only: only}
	if config.Pod, err = inprocess.Pod(); err != nil {
		return err
	}
	if o.library != "" {
		if config.Library, err = inprocess.ReadLibrary(o.library); err != nil {
			return err
		}
	}
	if o.profile != "" {
		file, err := os.Create(o.profile)
		if err = errors.Join(err, pprof.StartCPUProfile(file)); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	if err := inprocess.Run(ctx, config, os.Stdout); err != nil {
		return err
	}
	servers := overtls.Config{
		Wicket: o.wicket, Gatekeeper: o.gatekeeper, Kyverno: o.kyverno, KyvernoCRDs: o.kyvernoCRDs,
		Pod: config.Pod, Library: config.Library.Policies(), Duration: o.duration,
	}
	for _, part := range []struct {
		name string
		run  func() error
	}{
		{"burst", func() error { return overtls.Burst(ctx, o.wicket, config.Pod, os.Stdout) }},
		{"churn", func() error {
			return overtls.Churn(ctx, overtls.Config{Wicket: o.wicket, Pod: config.Pod, Duration: o.duration}, os.Stdout)
		}},
		{"budgets", func() error { return budgets.Run(ctx, o.wicket, os.Stdout) }},
		{"audit", func() error {
			return audit.Run(ctx, audit.Config{Wicket: o.wicket, Pods: o.pods, Command: true, Out: os.Stdout})
		}},
		{"mutation", func() error { return overtls.Mutation(ctx, servers, os.Stdout) }},
		{"tls", func() error { return overtls.Run(ctx, servers, os.Stdout) }},
		{"native", func() error { return overtls.Native(ctx, servers, os.Stdout) }},
		{"kyverno", func() error { return overtls.Kyverno(ctx, servers, os.Stdout) }},
	} {
		if !only.MatchString(part.name) {
			continue
		}
		fmt.Println()
		if err := part.run(); err != nil {
			return err
		}
	}
	return nil
}
