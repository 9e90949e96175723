package controller

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/policykind"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/test/need"
)

func TestRulesCoverWhatConstraintsNeed(t *testing.T) {
	served := []*metav1.APIResourceList{
		{GroupVersion: "v1", APIResources: []metav1.APIResource{
			{Name: "pods", Kind: "Pod"}, {Name: "pods/status", Kind: "Pod"}, {Name: "nodes", Kind: "Node"}, {Name: "nodes/status", Kind: "Node"},
		}},
		{GroupVersion: "example.com/v1", APIResources: []metav1.APIResource{{Name: "widgetry", Kind: "Widget"}}},
	}
	for kinds, want := range map[string]string{
		"Pod":                 ":pods,pods/ephemeralcontainers,pods/resize",
		"Node":                ":nodes",
		"Deployment":          "", // a cross product of groups and kinds names such pairs
		"Deployment.apps":     "apps:deployments",
		"Eviction.policy":     ":pods/eviction",
		"Scale.autoscaling":   ":replicationcontrollers/scale apps:deployments/scale,replicasets/scale,statefulsets/scale",
		"Widget.example.com":  "example.com:widgetry",
		"Widget.*":            "*:widgetry",
		"Gadget.*":            "*:gadgets",
		"Gadget.example.com":  "example.com:*",
		"*.batch Job.batch":   "batch:*",
		"Ingress.extensions":  "extensions:ingresses",
		"Gadget.a.io *.a.io ": "a.io:*",
		".* a/b.* Pod/exec.*": "", // no kind is called so, and one bad rule would have all refused
	} {
		needed := resourceSet{}
		for kind := range strings.FieldsSeq(kinds) {
			needed.addKind(schema.ParseGroupKind(kind), served)
		}
		var got []string
		for _, rule := range needed.rules(createAndUpdate()) {
			got = append(got, rule.APIGroups[0]+":"+strings.Join(rule.Resources, ","))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", kinds, got, want)
		}
	}
}

func TestHeartbeatsChangeNothing(t *testing.T) {
	const node = `{apiVersion: v1, kind: Node, metadata: {name: a, resourceVersion: "%[1]d", managedFields: [{time: "%[1]d"}]},
  status: {conditions: [{type: Ready, status: "%[2]s", lastHeartbeatTime: "%[1]d"}]}}`
	e := engine.New(engine.Options{})
	config, err := engine.ParseYAML([]byte(`{apiVersion: config.gatekeeper.sh/v1alpha1, kind: Config, metadata: {name: config},
  spec: {sync: {syncOnly: [{version: v1, kind: Node}]}}}`))
	need.NoError(t, errors.Join(err, e.Load(t.Context(), config...)))
	spec := inventorySpecs(e.Policies())[schema.GroupVersionKind{Version: "v1", Kind: "Node"}]
	convert := func(beat int, ready string, old *engine.Object) *engine.Object {
		var u unstructured.Unstructured
		need.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, node, beat, ready), &u.Object))
		return need.Value(spec.Convert(&u, old))(t)
	}
	first := convert(1, "True", nil)
	if convert(2, "True", first) != first {
		t.Error("a heartbeat changed the Node")
	}
	if convert(3, "False", first) == first {
		t.Error("a new status did not change the Node")
	}
}

func TestReadinessNamesWhatIsPending(t *testing.T) {
	e := engine.New(engine.Options{})
	need.NoError(t, e.Load(t.Context()))
	m := &Manager{config: Config{Engine: e}, policies: &policyLoader{}}
	m.inventory = &inventorySync{Manager: m}
	m.policies.latest.Store(&loaded{})
	set := func(phase kube.Phase) {
		m.inventory.latest.Store(&synced{policies: e.Policies(), states: map[schema.GroupVersionKind]kube.State{
			{Group: "apps", Version: "v1", Kind: "Deployment"}: {Phase: phase, Err: errors.New("slow")},
			{Group: "a.io", Version: "v1", Kind: "Absent"}:     {Phase: kube.Absent},
		}})
	}
	set(kube.Syncing)
	if err := m.Ready(); err == nil || err.Error() != "waiting for context: apps/v1 Deployment (slow)" {
		t.Errorf("while syncing: got %v", err)
	}
	for _, phase := range []kube.Phase{kube.Failed, kube.Syncing} {
		if set(phase); m.Ready() != nil {
			t.Errorf("in phase %d, after a failure: got %v, want ready", phase, m.Ready())
		}
	}
	for _, listing := range []bool{true, false} {
		if m.inventory.optional.listing.Store(listing); m.Ready() != nil || (m.ReadyToAudit() != nil) != listing {
			t.Errorf("listing optional context is %v: got %v for the webhook and %v for the audit", listing, m.Ready(), m.ReadyToAudit())
		}
	}
}

func TestAKindThatCannotBeListedShowsInTheStatusOfItsReaders(t *testing.T) {
	const reader = `
---
{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: %[1]s}, spec: {crd: {spec: {names: {kind: %[2]s}}},
  targets: [{target: admission.k8s.gatekeeper.sh, rego: "package p\nviolation[{\"msg\": \"m\"}] { data.inventory.cluster.v1.%[2]s[_] }"}]}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: %[2]s, metadata: {name: c, uid: %[1]s}}`
	e := engine.New(engine.Options{})
	objects, err := engine.ParseYAML([]byte(`{apiVersion: syncset.gatekeeper.sh/v1alpha1, kind: SyncSet, metadata: {name: s},
  spec: {gvks: [{version: v1, kind: Node}, {version: v1, kind: Namespace}]}}` + fmt.Sprintf(reader, "node", "Node") + fmt.Sprintf(reader, "namespace", "Namespace")))
	need.NoError(t, errors.Join(err, e.Load(t.Context(), objects...)))
	m := &Manager{config: Config{Options: &options.Options{}}, inventory: &inventorySync{}}
	m.inventory.latest.Store(&synced{policies: e.Policies(), states: map[schema.GroupVersionKind]kube.State{
		{Version: "v1", Kind: "Node"}:      {Phase: kube.Failed, Err: errors.New("forbidden")},
		{Version: "v1", Kind: "Namespace"}: {Phase: kube.Synced},
	}})
	got := (&reporter{Manager: m}).describe(&loaded{problems: map[types.UID]problem{}}).Problems
	if len(got) != 1 || got["node"].Code != codeSync || !strings.Contains(got["node"].Message, "forbidden") {
		t.Errorf("got %#v, want a sync_error for the reader of Nodes alone", got)
	}
}

func TestStatusWaitsForEveryReplica(t *testing.T) {
	p := &policy{kind: policykind.Constraint.Kind(), uid: "u", generation: 1}
	for _, step := range []struct {
		generation int64
		digest     string
		b          report
		want       string
	}{
		{1, "one", report{Digest: "none"}, "a@1 Pending"},
		{1, "one", report{Digest: "one"}, "a@1 b@1 Loaded"},
		{1, "another policy changed", report{Digest: "one"}, "a@1 b@1 Loaded"},
		{2, "two", report{Digest: "one"}, "a@2 b@1 Pending"},
		{2, "two", report{Digest: "two", Problems: map[types.UID]problem{"u": {Message: "no"}}}, "a@2 b@2 Failed"},
	} {
		p.generation, step.b.Pod = step.generation, "b"
		p.status = desiredStatus(p, step.digest, []report{{Pod: "a", Digest: step.digest}, step.b}, facts{})
		got := ""
		for _, entry := range p.status.ByPod {
			got += fmt.Sprintf("%s@%d ", entry.ID, entry.ObservedGeneration)
		}
		if got += p.status.Conditions[0].Reason; got != step.want {
			t.Errorf("%+v: got %s", step, got)
		}
	}
}

func TestFailedExemptionStaysFailedWhileReplicasCatchUp(t *testing.T) {
	p := &policy{uid: "u", generation: 1}
	p.kind = policykind.Exemption.Kind()
	replicas := []report{{Pod: "a", Digest: "one", Problems: map[types.UID]problem{"u": {Message: "no", Location: "spec"}}}}
	for _, digest := range []string{"one", "another policy changed"} {
		p.status = desiredStatus(p, digest, replicas, facts{})
		if ready := p.status.Conditions[0]; ready.Reason != "Failed" || ready.Message != "spec: no" {
			t.Errorf("%s: got %+v", digest, ready)
		}
	}
}

func TestSilentReplicaIsDropped(t *testing.T) {
	lease := func(pod string, version int) coordinationv1.Lease {
		return coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			UID: types.UID(pod), ResourceVersion: fmt.Sprint(version), Annotations: map[string]string{reportAnnotation: `{"pod": "` + pod + `"}`},
		}}
	}
	var r roster
	start := time.Now()
	for beat := range 6 {
		live, dead := r.update([]coordinationv1.Lease{lease("silent", 0), lease("alive", beat)}, start.Add(time.Duration(beat)*heartbeat))
		if wantDead := beat / 5; len(dead) != wantDead || len(live) != 2-wantDead || live[0].Pod != "alive" {
			t.Errorf("after %d beats: live %v, dead %v", beat, live, dead)
		}
	}
	if _, dead := r.update([]coordinationv1.Lease{lease("alive", 5)}, start.Add(time.Hour)); len(dead) > 0 {
		t.Error("a replica was dropped for a time when the leader was not looking")
	}
}

func TestReportFitsAnAnnotation(t *testing.T) {
	r := report{Problems: map[types.UID]problem{}}
	for i := range 2000 {
		r.Problems[types.UID(fmt.Sprintf("%036d", i))] = problem{Code: codeIngest, Message: strings.Repeat("x", messageLimit)}
	}
	data, err := r.encode()
	var decoded report
	if err != nil || len(data) > reportLimit || json.Unmarshal(data, &decoded) != nil || len(decoded.Problems) != len(r.Problems) {
		t.Errorf("got %d bytes with %d problems: %v", len(data), len(decoded.Problems), err)
	}
}
