package match

import (
	"strings"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Source says whether an object was applied or derived from another.
type Source string

// The values of spec.match.source.
const (
	All       Source = "All"
	Original  Source = "Original"
	Generated Source = "Generated"
)

// Target is what matching needs of an object, read once for all constraints.
type Target struct {
	Group, Kind string
	// Namespace is the object's namespace, a Namespace's own name, or empty.
	Namespace string
	// Anonymous marks an object whose name and labels are not known, so that no
	// criterion on them can rule it out.
	Anonymous bool

	source             Source
	name, generateName string
	isNamespace        bool
	labels             labelSet
	namespaceLabels    labelSet
	namespaceKnown     bool
}

// NewTarget describes an object. The request's namespace serves an object that
// names none, and namespaceObject is undefined when it is not known.
func NewTarget(object value.Value, namespace string, namespaceObject value.Value, source Source) Target {
	meta := object.Field("metadata")
	t := Target{
		Kind:            object.Field("kind").Str(),
		Namespace:       namespace,
		source:          source,
		name:            meta.Field("name").Str(),
		generateName:    meta.Field("generateName").Str(),
		labels:          labelSet{meta.Field("labels")},
		namespaceLabels: labelSet{namespaceObject.At("metadata", "labels")},
		namespaceKnown:  namespaceObject.Defined(),
	}
	if group, _, ok := strings.Cut(object.Field("apiVersion").Str(), "/"); ok {
		t.Group = group
	}
	switch {
	case t.Group == "" && t.Kind == "Namespace":
		t.isNamespace, t.Namespace = true, t.name
		t.namespaceLabels, t.namespaceKnown = t.labels, true
	case namespace == "":
		t.Namespace = meta.Field("namespace").Str()
	}
	return t
}

// Global reports whether the object neither is a Namespace nor lives in one.
func (t *Target) Global() bool { return t.Namespace == "" && !t.namespaceKnown }

func (t *Target) namespaced() bool { return !t.Global() && !t.isNamespace }

// labelSet lets Kubernetes' selectors read labels in place.
type labelSet struct{ object value.Value }

func (l *labelSet) Has(key string) bool { return l.object.Field(key).Defined() }

func (l *labelSet) Get(key string) string { return l.object.Field(key).Str() }

func (l *labelSet) Lookup(key string) (string, bool) {
	v := l.object.Field(key)
	return v.Str(), v.Defined()
}
