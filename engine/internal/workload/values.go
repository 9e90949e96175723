package workload

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// object returns an object of those members that are defined.
func object(members ...value.Member) value.Value {
	return value.NewObject(slices.DeleteFunc(members, func(m value.Member) bool { return !m.Value.Defined() })...)
}

// list returns an array, or undefined for an empty one.
func list(elems []value.Value) value.Value {
	if len(elems) == 0 {
		return value.Value{}
	}
	return value.NewArray(elems...)
}

func text(key, s string) value.Member { return value.Pair(key, value.NewString(s)) }

func reference(apiVersion, kind, name value.Value) value.Value {
	return object(value.Pair("apiVersion", apiVersion), value.Pair("kind", kind), value.Pair("name", name))
}

// isSet reports whether v is neither absent nor null, which the API server treats alike.
func isSet(v value.Value) bool { return v.Kind() > value.Null }

func same(a, b value.Value) bool { return a.Identity() == b.Identity() }

// lookup follows a path, but not into an embedded document.
func lookup(v value.Value, path fieldpath.Path) value.Value {
	for _, step := range path {
		switch step.Kind {
		case fieldpath.KeyStep:
			v = v.Field(step.Key)
		case fieldpath.IndexStep:
			v = v.Index(step.Index)
		default:
			return value.Value{}
		}
	}
	return v
}

// update returns the object v with one member passed through change. It
// copies nothing when the member stays the same.
func update(v value.Value, key string, change func(value.Value) value.Value) value.Value {
	before := v.Field(key)
	if after := change(before); !same(before, after) {
		return v.With(key, after)
	}
	return v
}

// updateElems is update for every element of an array.
func updateElems(v value.Value, change func(value.Value) value.Value) value.Value {
	var out []value.Value
	for i, before := range v.Elems() {
		after := change(before)
		if out == nil && !same(before, after) {
			out = slices.Clone(v.Elems())
		}
		if out != nil {
			out[i] = after
		}
	}
	if out == nil {
		return v
	}
	return value.NewArray(out...)
}

// indexBy returns the position of the first element whose member key equals want, or -1.
func indexBy(array value.Value, key string, want value.Value) int {
	return slices.IndexFunc(array.Elems(), func(elem value.Value) bool { return value.Equal(elem.Field(key), want) })
}

// pathValue returns a path in the form that Rego templates use.
func pathValue(path fieldpath.Path) value.Value {
	steps := make([]value.Value, len(path))
	for i, step := range path {
		switch step.Kind {
		case fieldpath.KeyStep:
			steps[i] = value.NewString(step.Key)
		case fieldpath.IndexStep:
			steps[i] = value.NewInt(int64(step.Index))
		default:
			steps[i] = value.NewObject(value.Pair("document", value.NewInt(int64(step.Index))))
		}
	}
	return value.NewArray(steps...)
}

func pathsValue(paths []fieldpath.Path) value.Value {
	out := make([]value.Value, len(paths))
	for i, path := range paths {
		out[i] = pathValue(path)
	}
	return list(out)
}

// walkStrings calls visit for each string in v, keys included, until the budget
// runs out. The path is valid only during the call; that of a key leads to its member.
func walkStrings(v value.Value, path fieldpath.Path, b *budget, visit func(fieldpath.Path, string)) {
	if !b.spend(nodeCost + len(v.Str())) {
		return
	}
	if v.Kind() == value.String {
		visit(path, v.Str())
	}
	for i, elem := range v.Elems() {
		walkStrings(elem, append(path, fieldpath.Step{Kind: fieldpath.IndexStep, Index: i}), b, visit)
	}
	for _, m := range v.Members() {
		path := append(path, fieldpath.Step{Key: m.Key.Str()}) // The path is a stack.
		walkStrings(m.Key, path, b, visit)
		walkStrings(m.Value, path, b, visit)
	}
}

// mapStrings returns v with each string, keys included, passed through change.
func mapStrings(v value.Value, b *budget, change func(string) string) value.Value {
	if !b.spend(nodeCost + len(v.Str())) {
		return v
	}
	switch v.Kind() {
	case value.String:
		if after := change(v.Str()); after != v.Str() {
			return value.NewString(after)
		}
	case value.Array:
		return updateElems(v, func(elem value.Value) value.Value { return mapStrings(elem, b, change) })
	case value.Object:
		var out []value.Member
		for i, m := range v.Members() {
			after := value.Member{Key: mapStrings(m.Key, b, change), Value: mapStrings(m.Value, b, change)}
			if out == nil && (!same(m.Key, after.Key) || !same(m.Value, after.Value)) {
				out = slices.Clone(v.Members())
			}
			if out != nil {
				out[i] = after
			}
		}
		if out != nil {
			return value.NewObject(out...)
		}
	}
	return v
}

// isListOrUnset reports whether elements can be added to v without hiding a
// mistake, or a value that is known only at run time.
func isListOrUnset(v value.Value) bool { return v.Kind() == value.Array || !isSet(v) }

// isMapOrUnset is isListOrUnset for members.
func isMapOrUnset(v value.Value) bool { return v.Kind() == value.Object || !isSet(v) }

func appended(array value.Value, elems ...value.Value) value.Value {
	return value.NewArray(slices.Concat(array.Elems(), elems)...)
}

// updateContainers is update for each init container and container of a PodSpec.
func updateContainers(spec value.Value, change func(value.Value) value.Value) value.Value {
	for _, key := range [...]string{"initContainers", "containers"} {
		spec = updateEach(spec, key, change)
	}
	return spec
}

// updateEach is update for each object in the list at key.
func updateEach(v value.Value, key string, change func(value.Value) value.Value) value.Value {
	return update(v, key, func(array value.Value) value.Value {
		return updateElems(array, func(elem value.Value) value.Value {
			if elem.Kind() != value.Object {
				return elem
			}
			return change(elem)
		})
	})
}

// updateObject is update for a member that is an object, and leaves any other alone.
func updateObject(v value.Value, key string, change func(value.Value) value.Value) value.Value {
	if v.Field(key).Kind() != value.Object {
		return v
	}
	return update(v, key, change)
}

// hasKey reports whether any object within v has a member of that name.
func hasKey(v value.Value, key string) bool {
	return slices.ContainsFunc(v.Elems(), func(elem value.Value) bool { return hasKey(elem, key) }) ||
		slices.ContainsFunc(v.Members(), func(m value.Member) bool { return m.Key.Str() == key || hasKey(m.Value, key) })
}
