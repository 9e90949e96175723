// Package export sends violations through a Connection, to files or to Dapr.
package export

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/connection"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/telemetry"
	"github.com/wicket-policy/wicket/server/internal/telemetry/metrics"
)

const (
	sourceAudit   = "audit"
	sourceWebhook = "webhook"

	// statusPause keeps a stream of violations from becoming a stream of writes to the API server, or of log lines.
	statusPause    = 10 * time.Second
	maxStatusError = 1024
)

// Config is what an Exporter works with.
type Config struct {
	Options  options.Export
	Policies func() *engine.Policies
	Metrics  *metrics.Export
	Log      *slog.Logger
}

// Exporter exports through the Connection that is loaded at the time.
type Exporter struct {
	Config
	client *http.Client

	queue       chan []byte
	queuedBytes atomic.Int64

	mu       sync.Mutex
	outcomes map[string]*outcome
}

// New returns an Exporter. The webhook's violations flow once Run is called.
func New(config Config) *Exporter {
	return &Exporter{Config: config, client: daprClient(), queue: make(chan []byte, queuedMessages), outcomes: map[string]*outcome{}}
}

// sink takes one batch of messages: an audit, or a spell of admission.
type sink interface {
	write(ctx context.Context, data []byte) error
	// close hands what was written to its readers.
	close() error
}

// destination is a Connection as it was at one moment.
type destination struct {
	connection.Spec
	uid string
}

func (e *Exporter) destination() (destination, error) {
	var object *engine.Object
	if policies := e.Policies(); policies != nil {
		object = policies.Private(private.Key{}).Connection(e.Options.Connection)
	}
	if object == nil {
		return destination{}, fmt.Errorf("no Connection named %s has loaded", e.Options.Connection)
	}
	spec, err := connection.Read(object)
	return destination{spec, object.UID()}, err
}

// PublishStatus is an entry of a Connection's status.byPod[].publishStatuses.
type PublishStatus struct {
	Source          string         `json:"source"`
	Active          bool           `json:"active"`
	LastAttemptTime *metav1.Time   `json:"lastAttemptTime,omitempty"`
	LastSuccessTime *metav1.Time   `json:"lastSuccessTime,omitempty"`
	Errors          []PublishError `json:"errors,omitempty"`
}

// PublishError is why the latest attempt failed.
type PublishError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// Status is how a replica fares with the Connection that it exports through.
type Status struct {
	UID     string          `json:"uid"`
	Sources []PublishStatus `json:"sources,omitempty"`
}

// outcome is what became of one source's messages.
type outcome struct {
	to                destination
	latest, shown     PublishStatus
	shownAt, loggedAt time.Time
}

// Status returns nil unless this replica exports through a Connection.
func (e *Exporter) Status() *Status {
	to, err := e.destination()
	if !e.Options.Enabled() || err != nil {
		return nil
	}
	status := &Status{UID: to.uid}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, source := range []string{sourceAudit, sourceWebhook} {
		if o := e.outcomes[source]; o != nil && o.to == to {
			if time.Since(o.shownAt) >= statusPause {
				o.shown, o.shownAt = o.latest, time.Now()
			}
			status.Sources = append(status.Sources, o.shown)
		}
	}
	return status
}

func (e *Exporter) record(source string, to destination, err error) {
	now := metav1.Now()
	e.mu.Lock()
	o := e.outcomes[source]
	if o == nil || o.to != to {
		o = &outcome{to: to, latest: PublishStatus{Source: source}}
		e.outcomes[source] = o
	}
	o.latest.Active, o.latest.LastAttemptTime, o.latest.Errors = err == nil, &now, nil
	logs := err != nil && now.Sub(o.loggedAt) >= statusPause
	if err == nil {
		o.latest.LastSuccessTime = &now
	} else {
		o.latest.Errors = []PublishError{{Type: "Publish", Message: telemetry.Shorten(err.Error(), maxStatusError)}}
	}
	if logs {
		o.loggedAt = now.Time
	}
	e.mu.Unlock()
	if logs {
		e.Log.Error("cannot export violations", "source", source, "connection", e.Options.Connection, "error", err)
	}
}
