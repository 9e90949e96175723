package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/telemetry"
	"github.com/wicket-policy/wicket/server/internal/telemetry/events"
	"github.com/wicket-policy/wicket/server/internal/telemetry/metrics"
	"github.com/wicket-policy/wicket/test/need"
)

// template returns a ConstraintTemplate of the kind, with the rules in Rego v1.
func template(kind, rules string) string {
	return fmt.Sprintf(`
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: %s}
spec:
  crd: {spec: {names: {kind: %s}, validation: {openAPIV3Schema: {type: object, properties: {prefix: {type: string}}}}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code: [{engine: Rego, source: {version: v1, rego: %q}}]
`, strings.ToLower(kind), kind, "package p\n"+rules)
}

// echo reports each string in the object's "say", and gives notice of each in its "note".
func echo() string {
	return template("Echo", `violation contains {"msg": msg, "details": {"n": 1}} if some msg in input.review.object.say
violation contains {"msg": msg, "details": {"wicket": {"outcome": "notice"}}} if some msg in input.review.object.note`)
}

// review is an AdmissionReview to send. Its zero value creates a harmless Thing.
type review struct {
	version, operation, user, namespace string
	dryRun                              bool
	say, note                           []string
	// object and old are YAML, and take the place of the Thing.
	object, old string
}

func (r review) bytes(t testing.TB) []byte {
	t.Helper()
	thing, _ := json.Marshal(map[string]any{
		"apiVersion": "example.com/v1", "kind": "Thing", "say": r.say, "note": r.note,
		"metadata": map[string]string{"name": "one", "namespace": cmp.Or(r.namespace, "shop")},
	})
	object := parse(t, cmp.Or(r.object, cmp.Or(r.old, "---\n"+string(thing))))[0]
	ref := object.Ref()
	group, version, grouped := strings.Cut(ref.APIVersion, "/")
	if !grouped {
		group, version = "", group
	}
	rest := map[string]any{
		"operation": cmp.Or(r.operation, "CREATE"), "name": ref.Name, "namespace": ref.Namespace, "dryRun": r.dryRun,
		"kind":     map[string]string{"group": group, "version": version, "kind": ref.Kind},
		"userInfo": map[string]string{"username": cmp.Or(r.user, "alice")},
	}
	if r.operation != "DELETE" {
		rest["object"] = object
	}
	if r.old != "" {
		rest["oldObject"] = parse(t, r.old)[0]
	}
	// The uid comes first and the objects last, as they do from the API server.
	body := fmt.Appendf(nil, `{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/%s","request":{"uid":"the-uid"`, cmp.Or(r.version, "v1"))
	for _, key := range []string{"kind", "name", "namespace", "operation", "userInfo", "object", "oldObject", "dryRun"} {
		field := need.Value(json.Marshal(rest[key]))(t)
		body = fmt.Appendf(body, ",%q:%s", key, field)
	}
	return append(body, "}}"...)
}

func parse(t testing.TB, text string) []*engine.Object {
	t.Helper()
	return need.Value(engine.ParseYAML([]byte(text)))(t)
}

type harness struct {
	*Webhook
	t        testing.TB
	registry *prometheus.Registry
	log      bytes.Buffer
}

// start returns a webhook with the policies loaded, or with nothing loaded if there are none.
func start(t testing.TB, policies string, args ...string) *harness {
	t.Helper()
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	opts := options.Register(flags)
	need.NoError(t, flags.Parse(args))
	need.NoError(t, opts.Complete())
	h := &harness{t: t, registry: prometheus.NewRegistry()}
	eng := engine.New(engine.Options{
		WarnOnly: opts.Policies.WarnOnly, OptIn: opts.Policies.OptIn, Timeout: opts.Policies.EvaluationTimeout, Workers: opts.Admission.MaxThreads,
	})
	counts := metrics.New(h.registry, metrics.Sources{Policies: eng.Policies, CertificateExpiry: time.Now})
	log := telemetry.NewLog(&h.log, opts.Log)
	h.Webhook = New(Config{Options: opts, Engine: eng, Reviewer: eng, Metrics: counts, Log: log, Events: events.New(nil, opts.Events, "", counts.Events, log)})
	if policies != "" {
		h.load(policies)
	}
	return h
}

func (h *harness) load(policies string) {
	h.t.Helper()
	need.NoError(h.t, h.Engine.Load(h.t.Context(), parse(h.t, policies)...))
}

func (h *harness) post(target string, body io.Reader) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequestWithContext(h.t.Context(), http.MethodPost, target, body))
	return w
}

// answer is the part of a response that tests compare.
type answer struct {
	Allowed         bool
	Code            int32
	Reason, Message string
	Warnings        []string
}

func (h *harness) admit(r review) answer {
	h.t.Helper()
	return h.send("/v1/admit", r)
}

func (h *harness) send(target string, r review) answer {
	h.t.Helper()
	return h.read(h.post(target, bytes.NewReader(r.bytes(h.t))))
}

func (h *harness) read(w *httptest.ResponseRecorder) answer {
	h.t.Helper()
	var got admissionv1.AdmissionReview
	decoder := json.NewDecoder(bytes.NewReader(w.Body.Bytes()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&got); err != nil || w.Code != http.StatusOK || got.Response.UID != "the-uid" {
		h.t.Fatalf("got HTTP %d, %v: %.500s", w.Code, err, w.Body)
	}
	status := got.Response.Result
	return answer{got.Response.Allowed, status.Code, string(status.Reason), status.Message, got.Response.Warnings}
}

func (h *harness) scrape() string {
	w := httptest.NewRecorder()
	promhttp.HandlerFor(h.registry, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequestWithContext(h.t.Context(), http.MethodGet, "/", nil))
	return w.Body.String()
}

func (h *harness) wantMetrics(lines ...string) {
	h.t.Helper()
	text := h.scrape()
	for _, line := range lines {
		if !strings.Contains(text, "\n"+line+"\n") {
			name, _, _ := strings.Cut(strings.Fields(line)[0], "{")
			h.t.Errorf("no metric %s, but:", line)
			for got := range strings.Lines(text) {
				if strings.HasPrefix(got, name) {
					h.t.Log(strings.TrimSpace(got))
				}
			}
		}
	}
}

// logged lets the reporter write what waits in its queue, and returns the whole log.
func (h *harness) logged() string {
	done, cancel := context.WithCancel(h.t.Context())
	cancel()
	h.Run(done)
	return h.log.String()
}

// lookup stands in for a cluster's Namespaces, so that a test can hold up or break a review.
type lookup func(ctx context.Context, name string) (*engine.Object, error)

func (l lookup) Get(ctx context.Context, name string) (*engine.Object, error) { return l(ctx, name) }
