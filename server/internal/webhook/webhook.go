// Package webhook answers the API server's AdmissionReviews.
//
// An HTTP error leaves the decision to the webhook's failurePolicy, which may admit. So
// whenever a request can be told from its uid, a failure is answered here: with a denial if a
// constraint could have denied or a mutator could have applied, and else with a warning.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/server/internal/export"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/telemetry/events"
	"github.com/wicket-policy/wicket/server/internal/telemetry/metrics"
)

// The routes.
const (
	AdmitPath  = "/v1/admit"
	MutatePath = "/v1/mutate"
	labelPath  = "/v1/admitlabel"
)

// Namespaces finds the Namespace of an object under review.
type Namespaces interface {
	Get(ctx context.Context, name string) (*engine.Object, error)
}

// Reviewer decides a request, as the engine does.
type Reviewer interface {
	Review(ctx context.Context, req *engine.Request, opts engine.ReviewOptions) (*engine.Result, error)
}

// Config is what the webhook works with.
type Config struct {
	Options *options.Options
	Engine  *engine.Engine
	Metrics *metrics.Metrics
	Events  *events.Sink
	Log     *slog.Logger
	// Exporter is needed if the options export admission.
	Exporter *export.Exporter
	// Namespaces is nil without a cluster, where they come from the inventory.
	Namespaces Namespaces
	// Reviewer is Engine, or something that wraps it.
	Reviewer Reviewer
	// Mutators is nil without a cluster.
	Mutators Mutators
	// Previewer is nil without a cluster.
	Previewer Previewer
}

// Webhook serves the routes that its operations call for.
type Webhook struct {
	Config
	self     string
	bodies   bodies
	inFlight budget
	reporter *reporter
	traces   traces
	draining atomic.Bool
}

// New returns a webhook. Its logs and Events flow once Run is called.
func New(config Config) *Webhook {
	limits := config.Options.Admission
	mutationLog := config.Log.With("hookType", "mutation")
	config.Log = config.Log.With("hookType", "validation")
	h := &Webhook{
		Config:   config,
		self:     config.Options.Cluster.User(),
		bodies:   bodies{maxSize: limits.MaxRequestBytes, memory: budget{limit: largeBodies}},
		inFlight: budget{limit: limits.MaxInFlight},
		reporter: newReporter(config, mutationLog),
	}
	config.Engine.Private(private.Key{}).SetCrowded(func() bool { return h.inFlight.halfTaken() || h.bodies.memory.halfTaken() })
	return h
}

// Run writes logs and Events for finished reviews, until ctx ends and none is left.
func (h *Webhook) Run(ctx context.Context) { h.reporter.run(ctx) }

// Drain makes each response end its connection. A client then moves on by itself,
// and has no request under way on a connection at the moment that the server closes it.
func (h *Webhook) Drain() { h.draining.Store(true) }

// call is one request on its way through the webhook.
type call struct {
	start     time.Time
	namespace *engine.Object
	finished
}

func (h *Webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	switch path := r.URL.Path; {
	case path == MutatePath && !h.Options.Has(options.OperationMutationWebhook):
		http.Error(w, "this replica does not mutate: give it --operation=mutation-webhook", http.StatusNotImplemented)
	case path == AdmitPath && !h.Options.Has(options.OperationWebhook):
		http.Error(w, "this replica does not validate: give it --operation=webhook", http.StatusNotImplemented)
	case path != AdmitPath && path != labelPath && path != MutatePath:
		http.Error(w, "not found: the paths are /v1/admit, /v1/admitlabel and /v1/mutate", http.StatusNotFound)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "POST an AdmissionReview", http.StatusMethodNotAllowed)
	default:
		h.serve(w, r, &call{start: time.Now(), finished: finished{route: path}})
	}
}

func (h *Webhook) serve(w http.ResponseWriter, r *http.Request, c *call) {
	var v verdict
	body, err := h.bodies.read(r)
	if err == nil {
		v, err = h.decide(r, c, body.data)
	}
	if err != nil {
		if c.req == nil {
			c.req = peek(body.data, r.Body)
		}
		h.bodies.release(body)
		h.refuse(w, r, c, err)
		return
	}
	// The request was parsed into memory of its own, so its buffer is free for the response.
	c.size = body.cost
	body.data = appendReview(body.data[:0], envelope{c.req.APIVersion, c.req.UID}, &v)
	respond(w, body.data)
	h.bodies.release(body)
	if c.result != nil || c.mutation != nil || c.err != nil {
		h.reporter.report(c.finished)
	}
}

var (
	errPanic    = errors.New("internal error")
	errNotReady = errors.New("the policies have not been loaded yet")
)

// decide returns an error when the request cannot be looked at.
func (h *Webhook) decide(r *http.Request, c *call, body []byte) (v verdict, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Log.Error("a review panicked", "error", fmt.Sprint(cause), "stacktrace", string(debug.Stack()))
			err = errPanic
		}
	}()
	if c.req, err = engine.ParseAdmissionReview(body); err != nil {
		return v, err
	}
	if refusal, refused := h.guardMode(c, body); refused {
		return refusal, nil
	}
	if c.route == labelPath {
		return h.admitLabel(c.req), nil
	}
	ctx, cancel := context.WithDeadline(r.Context(), c.start.Add(reviewTime(r.URL.RawQuery)))
	defer cancel()
	return h.enter(ctx, c)
}

// refuse answers a request that was not reviewed.
func (h *Webhook) refuse(w http.ResponseWriter, r *http.Request, c *call, cause error) {
	// A client that is still sending would see a broken connection in place of the answer.
	// The read timeout ends this for one that never stops.
	_, _ = io.Copy(io.Discard, r.Body)

	counts, identified := h.Metrics.Requests, c.req.UID != ""
	v := verdict{message: "Wicket could not review the request: " + cause.Error()}
	switch {
	case errors.Is(cause, errOverloaded):
		counts.Overloaded.Inc()
		v.code, v.reason = http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests
	case errors.Is(cause, errTooLarge):
		counts.TooLarge.Inc()
		v.code, v.reason = http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge
		v.message += fmt.Sprintf("; --max-request-bytes allows %d", h.bodies.maxSize)
	case errors.Is(cause, errPanic):
		counts.Panicked.Inc()
		v.code = http.StatusInternalServerError
	case errors.Is(cause, errNotReady):
		// This replica is as good as down, and that is the case failurePolicy is for.
		counts.NotReady.Inc()
		v.code, identified = http.StatusServiceUnavailable, false
	default:
		counts.Malformed.Inc()
		v.code, identified = http.StatusBadRequest, false
	}
	if !identified {
		http.Error(w, v.message, v.code)
		return
	}
	switch c.route {
	case AdmitPath:
		v = h.undecided(c, v)
	case MutatePath:
		v = h.unmutated(c, v)
	}
	respond(w, appendReview(nil, envelope{c.req.APIVersion, c.req.UID}, &v))
}

func respond(w http.ResponseWriter, review []byte) {
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Content-Length"] = []string{strconv.Itoa(len(review))}
	_, _ = w.Write(review) // A client that has left needs no answer.
}
