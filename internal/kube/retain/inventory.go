// Package retain says which of a cluster's objects policies get in their inventory, and
// how much of each. The webhook and both audits use it, and so see the same.
package retain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/builtins"
	"github.com/wicket-policy/wicket/internal/private"
)

// Demand says who wants a kind in the inventory, and so how much of it is kept.
type Demand int

// The demands, from the least to the most.
const (
	ByBuiltins Demand = iota
	// ByTemplate is a user's template, which may read any field.
	ByTemplate
	// ByName is a Config or SyncSet: the only way to get a Secret's data.
	ByName
)

// Kind is a kind that belongs in the inventory.
type Kind struct {
	engine.ContextKind
	Demand Demand
	// Optional marks a kind that policies can do without.
	Optional bool
	// Compact returns an admitted object in the form in which it is to be kept.
	Compact  func(*engine.Object) *engine.Object
	policies *engine.Policies
	// fields is nil unless only some are kept.
	fields selection
	// parameters name the objects that are kept whole all the same.
	parameters []paramRef
}

// Kinds returns what policies need.
func Kinds(policies *engine.Policies) []Kind {
	return kindsOf(policies, policies.Context())
}

// OptionalKinds returns what policies can use besides. Secrets are among them only with secrets.
func OptionalKinds(policies *engine.Policies, secrets bool) []Kind {
	var wanted []engine.ContextKind
	for _, gvk := range policies.OptionalContext() {
		if secrets || gvk.Group != corev1.GroupName || gvk.Kind != "Secret" {
			wanted = append(wanted, engine.ContextKind{GroupVersionKind: gvk})
		}
	}
	kinds := kindsOf(policies, wanted)
	for i := range kinds {
		kinds[i].Optional = true
	}
	return kinds
}

func kindsOf(policies *engine.Policies, wanted []engine.ContextKind) []Kind {
	var asked []schema.GroupVersionKind
	for _, t := range slices.DeleteFunc(policies.Templates(), builtins.Has) {
		asked = slices.Concat(asked, t.Requires, t.Optional)
	}
	parameters, compact := parametersOf(policies), policies.Private(private.Key{}).NewCompactor()
	var kinds []Kind
	for _, needed := range wanted {
		kind := Kind{ContextKind: needed, Compact: compact, policies: policies}
		switch paths := builtinFields(needed.GroupKind()); {
		case needed.Listed:
			kind.Demand = ByName
		case needed.Names != nil: // Objects that are asked for by name are kept whole.
		case slices.Contains(asked, needed.GroupVersionKind):
			kind.Demand = ByTemplate
		case paths != nil:
			if kind.parameters = parameters[needed.GroupVersionKind]; kind.parameters != nil {
				paths = append(paths, "metadata.labels") // Without them a selector could match what it does not.
			}
			kind.fields = selectFields(paths)
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// Admit reports whether an object of the kind belongs in the inventory. If so it removes
// from the object what is secret, and what changes all the time with no policy reading it.
func (k Kind) Admit(u *unstructured.Unstructured) bool {
	namespace, core := u.GetNamespace(), k.Group == corev1.GroupName
	if core && k.Kind == "Namespace" {
		namespace = u.GetName()
	}
	if k.policies.Excludes("sync", namespace) {
		return false
	}
	DropBookkeeping(u)
	if slices.ContainsFunc(k.parameters, func(ref paramRef) bool { return ref.names(u) }) {
		k.fields = nil
	}
	switch {
	case !core:
	case k.Kind == "Secret" && k.Demand != ByName, k.Kind == "ConfigMap" && k.Trimmed():
		dropValues(u.Object)
	case k.Kind == "Node":
		dropHeartbeats(u)
	}
	k.fields.prune(u.Object)
	return true
}

// Variant differs whenever Admit would keep other parts of an object.
func (k Kind) Variant() string { return fmt.Sprint(k.Demand, k.parameters) }

// Trimmed reports whether the objects are kept with only the fields that the built-ins read.
func (k Kind) Trimmed() bool { return k.fields != nil }

// DropBookkeeping removes the metadata that changes with every write or doubles an object's size.
func DropBookkeeping(u *unstructured.Unstructured) {
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	unstructured.RemoveNestedField(u.Object, "metadata", "resourceVersion")
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

func dropHeartbeats(node *unstructured.Unstructured) {
	field, _, _ := unstructured.NestedFieldNoCopy(node.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, condition := range conditions {
		if condition, ok := condition.(map[string]any); ok {
			delete(condition, "lastHeartbeatTime")
		}
	}
}
