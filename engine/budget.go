package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/match"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/private"
)

// budgetsAnnotation marks a template that states its budgets. It names the core kind that takes from them.
const budgetsAnnotation = "wicket.dev/budgets"

// Budgets asks the constraints that keep budgets how these stand in the inventory. The skips say what
// they lacked. An error names each constraint that failed, and comes with the budgets of the others.
func (e privateEngine) Budgets(ctx context.Context) ([]private.Budget, []Skip, error) {
	r := e.newReview(ReviewOptions{})
	if r.policies == nil {
		return nil, nil, errors.New(noPolicies)
	}
	var all []private.Budget
	var failures []error
	for _, c := range r.policies.constraints {
		if c.native != nil {
			continue
		}
		if kind := c.Template.Object.annotations().Field(budgetsAnnotation).Str(); kind != "" {
			budgets, err := r.budgetsOf(ctx, c, kind)
			if all = append(all, budgets...); err != nil {
				failures = append(failures, fmt.Errorf("the budgets of %s/%s: %w", c.Kind, c.Name, err))
			}
		}
	}
	return all, r.result.Skipped, errors.Join(failures...)
}

func (r *review) budgetsOf(ctx context.Context, c *Constraint, kind string) ([]private.Budget, error) {
	s := &subject{}
	if pending := r.inventory.lacks(c, s, r.policies.config.sync); pending != "" {
		return nil, fmt.Errorf("they need the cluster's %s objects, which have not been read", pending)
	}
	violations, err := c.code.Eval(ctx, evaluator.Input{
		Review:    value.NewObject().WithAt([]string{"wicket", "statement", "namespaces"}, r.namespacesUnder(c, kind)),
		Inventory: r.inventoryFor(c.Template, s),
		Limits:    schedule.Limits{Deadline: time.Now().Add(r.settings.Timeout)},
	})
	if err != nil {
		return nil, err
	}
	var budgets []private.Budget
	for _, v := range violations {
		switch stated := v.Details.Field("wicket"); stated.Field("outcome").Str() {
		case "skipped":
			r.skip(c, v.Message)
		case "budget":
			budget := private.Budget{Constraint: private.BudgetConstraint{Kind: c.Kind, Name: c.Name, Action: string(c.Action)}}
			if err := stated.Decode(&budget); err != nil {
				return nil, err
			}
			budgets = append(budgets, budget)
		}
	}
	slices.SortFunc(budgets, func(a, b private.Budget) int {
		return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name))
	})
	return budgets, nil
}

// namespacesUnder returns the set of namespaces in which a constraint applies to a stored object of a kind, or to a new one.
func (r *review) namespacesUnder(c *Constraint, kind string) value.Value {
	objects := r.inventory.objects
	var names, under []value.Value
	for _, m := range objects.List("v1", "Namespace", "").Members() {
		names = append(names, m.Key)
	}
	for _, m := range objects.Value().Field("namespace").Members() {
		if m.Value.At("v1", kind).Defined() {
			names = append(names, m.Key)
		}
	}
	blank := value.NewObject(value.Text("apiVersion", "v1"), value.Text("kind", kind))
	for _, name := range value.NewSet(names...).Elems() {
		namespace := r.storedNamespace(name.Str())
		matches := func(m value.Member) bool {
			target := match.NewTarget(m.Value, name.Str(), namespace, match.Original)
			missed, err := c.matcher.Match(&target)
			return err == nil && missed == match.Matched
		}
		first := value.Member{Value: blank}
		if kind == "Namespace" {
			first.Value = namespace
		}
		if !r.policies.Excludes("webhook", name.Str()) && (matches(first) || slices.ContainsFunc(objects.List("v1", kind, name.Str()).Members(), matches)) {
			under = append(under, name)
		}
	}
	return value.SortedSet(under)
}
