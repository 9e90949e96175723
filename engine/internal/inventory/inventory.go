// Package inventory holds the objects that policies read as context, in the
// shape of Rego's data.inventory.
package inventory

import (
	"slices"
	"strings"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Key names an object. Namespace is empty for a cluster-scoped one.
type Key struct{ APIVersion, Kind, Namespace, Name string }

func (k Key) path() []string {
	if k.Namespace == "" {
		return []string{"cluster", k.APIVersion, k.Kind, k.Name}
	}
	return []string{"namespace", k.Namespace, k.APIVersion, k.Kind, k.Name}
}

// Snapshot is an inventory at one moment. The zero Snapshot is empty.
//
// A subtree that a change leaves equal keeps its value.Identity, so results
// derived from it stay valid for as long as that identity is seen.
type Snapshot struct{ root value.Value }

// Value returns data.inventory, which is undefined while the inventory is empty.
func (s Snapshot) Value() value.Value { return s.root }

// Get returns one object, or undefined.
func (s Snapshot) Get(k Key) value.Value {
	return s.List(k.APIVersion, k.Kind, k.Namespace).Field(k.Name)
}

// List returns the objects of a kind in one namespace, keyed by name.
func (s Snapshot) List(apiVersion, kind, namespace string) value.Value {
	if namespace == "" {
		return s.root.At("cluster", apiVersion, kind)
	}
	return s.root.At("namespace", namespace, apiVersion, kind)
}

// Change stores an object, or removes it when Object is undefined.
type Change struct {
	Key    Key
	Object value.Value
}

type edit struct {
	path   []string
	object value.Value
}

// Apply returns the snapshot after the changes, of which the last for a key wins.
// Each touched level is copied once, so batches are much cheaper than single changes.
func (s Snapshot) Apply(changes []Change) Snapshot {
	edits := make([]edit, len(changes))
	for i, c := range changes {
		edits[i] = edit{c.Key.path(), c.Object}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return slices.Compare(a.path, b.path) })
	return Snapshot{apply(s.root, edits, 0)}
}

// apply merges sorted edits, whose paths agree up to depth, into node.
func apply(node value.Value, edits []edit, depth int) value.Value {
	if len(edits) > 0 && depth == len(edits[0].path) {
		if next := edits[len(edits)-1].object; !value.Equal(node, next) {
			return next
		}
		return node
	}
	rest := node.Members()
	merged := make([]value.Member, 0, len(rest)+1)
	changed := false
	for len(edits) > 0 {
		key, n := edits[0].path[depth], 1
		for n < len(edits) && edits[n].path[depth] == key {
			n++
		}
		i, found := slices.BinarySearchFunc(rest, key, func(m value.Member, key string) int {
			return strings.Compare(m.Key.Str(), key)
		})
		merged, rest = append(merged, rest[:i]...), rest[i:]
		var before value.Value
		if found {
			before, rest = rest[0].Value, rest[1:]
		}
		after := apply(before, edits[:n], depth+1)
		if after.Defined() {
			// The key is cloned so that it does not keep a replaced object's text alive.
			merged = append(merged, value.Pair(strings.Clone(key), after))
		}
		changed = changed || after.Identity() != before.Identity()
		edits = edits[n:]
	}
	switch {
	case !changed:
		return node
	case len(merged)+len(rest) == 0:
		return value.Value{}
	}
	return value.NewObject(append(merged, rest...)...)
}
