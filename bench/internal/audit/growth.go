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
	row := func(audit string, m measurement) {
		fmt.Fprintf(c.Out, "| %d | %d | %s | %s | %d | %.1f s | %.1f s | %.0f MB |\n",
			pods, m.objects, set.name, audit, m.violations, m.duration.Seconds(), m.cpu.Seconds(), m.megabytes())
	}
	var server measurement
	// A webhook changes how often garbage is collected. The second server finds the reports of the first.
	for _, operations := range []string{"audit", "audit,webhook"} {
		var err error
		if server, err = c.runServer(ctx, cluster, set, operations); err != nil {
			return err
		}
		if server.objects < pods {
			return fmt.Errorf("the server reviewed %d objects in a cluster of %d Pods", server.objects, pods)
		}
		if row("`serve --operation="+operations+"`", server); set.readsNodes {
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
	if command.objects < pods || command.violations != server.violations {
		return fmt.Errorf("with %d Pods, wicket audit found %d violations in %d objects, and the server %d in %d",
			pods, command.violations, command.objects, server.violations, server.objects)
	}
	row("`wicket audit`", command)
	return nil
}
