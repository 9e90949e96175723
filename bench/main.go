// Command bench measures Wicket against its baselines, and prints the figures.
// It checks that both sides give the same answers before it times them.
// "make bench" builds and runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"time"

	"github.com/wicket-policy/wicket/bench/internal/audit"
	"github.com/wicket-policy/wicket/bench/internal/inprocess"
	"github.com/wicket-policy/wicket/bench/internal/overtls"
	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/bench/internal/size"
	"github.com/wicket-policy/wicket/test/testcluster"
)

type options struct {
	wicket, library, gator, gatekeeper string
	kyverno, kyvernoCRDs               string
	only, profile                      string
	pods                               audit.Sizes
	duration                           time.Duration
	// Only a test sets these.
	size size.Set
	rest time.Duration
}

// begin does not return in a copy of this program that a part has started.
func begin() {
	overtls.ServeEmptyIfAsked()
	overtls.SpinIfAsked()
	inprocess.RegisterFunctions()
}

func main() {
	begin()
	o := options{pods: audit.Sizes{20_000}, size: size.Full(), rest: audit.FullRest}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&o.wicket, "wicket", "bin/wicket", "the wicket `binary`")
	flags.StringVar(&o.library, "library", "", "a checkout of gatekeeper-library, to use in place of the built-in policies")
	flags.StringVar(&o.gator, "gator", "", "a gator `binary` to compare with")
	flags.StringVar(&o.gatekeeper, "gatekeeper", "", "a Gatekeeper `binary` to compare with")
	flags.StringVar(&o.kyverno, "kyverno", "", "a `binary` of Kyverno's admission controller to compare with")
	flags.StringVar(&o.kyvernoCRDs, "kyverno-crds", "", "a `folder` with that Kyverno's CRDs")
	flags.StringVar(&o.only, "only", "", "a `regexp` that picks among the parts "+names(o.parts(nil, nil)))
	flags.Var(&o.pods, "pods", "the cluster `sizes` of the audit, with commas between")
	flags.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile of this process to `file`")
	flags.DurationVar(&o.duration, "duration", 3*time.Second, "the time spent on one figure")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	testcluster.Main("bench", func(ctx context.Context) error {
		if flags.NArg() > 0 {
			return fmt.Errorf("%q is not a flag; -only picks parts", flags.Arg(0))
		}
		return o.run(ctx, os.Stdout)
	})
}

// run finds what is wrong with the options before it measures anything.
func (o options) run(ctx context.Context, out io.Writer) error {
	pod, err := inprocess.Pod()
	if err := errors.Join(err, o.check()); err != nil {
		return err
	}
	var library inprocess.Library
	if o.library != "" {
		if library, err = inprocess.ReadLibrary(o.library); err != nil {
			return err
		}
	}
	picked, leftOut, err := pick(o.parts(pod, library), o.only)
	if err != nil {
		return err
	}
	if o.profile != "" {
		file, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	if err := measure(ctx, picked, out); err != nil {
		return err
	}
	for _, p := range leftOut {
		fmt.Fprintf(out, "\nLeft out: %v.\n", p.lack())
	}
	return nil
}

func (o options) check() error {
	var errs []error
	if o.duration <= 0 {
		errs = append(errs, fmt.Errorf("BENCH_DURATION: %v is too short", o.duration))
	}
	if len(o.pods) == 0 {
		errs = append(errs, errors.New("PODS has no size"))
	}
	if o.gator != "" {
		errs = append(errs, peer.Find("GATOR", o.gator))
	}
	if o.gatekeeper != "" {
		errs = append(errs, peer.FindServer("GATEKEEPER", o.gatekeeper))
	}
	if o.kyverno != "" {
		errs = append(errs, peer.FindServer("KYVERNO", o.kyverno))
	}
	return errors.Join(errs...)
}

// measure prints the one table of the parts that run in process, and then those of the others.
func measure(ctx context.Context, parts []part, out io.Writer) error {
	var all []inprocess.Row
	for _, p := range parts {
		if p.rows != nil {
			rows, err := p.rows(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			all = append(all, rows...)
		}
	}
	if err := inprocess.Print(out, all); err != nil {
		return err
	}
	for _, p := range parts {
		if p.table != nil {
			fmt.Fprintln(out)
			if err := p.table(ctx, out); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
	}
	return nil
}
