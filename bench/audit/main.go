// Command audit is the audit's part of the benchmarks, at larger sizes and beside Gatekeeper.
// "make bench-audit" builds and runs it.
package main

import (
	"context"
	"flag"
	"os"

	"github.com/wicket-policy/wicket/bench/internal/audit"
	"github.com/wicket-policy/wicket/bench/internal/inprocess"
	"github.com/wicket-policy/wicket/test/testcluster"
)

func main() {
	config := audit.Config{Pods: audit.Sizes{10_000, 100_000}, Rest: audit.FullRest, Out: os.Stdout}
	flags := flag.NewFlagSet("audit", flag.ExitOnError)
	flags.StringVar(&config.Wicket, "wicket", "bin/wicket", "the wicket `binary`")
	dir := flags.String("library", "", "a checkout of gatekeeper-library")
	flags.StringVar(&config.Gatekeeper, "gatekeeper", "", "a Gatekeeper `binary` to compare with")
	flags.Var(&config.Pods, "pods", "the cluster `sizes` to measure, with commas between")
	flags.BoolVar(&config.Command, "command", true, "also measure wicket audit, and compare its total with the server's")
	flags.IntVar(&config.ComparePods, "compare-pods", 3000, "the cluster size of the comparison")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	testcluster.Main("bench-audit", func(ctx context.Context) error {
		if *dir != "" {
			library, err := inprocess.ReadLibrary(*dir)
			if err != nil {
				return err
			}
			config.Library = library.Policies()
		}
		return audit.Run(ctx, config)
	})
}
