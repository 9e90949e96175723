package value

import (
	"slices"

	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// Record returns an object of those members that are defined.
func Record(members ...Member) Value {
	return NewObject(slices.DeleteFunc(members, func(m Member) bool { return !m.Value.Defined() })...)
}

// List returns an array, or undefined for an empty one.
func List(elems []Value) Value {
	if len(elems) == 0 {
		return Value{}
	}
	return NewArray(elems...)
}

// Text returns a member that is a string.
func Text(key, s string) Member { return Pair(key, NewString(s)) }

// IsSet reports whether v is neither absent nor null, which the API server treats alike.
func (v Value) IsSet() bool { return v.Kind() > Null }

// Lookup follows a path, but not into an embedded document.
func (v Value) Lookup(path fieldpath.Path) Value {
	for _, step := range path {
		switch step.Kind {
		case fieldpath.KeyStep:
			v = v.Field(step.Key)
		case fieldpath.IndexStep:
			v = v.Index(step.Index)
		default:
			return Value{}
		}
	}
	return v
}

// Update returns the object v with one member passed through change. It
// copies nothing when the member stays the same.
func (v Value) Update(key string, change func(Value) Value) Value {
	before := v.Field(key)
	if after := change(before); before.Identity() != after.Identity() {
		return v.With(key, after)
	}
	return v
}

// UpdateElems is Update for every element of an array.
func (v Value) UpdateElems(change func(Value) Value) Value {
	var out []Value
	for i, before := range v.Elems() {
		after := change(before)
		if out == nil && before.Identity() != after.Identity() {
			out = slices.Clone(v.Elems())
		}
		if out != nil {
			out[i] = after
		}
	}
	if out == nil {
		return v
	}
	return NewArray(out...)
}

// IndexBy returns the position of the first element whose member key equals want, or -1.
func (v Value) IndexBy(key, want string) int {
	return slices.IndexFunc(v.Elems(), func(elem Value) bool { return Equal(elem.Field(key), NewString(want)) })
}

// FromPath returns a path in the form that Rego templates use.
func FromPath(path fieldpath.Path) Value {
	steps := make([]Value, len(path))
	for i, step := range path {
		switch step.Kind {
		case fieldpath.KeyStep:
			steps[i] = NewString(step.Key)
		case fieldpath.IndexStep:
			steps[i] = NewInt(int64(step.Index))
		default:
			steps[i] = NewObject(Pair("document", NewInt(int64(step.Index))))
		}
	}
	return NewArray(steps...)
}

// IsListOrUnset reports whether elements can be added to v without hiding a
// mistake, or a value that is known only at run time.
func (v Value) IsListOrUnset() bool { return v.Kind() == Array || !v.IsSet() }

// IsMapOrUnset is IsListOrUnset for members.
func (v Value) IsMapOrUnset() bool { return v.Kind() == Object || !v.IsSet() }

// Append returns the array v with more elements.
func (v Value) Append(elems ...Value) Value { return NewArray(slices.Concat(v.Elems(), elems)...) }

// UpdateEach is Update for each object in the list at key.
func (v Value) UpdateEach(key string, change func(Value) Value) Value {
	return v.Update(key, func(array Value) Value {
		return array.UpdateElems(func(elem Value) Value {
			if elem.Kind() != Object {
				return elem
			}
			return change(elem)
		})
	})
}

// UpdateObject is Update for a member that is an object, and leaves any other alone.
func (v Value) UpdateObject(key string, change func(Value) Value) Value {
	if v.Field(key).Kind() != Object {
		return v
	}
	return v.Update(key, change)
}

// HasKey reports whether any object within v has a member of that name.
func (v Value) HasKey(key string) bool {
	return slices.ContainsFunc(v.Elems(), func(elem Value) bool { return elem.HasKey(key) }) ||
		slices.ContainsFunc(v.Members(), func(m Member) bool { return m.Key.Str() == key || m.Value.HasKey(key) })
}

// Plain returns the content of a string, and the JSON of anything else.
func (v Value) Plain() string {
	if v.Kind() == String {
		return v.Str()
	}
	return v.String()
}
