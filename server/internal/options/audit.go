package options

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"
)

// Audit holds the settings of the periodic audit.
type Audit struct {
	// Interval is zero when audit is off.
	Interval                           time.Duration
	ViolationsLimit, ChunkSize         int
	FromCache, MatchKindOnly, LogStats bool

	intervalSeconds int
}

func (a *Audit) register(fs *pflag.FlagSet) {
	fs.IntVar(&a.intervalSeconds, "audit-interval", 60, "`seconds` between audits; 0 turns audit off")
	fs.IntVar(&a.ViolationsLimit, "constraint-violations-limit", 20, "most violations listed in a constraint's status")
	fs.IntVar(&a.ChunkSize, "audit-chunk-size", 500, "objects that the audit asks for at a time")
	fs.BoolVar(&a.FromCache, "audit-from-cache", false, "audit only the kinds that are synced as context")
	fs.BoolVar(&a.MatchKindOnly, "audit-match-kind-only", false, "audit only the kinds that constraints name")
	fs.BoolVar(&a.LogStats, "log-stats-audit", false, "log the time that each constraint took in each audit")
}

func (a *Audit) complete() error {
	a.Interval = time.Duration(a.intervalSeconds) * time.Second
	return cmp.Or(
		atLeast("audit-interval", a.intervalSeconds, 0),
		atLeast("constraint-violations-limit", a.ViolationsLimit, 0),
		atLeast("audit-chunk-size", a.ChunkSize, 0),
	)
}
