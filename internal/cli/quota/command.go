// Package quota is `wicket quota`: how the budgets stand, in a cluster or in files.
package quota

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/cli/cluster"
	"github.com/wicket-policy/wicket/internal/cli/command"
	"github.com/wicket-policy/wicket/internal/cli/report"
	"github.com/wicket-policy/wicket/internal/files/manifest"
	"github.com/wicket-policy/wicket/internal/files/policyfiles"
	"github.com/wicket-policy/wicket/internal/kube"
)

const pageSize = 500

// budgetKinds returns the built-in constraints that set budgets.
func budgetKinds() []string { return []string{"WicketQuotaCeiling", "WicketRancherQuota"} }

type quotaFlags struct {
	policies command.PolicyFlags
	format   string

	kubectl                    cluster.Flags
	fromCluster, allNamespaces bool
}

// Command returns `wicket quota`.
func Command() *cobra.Command {
	var f quotaFlags
	cmd := &cobra.Command{
		Use:        "quota [PATH...]",
		SuggestFor: []string{"budget", "budgets", "quotas"},
		Short:      "Show budget, granted, used and headroom, by team and namespace",
		Long: `Shows the budgets of WicketQuotaCeiling constraints and of Rancher projects: what quotas
grant of each, what is in use, how much more can be granted, and who holds the most.

It reads the cluster, or else the Namespaces, ResourceQuotas, Projects and constraints
in each PATH, which is a file, a folder, or - for standard input.

Exit status: 0 the figures are complete, 2 something could not be read.`,
		Example: `  wicket quota
  wicket quota --context staging -n shop
  wicket quota --policies proposed-budgets.yaml
  wicket quota -o json tenants/`,
		RunE: f.run,
	}
	f.policies.Register(cmd)
	command.ChoiceFlag(cmd, &f.format, "output", "o", "output format", "text", "json")

	flags := cmd.Flags()
	f.kubectl.Register(flags)
	flags.StringVarP(&f.policies.Given.Namespace, "namespace", "n", "", "show only this namespace and the budgets that it shares")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "show every namespace even if -n is given")
	flags.BoolVar(&f.fromCluster, "from-cluster", false, "lay the files over the cluster, to see how the budgets would stand")
	return cmd
}

func (f *quotaFlags) run(cmd *cobra.Command, paths []string) error {
	given := &f.policies.Given
	given.Inventory = append(given.Inventory, paths...)
	live := f.fromCluster || len(given.Inventory) == 0
	if flag := f.kubectl.Given(); flag != "" && !live {
		return fmt.Errorf("--%s does nothing for files: add --from-cluster to lay them over that cluster", flag)
	}
	bundle, err := f.policies.Read(cmd)
	if err != nil {
		return err
	}
	if len(given.Inventory) > 0 && len(bundle.Inventory.Documents)+len(bundle.Policies.Documents) == 0 {
		return errors.New("there is no Kubernetes object in " + strings.Join(given.Inventory, ", "))
	}
	command.Note(cmd, bundle.InventoryNotes()...)
	adoptConstraints(bundle)

	e := engine.New(f.policies.Options())
	var gaps []kube.Gap
	if live {
		gaps, err = f.loadCluster(cmd, e, bundle)
	} else {
		err = bundle.Load(cmd.Context(), e)
	}
	if err != nil {
		return err
	}
	namespace := given.Namespace
	if f.allNamespaces {
		namespace = ""
	}
	budgets := report.ReadBudgets(cmd.Context(), e, namespace)
	for _, gap := range gaps {
		budgets.Errors = append(budgets.Errors, report.Problem{Message: "not read from the cluster: " + gap.What + ": " + gap.Reason})
	}
	return write(cmd, budgets, f.format, namespace)
}

// adoptConstraints puts in force the budgets that stand among the objects, unless --policies has their name.
func adoptConstraints(bundle *policyfiles.Bundle) {
	for _, doc := range slices.Backward(bundle.Inventory.Documents) {
		ref := doc.Object.Ref()
		same := func(other *manifest.Document) bool {
			return other.Object.Ref().Kind == ref.Kind && other.Object.Ref().Name == ref.Name
		}
		if slices.Contains(budgetKinds(), ref.Kind) && !slices.ContainsFunc(bundle.Policies.Documents, same) {
			bundle.Policies.Documents = append(bundle.Policies.Documents, doc)
		}
	}
}

// loadCluster returns the gaps that bear on budgets.
func (f *quotaFlags) loadCluster(cmd *cobra.Command, e *engine.Engine, bundle *policyfiles.Bundle) ([]kube.Gap, error) {
	client, _, err := f.kubectl.Connect("wicket-quota", pageSize)
	if err != nil {
		return nil, err
	}
	// Any other built-in would only have its inventory listed in vain.
	bundle.Builtins = slices.DeleteFunc(bundle.Builtins, func(o *engine.Object) bool {
		return o.Ref().Kind != "ConstraintTemplate" && !slices.Contains(budgetKinds(), o.Ref().Kind)
	})
	p, err := cluster.Prepare(cmd.Context(), client, e, bundle, false)
	if err != nil {
		return nil, err
	}
	needed := append(budgetKinds(), "Namespaces", "ResourceQuotas", "Projects.management.cattle.io", "constraints.gatekeeper.sh/")
	return slices.DeleteFunc(kube.MergeGaps(p.Gaps), func(gap kube.Gap) bool {
		return !slices.ContainsFunc(needed, func(name string) bool {
			return strings.HasPrefix(strings.ToLower(gap.What), strings.ToLower(name))
		})
	}), nil
}
