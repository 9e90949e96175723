package inprocess

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
	"github.com/wicket-policy/wicket/bench/internal/size"
	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/test/fixture"
)

// Unmatched times the policies with and without many more constraints. A third
// each are for other kinds, for other namespaces, and for other labels.
func (c Config) Unmatched(ctx context.Context) ([]Row, error) {
	text := fixture.Template("RefuseAll", `violation[{"msg": "refused"}] { true }`)
	for i := range c.Size.Unmatched {
		match := [...]string{
			`{kinds: [{apiGroups: [example.com], kinds: [Widget%d]}]}`,
			`{kinds: [{apiGroups: [""], kinds: [Pod]}], namespaces: [team-%d]}`,
			`{kinds: [{apiGroups: [""], kinds: [Pod]}], labelSelector: {matchLabels: {owner: team-%d}}}`,
		}[i%3]
		text += fixture.Constraint("RefuseAll", fmt.Sprint("c", i), "match: "+fmt.Sprintf(match, i))
	}
	added, errAdded := engine.ParseYAML([]byte(text))
	objects, inventory, errPolicies := c.policies()
	requests, errRequests := c.podRequests()
	if err := errors.Join(errAdded, errPolicies, errRequests); err != nil {
		return nil, err
	}
	with, errWith := newWicket(ctx, slices.Concat(objects, added), inventory)
	without, errWithout := newWicket(ctx, objects, inventory)
	err := errors.Join(errWith, errWithout)
	r := Row{work: size.Text(c.Size.Unmatched) + " more constraints that do not match", against: "without them", goal: goal{slower: 1.2}}
	if err == nil {
		r.wicket, r.baseline, err = compare(ctx, requests, with.review, without.review, c.Duration)
	}
	return []Row{r}, err
}

// Scale times the built-in defaults in a large cluster and in a tenth of it.
func (c Config) Scale(ctx context.Context) ([]Row, error) {
	objects, errBuiltins := builtins()
	pod, errPod := c.pod()
	if err := errors.Join(errBuiltins, errPod); err != nil {
		return nil, err
	}
	large, errLarge := newWicket(ctx, objects, cluster(c.Size.Nodes))
	small, errSmall := newWicket(ctx, objects, cluster(c.Size.Nodes/10))
	requests, errRequests := newRequests(pod, quota("default", "extra-"+numbered.Serial), namespace("new-"+numbered.Serial))
	if err := errors.Join(errLarge, errSmall, errRequests); err != nil {
		return nil, err
	}
	var rows []Row
	for i, kind := range []string{"Pod", "ResourceQuota", "Namespace"} {
		r := Row{work: "Built-ins on a " + kind + ", " + size.Text(c.Size.Nodes) + " Nodes and Namespaces", against: "a tenth", goal: goal{slower: 2}}
		var err error
		if r.wicket, r.baseline, err = compare(ctx, requests[i:i+1], large.review, small.review, c.Duration); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// cluster returns so many Nodes, as many Namespaces with a quota each, and a tenth
// as many PodPresets. The presets are all in the Pod's namespace, and one selects it.
func cluster(nodes int) []*unstructured.Unstructured {
	objects := []*unstructured.Unstructured{namespace("default"), quota("default", "compute")}
	for i := range nodes {
		name := fmt.Sprint("node-", i)
		node := object("v1", "Node", "", name, tree{})
		node.SetLabels(map[string]string{
			"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "topology.kubernetes.io/zone": fmt.Sprint("zone-", i%3),
		})
		if i%4 != 3 {
			node.Object["spec"] = tree{"taints": []any{tree{"key": "pool", "value": fmt.Sprint("pool-", i%20), "effect": "NoSchedule"}}}
		}
		objects = append(objects, node)
		if team := fmt.Sprint("team-", i); i > 0 {
			objects = append(objects, namespace(team), quota(team, "compute"))
		}
	}
	for i := range nodes / 10 {
		app := fmt.Sprint("app-", i)
		if i == 0 {
			app = "checkout"
		}
		objects = append(objects, object("redhatcop.redhat.io/v1alpha1", "PodPreset", "default", app, tree{
			"selector": tree{"matchLabels": tree{"app.kubernetes.io/name": app}},
			"env":      []any{tree{"name": "TRACE_ENDPOINT", "value": "http://collector:4318/" + app}},
		}))
	}
	return objects
}

func namespace(name string) *unstructured.Unstructured {
	return object("v1", "Namespace", "", name, tree{})
}

func quota(namespace, name string) *unstructured.Unstructured {
	return object("v1", "ResourceQuota", namespace, name, tree{
		"hard": tree{"requests.cpu": "20", "requests.memory": "64Gi", "limits.cpu": "40", "limits.memory": "128Gi"},
	})
}

func object(apiVersion, kind, namespace, name string, spec tree) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: tree{"apiVersion": apiVersion, "kind": kind, "spec": spec}}
	o.SetName(name)
	o.SetNamespace(namespace)
	return o
}
