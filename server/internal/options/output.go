package options

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"
)

// Events says which findings become Kubernetes Events.
type Events struct {
	Admission, Audit EventStream
}

// EventStream holds the settings for the Events of one process.
type EventStream struct {
	Emit bool
	// InvolvedNamespace puts an Event beside its object, rather than in Wicket's namespace.
	InvolvedNamespace bool
}

func (e *Events) register(fs *pflag.FlagSet) {
	fs.BoolVar(&e.Admission.Emit, "emit-admission-events", true, "in a cluster, emit an Event for each finding of the webhook")
	fs.BoolVar(&e.Admission.InvolvedNamespace, "admission-events-involved-namespace", true, "put those Events in the object's namespace, not in Wicket's")
	fs.BoolVar(&e.Audit.Emit, "emit-audit-events", true, "emit an Event when the audit first sees a violation")
	fs.BoolVar(&e.Audit.InvolvedNamespace, "audit-events-involved-namespace", true, "put those Events in the object's namespace, not in Wicket's")
}

// Log says what is logged, where and how.
type Log struct {
	File     string
	Level    slog.Level
	LevelKey string
	// Capital writes levels in upper case.
	Capital bool

	level, encoder string
}

func (l *Log) register(fs *pflag.FlagSet) {
	fs.StringVar(&l.level, "log-level", "INFO", "DEBUG, INFO, WARNING or ERROR")
	fs.StringVar(&l.File, "log-file", "", "append the log to this `file` (default standard error)")
	fs.StringVar(&l.LevelKey, "log-level-key", "level", "JSON key of a log line's level")
	fs.StringVar(&l.encoder, "log-level-encoder", "lower", "case of a log line's level: lower or capital")
}

func (l *Log) complete() error {
	level := strings.ToUpper(l.level)
	switch level {
	case "DEBUG":
		l.Level = slog.LevelDebug
	case "WARNING":
		l.Level = slog.LevelWarn
	case "ERROR":
		l.Level = slog.LevelError
	}
	l.Capital = strings.HasPrefix(l.encoder, "capital")
	return cmp.Or(
		oneOf("log-level", level, "DEBUG", "INFO", "WARNING", "ERROR"),
		oneOf("log-level-encoder", l.encoder, "lower", "capital", "color", "capitalcolor"),
	)
}
