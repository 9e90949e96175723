package metrics

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/private"
)

const (
	// maxBudgetRows bounds the pairs of a budget and a resource that have series, since tenants can add both.
	maxBudgetRows = 1000
	// budgetRest is how many times as long as they took to work out the figures are served again.
	budgetRest = 50
	// budgetWait is how long a scrape waits for new figures before it takes the last.
	budgetWait = 2 * time.Second
)

type budgetReader = func(context.Context) ([]private.Budget, []engine.Skip, error)

// budgets exposes the figures of `wicket quota`. They are worked out for a scrape, and never for a change.
type budgets struct {
	read budgetReader

	limit, granted, used, headroom, omitted, failed *prometheus.Desc

	mu      sync.Mutex
	samples []prometheus.Metric
	until   time.Time
	running bool
	done    chan struct{}
}

func newBudgets(read budgetReader) *budgets {
	labels := []string{"constraint_kind", "constraint_name", "scope", "name", "resource"}
	return &budgets{
		read:     read,
		limit:    describe("wicket_budget_limit", "The most that quotas may grant.", labels...),
		granted:  describe("wicket_budget_granted", "What quotas grant of a budget.", labels...),
		used:     describe("wicket_budget_used", "What the status of those quotas counts as used.", labels...),
		headroom: describe("wicket_budget_headroom", "How much more can be granted.", labels...),
		omitted:  describe("wicket_budget_omitted", "Resources of budgets that have no series, because there are too many."),
		failed:   describe("wicket_budget_incomplete", "1 while a constraint cannot state its budgets."),
	}
}

// Describe implements prometheus.Collector.
func (b *budgets) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{b.limit, b.granted, b.used, b.headroom, b.omitted, b.failed} {
		descs <- desc
	}
}

// Collect implements prometheus.Collector.
func (b *budgets) Collect(samples chan<- prometheus.Metric) {
	if b.read == nil {
		return
	}
	select {
	case <-b.refresh():
	case <-time.After(budgetWait):
	}
	b.mu.Lock()
	latest := b.samples
	b.mu.Unlock()
	for _, sample := range latest {
		samples <- sample
	}
}

// refresh begins to work out the figures if they are due, and returns a channel that is closed once they are there.
func (b *budgets) refresh() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if start := time.Now(); !b.running && !start.Before(b.until) {
		b.running, b.done = true, make(chan struct{})
		go func() {
			samples := b.measure()
			b.mu.Lock()
			defer b.mu.Unlock()
			b.samples, b.running, b.until = samples, false, start.Add(min(budgetRest*time.Since(start), 2*time.Minute))
			close(b.done)
		}()
	}
	return b.done
}

func (b *budgets) measure() []prometheus.Metric {
	all, _, err := b.read(context.Background()) // The engine has its own timeout.
	rows, failed := budgetRows(all), 0.0
	if err != nil {
		failed = 1
	}
	kept := rows[:min(len(rows), maxBudgetRows)]
	samples := []prometheus.Metric{
		prometheus.MustNewConstMetric(b.omitted, prometheus.GaugeValue, float64(len(rows)-len(kept))),
		prometheus.MustNewConstMetric(b.failed, prometheus.GaugeValue, failed),
	}
	for _, row := range kept {
		for desc, amount := range map[*prometheus.Desc]string{b.limit: row.Budget, b.granted: row.Granted, b.used: row.Used, b.headroom: row.Headroom} {
			if n, ok := number(amount); ok {
				samples = append(samples, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, n, row.labels[:]...))
			}
		}
	}
	return samples
}

type budgetRow struct {
	private.BudgetResource
	labels [5]string
	// rank is higher for the rows that an alert needs: those of shared budgets, and the fullest.
	rank [2]float64
}

// budgetRows returns the rows by rank, and each set of labels once.
func budgetRows(all []private.Budget) (rows []budgetRow) {
	seen := map[[5]string]bool{}
	for _, top := range all {
		for _, budget := range append([]private.Budget{top}, top.Namespaces...) {
			for _, r := range budget.Resources {
				row := budgetRow{BudgetResource: r, labels: [...]string{top.Constraint.Kind, top.Constraint.Name, budget.Scope, budget.Name, r.Resource}}
				for i, label := range row.labels {
					row.labels[i] = strings.ToValidUTF8(label, "?")
				}
				if budget.Scope != "namespace" {
					row.rank[0] = 1
				}
				if limit, ok := number(r.Budget); ok {
					granted, _ := number(r.Granted)
					row.rank[1] = 1 + granted/max(limit, math.SmallestNonzeroFloat64)
				}
				if !seen[row.labels] {
					seen[row.labels], rows = true, append(rows, row)
				}
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b budgetRow) int {
		return cmp.Or(cmp.Compare(b.rank[0], a.rank[0]), cmp.Compare(b.rank[1], a.rank[1]))
	})
	return rows
}

func number(amount string) (float64, bool) {
	q, err := resource.ParseQuantity(amount)
	return q.AsFloat64Slow(), err == nil
}
