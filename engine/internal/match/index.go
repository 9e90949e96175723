package match

import (
	"maps"
	"slices"
	"strings"
)

// Index finds, among many matchers, the few that a target could pass. One that
// needs a label, or one of some namespaces, is filed under that.
type Index[T any] struct {
	all []T
	// These hold positions in all. unfiled is those that are under no key.
	unfiled     []int
	byNamespace map[string][]int
	byLabel     map[[2]string][]int
}

// NewIndex indexes items by their matchers.
func NewIndex[T any](items []T, matcher func(T) *Matcher) *Index[T] {
	ix := &Index[T]{all: items, byNamespace: map[string][]int{}, byLabel: map[[2]string][]int{}}
	for i, item := range items {
		spec := &matcher(item).spec
		switch {
		case spec.LabelSelector != nil && len(spec.LabelSelector.MatchLabels) > 0:
			key := slices.Min(slices.Collect(maps.Keys(spec.LabelSelector.MatchLabels)))
			label := [2]string{key, spec.LabelSelector.MatchLabels[key]}
			ix.byLabel[label] = append(ix.byLabel[label], i)
		case len(spec.Namespaces) > 0 && !slices.ContainsFunc(spec.Namespaces, func(w Wildcard) bool { return strings.Contains(string(w), "*") }):
			for _, namespace := range spec.Namespaces {
				ix.byNamespace[string(namespace)] = append(ix.byNamespace[string(namespace)], i)
			}
		default:
			ix.unfiled = append(ix.unfiled, i)
		}
	}
	return ix
}

// Candidates returns, in their order, at least the items for which one of the
// targets matches or gives an error. A nil target, like a nil index, adds none.
func (ix *Index[T]) Candidates(targets ...*Target) []T {
	if ix == nil {
		return nil
	}
	if len(ix.unfiled) == len(ix.all) {
		return ix.all
	}
	found := append(make([]int, 0, 64), ix.unfiled...)
	for _, t := range targets {
		if t == nil {
			continue
		}
		if (t.Anonymous && len(ix.byLabel) > 0) || (t.Global() && len(ix.byNamespace) > 0) {
			return ix.all
		}
		found = append(found, ix.byNamespace[t.Namespace]...)
		for _, label := range t.labels.object.Members() {
			found = append(found, ix.byLabel[[2]string{label.Key.Str(), label.Value.Str()}]...)
		}
	}
	slices.Sort(found)
	items := make([]T, 0, len(found))
	for _, i := range slices.Compact(found) {
		items = append(items, ix.all[i])
	}
	return items
}
