package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Audit describes the periodic audit.
type Audit struct {
	Violations          *prometheus.GaugeVec
	Duration            prometheus.Histogram
	LastRun, LastRunEnd prometheus.Gauge
}

func newAudit(f promauto.Factory) *Audit {
	return &Audit{
		Violations: gaugeVec(f, "gatekeeper_violations", "Violations that the last audit found.", "enforcement_action"),
		Duration: f.NewHistogram(prometheus.HistogramOpts{
			Name:    "gatekeeper_audit_duration_seconds",
			Help:    "Time that an audit takes.",
			Buckets: []float64{60, 180, 300, 600, 900, 1200, 2400, 4800, 9600, 19200},
		}),
		LastRun:    gauge(f, "gatekeeper_audit_last_run_time", "When the last audit started, in Unix seconds."),
		LastRunEnd: gauge(f, "gatekeeper_audit_last_run_end_time", "When the last audit ended, in Unix seconds."),
	}
}
