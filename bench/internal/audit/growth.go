package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wicket-policy/wicket/test/testcluster"
)

// policySet is a way to choose the policies of a scan.
type policySet struct {
	name string
	args []string
	// readsNodes says that a change of a Node shows in the results.
	readsNodes bool
}

func (c Config) policySets(dir string) ([]policySet, error) {
	sets := []policySet{{name: "built-ins", readsNodes: true}}
	if c.Library == nil {
		return sets, nil
	}
	data, err := json.Marshal(c.Library)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "library.json")
	return append(sets, policySet{name: "library", args: []string{"--no-defaults", "--policies=" + file}}), os.WriteFile(file, data, 0o600)
}

func (c Config) measureGrowth(ctx context.Context, fill *filler) error {
	sets, err := c.policySets(fill.Cluster.Dir)
	if err != nil {
		return err
	}
	apps := newPopulation(fill)
	fmt.Fprintln(c.Out, "| Pods | Objects | Policies | Audit | Violations | Time | CPU | Peak memory |\n|--:|--:|---|---|--:|--:|--:|--:|")
	for _, size := range c.Pods {
		if err := apps.growTo(ctx, size); err != nil {
			return err
		}
		for _, set := range sets {
			if err := c.measureBoth(ctx, fill.Cluster, size, set); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Config) measureBoth(ctx context.Context, cluster *testcluster.Cluster, pods int, set policySet) error {
	var first measurement
	// row prints a scan that has covered the cluster, and found what the first did.
	row := func(audit string, m measurement) error {
		if first.objects == 0 {
			first = m
		}
		if m.objects < pods || m.violations == 0 || m.violations != first.violations {
			return fmt.Errorf("with %d Pods, %s found %d violations in %d objects, and the first scan %d in %d",
				pods, audit, m.violations, m.objects, first.violations, first.objects)
		}
		_, err := fmt.Fprintf(c.Out, "| %d | %d | %s | %s | %d | %.1f s | %.1f s | %.0f MB |\n",
			pods, m.objects, set.name, audit, m.violations, m.duration.Seconds(), m.cpu.Seconds(), m.megabytes())
		return err
	}
	// A webhook changes how often garbage is collected. The second server finds the reports of the first.
	for _, operations := range []string{"audit", "audit,webhook"} {
		server, err := c.runServer(ctx, cluster, set, operations)
		if err == nil {
			err = row("`serve --operation="+operations+"`", server)
		}
		if err != nil {
			return err
		}
		if set.readsNodes {
			fmt.Fprintf(c.Out, "| %d | | %s | then one Node change | | | %d ms, %.2f%% of the scan | |\n",
				pods, set.name, server.nodeChange.Milliseconds(), 100*server.nodeChange.Seconds()/server.cpu.Seconds())
		}
	}
	if !c.Command {
		return nil
	}
	command, err := c.runCommand(ctx, cluster, set.args...)
	if err != nil {
		return err
	}
	return row("`wicket audit`", command)
}
