package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/telemetry/metrics"
)

// api stands in for an API server that is broken or stuck, under synctest's clock.
// Events on a real one are tested in servetest. It has forgotten every Event that is patched.
type api struct {
	corev1client.EventInterface
	answer func(context.Context) error
	// mu is for the senders of admission and audit, which run at once.
	mu      sync.Mutex
	created []*corev1.Event
}

func (a *api) Events(string) corev1client.EventInterface { return a }

func (a *api) Create(ctx context.Context, event *corev1.Event, _ metav1.CreateOptions) (*corev1.Event, error) {
	if a.answer != nil {
		return nil, a.answer(ctx)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.created = append(a.created, event)
	return event, nil
}

func (a *api) Patch(_ context.Context, name string, _ types.PatchType, _ []byte, _ metav1.PatchOptions, _ ...string) (*corev1.Event, error) {
	return nil, apierrors.NewNotFound(corev1.Resource("events"), name)
}

func newSink(client *api) *Sink {
	on := options.EventStream{Emit: true, InvolvedNamespace: true}
	counts := metrics.New(prometheus.NewRegistry(), metrics.Sources{}).Events
	return New(client, options.Events{Admission: on, Audit: on}, "home", counts, slog.New(slog.DiscardHandler))
}

// flush sends what waits, as a shutdown does.
func flush(t *testing.T, s *Sink) {
	done, cancel := context.WithCancel(t.Context())
	cancel()
	s.Run(done)
}

func count(counter prometheus.Counter) int {
	var m dto.Metric
	_ = counter.Write(&m)
	return int(m.GetCounter().GetValue())
}

func finding(message string) engine.Finding {
	object, _ := engine.ParseObject([]byte(`{"apiVersion": "constraints.gatekeeper.sh/v1beta1", "kind": "K"}`))
	return engine.Finding{Constraint: &engine.Constraint{Kind: "K", Name: "c", Object: object}, Action: engine.Deny, Message: message}
}

func deny(s *Sink, kind, namespace string, n int) {
	for i := range n {
		object, _ := engine.ParseObject(fmt.Appendf(nil, `{"apiVersion": "v1", "kind": %q, "metadata": {"namespace": %q, "name": "o%d"}}`, kind, namespace, i))
		s.Admission(engine.ObjectRequest(object), &engine.Result{Findings: []engine.Finding{finding("m")}})
	}
}

func TestANoisyNamespaceLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &api{}
		s := newSink(client)
		deny(s, "Pod", "noisy", 10*overallBurst)
		deny(s, "Pod", "quiet", 1)
		deny(s, "Event", "quiet", 1)
		flush(t, s)
		if n := len(client.created); n != namespaceBurst+1 || client.created[n-1].Namespace != "quiet" || count(s.metrics.Sent) != n {
			t.Errorf("%d Events were sent, want %d and one of the quiet namespace", n, namespaceBurst)
		}
		if got, want := count(s.metrics.RateLimited), 10*overallBurst-namespaceBurst; got != want {
			t.Errorf("%d drops were counted, want %d", got, want)
		}
	})
}

func TestAStuckAPIServerHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSink(&api{answer: func(ctx context.Context) error {
			<-ctx.Done()
			return errors.New("no answer")
		}})
		const extra = 7
		for i := range queueLength + extra {
			deny(s, "Pod", fmt.Sprint("n", i), 1)
			time.Sleep(time.Second)
		}
		start := time.Now()
		flush(t, s)
		if took, full, failed := time.Since(start), count(s.metrics.QueueFull), count(s.metrics.Failed); took != flushTimeout || full != extra || failed != 1 {
			t.Errorf("stopping took %v, with %d Events dropped from the queue and %d failed", took, full, failed)
		}
	})
}

func TestAuditEvents(t *testing.T) {
	client := &api{}
	s := newSink(client)
	for range 2 {
		s.Audit(engine.Ref{APIVersion: "v1", Kind: "Node", Name: "n"}, "uid", finding(strings.Repeat("é", maxMessage)), "now")
	}
	flush(t, s)
	if len(client.created) != 2 {
		t.Fatalf("got %d Events, want the repeat of an expired Event to be made anew", len(client.created))
	}
	got := client.created[1]
	if got.Namespace != "home" || got.InvolvedObject.UID != "uid" || got.Count != 2 || got.Reason != "AuditViolation" ||
		got.Source.Component != "gatekeeper-audit" || got.Annotations["auditTimestamp"] != "now" ||
		!strings.HasPrefix(got.Message, "Constraint: c, Message: é") || !strings.HasSuffix(got.Message, "é...") || len(got.Message) > maxMessage {
		t.Errorf("got %+v", got)
	}
}
