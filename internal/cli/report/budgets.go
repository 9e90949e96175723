package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/cli/terminal"
	"github.com/wicket-policy/wicket/internal/private"
)

// Budgets is how the budgets stand.
type Budgets struct {
	Budgets []Budget `json:"budgets"`
	Skipped []Skip   `json:"skipped"`
	// Errors are what kept figures from being known.
	Errors []Problem `json:"errors"`
}

// Budget is one budget, and the constraint that sets it.
type Budget struct {
	Constraint Constraint `json:"constraint"`
	Action     string     `json:"action"`
	private.Budget
}

// ReadBudgets returns the budgets of an engine. With a namespace, it keeps those that it has a share in.
func ReadBudgets(ctx context.Context, e *engine.Engine, namespace string) *Budgets {
	budgets, skips, err := e.Private(private.Key{}).Budgets(ctx)
	all := &Budgets{Budgets: []Budget{}, Skipped: []Skip{}, Errors: []Problem{}}
	other := func(b private.Budget) bool { return b.Scope != "namespace" || b.Name != namespace }
	for _, b := range budgets {
		if namespace != "" {
			if b.Namespaces = slices.DeleteFunc(b.Namespaces, other); len(b.Namespaces) == 0 && other(b) && b.Scope != "cluster" {
				continue
			}
		}
		all.Budgets = append(all.Budgets, Budget{Constraint{b.Constraint.Kind, b.Constraint.Name}, b.Constraint.Action, b})
	}
	for _, skip := range skips {
		all.Skipped = append(all.Skipped, Skip{Constraint: Constraint{skip.Constraint.Kind, skip.Constraint.Name}, Reason: skip.Reason})
	}
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			all.Errors = append(all.Errors, Problem{Message: line})
		}
	}
	return all
}

// BudgetTable is the budgets of one constraint, as text and HTML show them. Its text is safe for a terminal.
type BudgetTable struct {
	Title string
	Rows  []BudgetRow
}

// BudgetRow is one resource of a budget, or of a namespace that is a Member of the budget above it.
type BudgetRow struct {
	Name, Resource, Budget, Granted, Used, Headroom, Largest string
	Member, Over                                             bool
}

// Tables returns a table for each constraint.
func (b *Budgets) Tables() (tables []BudgetTable) {
	for i, budget := range b.Budgets {
		if i == 0 || budget.Constraint != b.Budgets[i-1].Constraint {
			tables = append(tables, BudgetTable{Title: terminal.Line(fmt.Sprintf("%v (%s)", budget.Constraint, budget.Action))})
		}
		table := &tables[len(tables)-1]
		table.add(budget.Budget, false)
		for _, namespace := range budget.Namespaces {
			table.add(namespace, true)
		}
	}
	return tables
}

func (t *BudgetTable) add(b private.Budget, member bool) {
	const namedHolders = 3
	name := b.Scope + " " + b.Name
	switch {
	case b.Scope == "cluster":
		name = "all namespaces"
	case member, b.Scope == "group":
		name = b.Name
	}
	cell := func(text string) string { return terminal.Line(cmp.Or(text, "-")) }
	for _, r := range b.Resources {
		if r.Over != "" {
			r.Headroom = r.Over + " over"
		}
		var largest []string
		// A namespace's only quota holds what the row says already.
		if b.Scope != "namespace" || len(r.Largest) > 1 {
			for _, holder := range r.Largest[:min(len(r.Largest), namedHolders)] {
				largest = append(largest, holder.Name+" "+holder.Amount)
			}
		}
		t.Rows = append(t.Rows, BudgetRow{
			Name: cell(name), Resource: cell(r.Resource), Budget: cell(r.Budget), Granted: cell(r.Granted), Used: cell(r.Used),
			Headroom: cell(r.Headroom), Largest: terminal.Line(strings.Join(largest, ", ")), Member: member, Over: r.Over != "",
		})
	}
}

// Notes say what the figures leave out.
func (b *Budgets) Notes() (notes []string) {
	for _, skip := range b.Skipped {
		notes = append(notes, terminal.Line(fmt.Sprintf("%v: %s", skip.Constraint, skip.Reason)))
	}
	return notes
}
