package peer

import (
	"context"
	"strconv"
	"strings"

	"github.com/wicket-policy/wicket/test/testcluster"
)

// Metrics is the text of a metrics page.
type Metrics string

// ReadMetrics gets the page.
func ReadMetrics(ctx context.Context, url string) (Metrics, error) {
	page, err := testcluster.Get(ctx, url)
	return Metrics(page), err
}

// Sum adds up the series of a metric.
func (m Metrics) Sum(name string) float64 { return m.SumOf(name, "") }

// SumOf is Sum for the series that have a text among their labels.
func (m Metrics) SumOf(name, label string) (sum float64) {
	for line := range strings.Lines(string(m)) {
		if (strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{")) && strings.Contains(line, label) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum += value
		}
	}
	return sum
}
