// Package match decides which objects a spec.match selects.
package match

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Spec is a spec.match as written.
type Spec struct {
	Kinds              []Kinds               `json:"kinds"`
	Scope              string                `json:"scope"`
	Namespaces         []Wildcard            `json:"namespaces"`
	ExcludedNamespaces []Wildcard            `json:"excludedNamespaces"`
	LabelSelector      *metav1.LabelSelector `json:"labelSelector"`
	NamespaceSelector  *metav1.LabelSelector `json:"namespaceSelector"`
	Name               Wildcard              `json:"name"`
	Source             Source                `json:"source"`
}

// Kinds selects each of the kinds in each of the groups. An empty list means any.
type Kinds struct {
	APIGroups []string `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
}

// Criterion is a field of spec.match.
type Criterion string

// Matched is the Criterion of a match that missed none.
const Matched Criterion = ""

// AnyName stands for every group or kind.
const AnyName = "*"

// MissingNamespaceError says that a namespaceSelector could not be decided.
type MissingNamespaceError struct{ Object, Namespace string }

// Error returns Gatekeeper's text, which users' tests and alerts look for.
func (e *MissingNamespaceError) Error() string {
	return "unable to match constraints: error matching the requested object: " + e.Object +
		" :failed to run Match criteria: namespace selector for namespace-scoped object but missing Namespace"
}

// Matcher is a Spec prepared for use.
type Matcher struct {
	spec                    Spec
	kinds                   []schema.GroupKind
	labels, namespaceLabels labels.Selector
}

// New validates a Spec.
func New(spec Spec) (*Matcher, error) {
	m := &Matcher{spec: spec}
	entries := spec.Kinds
	if len(entries) == 0 {
		entries = []Kinds{{}}
	}
	for _, entry := range entries {
		for _, group := range orAny(entry.APIGroups) {
			for _, kind := range orAny(entry.Kinds) {
				m.kinds = append(m.kinds, schema.GroupKind{Group: group, Kind: kind})
			}
		}
	}
	var err error
	if m.labels, err = selector(spec.LabelSelector); err != nil {
		return nil, fmt.Errorf("labelSelector: %w", err)
	}
	if m.namespaceLabels, err = selector(spec.NamespaceSelector); err != nil {
		return nil, fmt.Errorf("namespaceSelector: %w", err)
	}
	return m, nil
}

func orAny(names []string) []string {
	if len(names) == 0 || slices.Contains(names, AnyName) {
		return []string{AnyName}
	}
	return names
}

func selector(s *metav1.LabelSelector) (labels.Selector, error) {
	if s == nil {
		return nil, nil
	}
	return metav1.LabelSelectorAsSelector(s)
}

// Kinds returns the kinds that can match. A group or kind may be AnyName.
func (m *Matcher) Kinds() []schema.GroupKind { return m.kinds }

// SelectsNamespaces reports whether the match names or selects namespaces.
func (m *Matcher) SelectsNamespaces() bool {
	return len(m.spec.Namespaces) > 0 || m.namespaceLabels != nil
}

// Match returns the first criterion that the target misses, or Matched. The only
// error is a *MissingNamespaceError.
func (m *Matcher) Match(t *Target) (Criterion, error) {
	spec := &m.spec
	switch {
	case !m.matchesKind(t):
		return "kinds", nil
	case spec.Scope == "Cluster" && t.namespaced(), spec.Scope == "Namespaced" && !t.namespaced():
		return "scope", nil
	case len(spec.Namespaces) > 0 && !t.Global() && !Any(spec.Namespaces, t.Namespace):
		return "namespaces", nil
	case !t.Global() && Any(spec.ExcludedNamespaces, t.Namespace):
		return "excludedNamespaces", nil
	case m.labels != nil && !t.Anonymous && !m.labels.Matches(&t.labels):
		return "labelSelector", nil
	case m.namespaceLabels != nil && !t.Global() && !t.namespaceKnown:
		return "namespaceSelector", &MissingNamespaceError{Object: t.name, Namespace: t.Namespace}
	case m.namespaceLabels != nil && !t.Global() && !m.namespaceLabels.Matches(&t.namespaceLabels):
		return "namespaceSelector", nil
	case spec.Name != "" && !t.Anonymous && !spec.Name.Matches(t.name) && !spec.Name.matchesPrefix(t.generateName):
		return "name", nil
	case spec.Source != "" && spec.Source != All && spec.Source != t.source:
		return "source", nil
	}
	return Matched, nil
}

func (m *Matcher) matchesKind(t *Target) bool {
	for _, gk := range m.kinds {
		if (gk.Kind == t.Kind || gk.Kind == AnyName) && (gk.Group == t.Group || gk.Group == AnyName) {
			return true
		}
	}
	return false
}
