package metrics

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/test/need"
)

func TestBudgetSeriesAreBoundedAndKeepTheFullest(t *testing.T) {
	team := private.Budget{
		Constraint: private.BudgetConstraint{Kind: "WicketQuotaCeiling", Name: "teams"}, Scope: "group", Name: "team=retail",
		Resources: []private.BudgetResource{{Resource: "requests.memory", Budget: "2Gi", Granted: "1Ki", Used: "1500m", Headroom: "1Gi"}},
	}
	const namespaces = maxBudgetRows + 10
	for i := range namespaces {
		team.Namespaces = append(team.Namespaces, private.Budget{
			Scope: "namespace", Name: fmt.Sprint("ns-", i), Resources: []private.BudgetResource{{Resource: "pods", Budget: "2k", Granted: fmt.Sprint(i)}},
		})
	}
	registry := prometheus.NewPedanticRegistry()
	collector := newBudgets(func(context.Context) ([]private.Budget, []engine.Skip, error) {
		return []private.Budget{team, team}, nil, errors.New("another constraint failed")
	})
	<-collector.refresh()
	registry.MustRegister(collector)
	got := map[string]float64{}
	for _, family := range need.Value(registry.Gather())(t) {
		for _, metric := range family.GetMetric() {
			key := family.GetName()
			for _, label := range metric.GetLabel() {
				if label.GetName() == "name" {
					key += " " + label.GetValue()
				}
			}
			got[key] = metric.GetGauge().GetValue()
		}
	}
	for key, want := range map[string]float64{
		"wicket_budget_limit team=retail": 2 << 30, "wicket_budget_granted team=retail": 1024, "wicket_budget_used team=retail": 1.5,
		"wicket_budget_headroom team=retail": 1 << 30, "wicket_budget_omitted": 11, "wicket_budget_incomplete": 1,
		fmt.Sprint("wicket_budget_granted ns-", namespaces-1): namespaces - 1, "wicket_budget_limit ns-11": 2000, "wicket_budget_limit ns-10": 0,
	} {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
}

func TestAScrapeDoesNotWaitForSlowBudgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		collector := newBudgets(func(context.Context) ([]private.Budget, []engine.Skip, error) {
			<-release
			return nil, nil, nil
		})
		samples := make(chan prometheus.Metric, 10)
		collector.Collect(samples)
		close(release)
		if collector.Collect(samples); len(samples) != 2 {
			t.Errorf("a scrape before the figures and one after gave %d samples", len(samples))
		}
	})
}
