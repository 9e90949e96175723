package options

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"
)

// The values of --audit-reports.
const (
	ReportsOpen     = "openreports"
	ReportsWGPolicy = "wgpolicyk8s"
	ReportsNone     = "none"
)

// Audit holds the settings of the periodic audit.
type Audit struct {
	// Interval is zero when audit is off.
	Interval                   time.Duration
	ViolationsLimit, ChunkSize int
	FromCache, LogStats        bool
	Reports                    string
	ReportResultsLimit         int

	intervalSeconds int
}

func (a *Audit) register(fs *pflag.FlagSet) {
	fs.IntVar(&a.intervalSeconds, "audit-interval", 60, "`seconds` between audits; 0 turns audit off")
	fs.IntVar(&a.ViolationsLimit, "constraint-violations-limit", 20, "most violations listed in a constraint's status")
	fs.IntVar(&a.ChunkSize, "audit-chunk-size", 500, "objects that the audit asks for at a time")
	fs.BoolVar(&a.FromCache, "audit-from-cache", false, "audit only the kinds that the Config or a SyncSet lists")
	fs.Bool("audit-match-kind-only", false, "no effect: the audit always lists only the kinds that constraints match")
	fs.StringVar(&a.Reports, "audit-reports", ReportsOpen, "the API of the audit's reports: openreports, wgpolicyk8s or none")
	fs.IntVar(&a.ReportResultsLimit, "audit-report-results-limit", 1000, "most results listed in one report")
	fs.BoolVar(&a.LogStats, "log-stats-audit", false, "log the time that each constraint took in each audit")
}

func (a *Audit) complete() error {
	a.Interval = time.Duration(a.intervalSeconds) * time.Second
	return cmp.Or(
		atLeast("audit-interval", a.intervalSeconds, 0),
		atLeast("constraint-violations-limit", a.ViolationsLimit, 0),
		atLeast("audit-chunk-size", a.ChunkSize, 0),
		atLeast("audit-report-results-limit", a.ReportResultsLimit, 0),
		oneOf("audit-reports", a.Reports, ReportsOpen, ReportsWGPolicy, ReportsNone),
	)
}
