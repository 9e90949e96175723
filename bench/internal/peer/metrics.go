package peer

import (
	"context"
	"errors"
	"fmt"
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

// ReadMetric gets the sum of one metric that is never 0.
func ReadMetric(ctx context.Context, url, name string) (float64, error) {
	metrics, err := ReadMetrics(ctx, url)
	sum := metrics.Sum(name)
	if sum == 0 {
		return 0, errors.Join(err, fmt.Errorf("the metrics lack %s", name))
	}
	return sum, nil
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
