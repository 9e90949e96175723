package builtin

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// These are the comparisons of package value, metered. A policy can build a
// value whose parts repeat so often that one comparison would never end.

// Compare orders two values.
func (c *Call) Compare(a, b value.Value) int {
	c.Tick(1 + a.Len()/bytesPerTick)
	switch {
	case a.Kind() < value.Array || a.Kind() != b.Kind():
		return value.Compare(a, b)
	case a.Identity() == b.Identity():
		return 0
	case a.Kind() != value.Object:
		return slices.CompareFunc(a.Elems(), b.Elems(), c.Compare)
	}
	return slices.CompareFunc(a.Members(), b.Members(), func(x, y value.Member) int {
		if order := c.Compare(x.Key, y.Key); order != 0 {
			return order
		}
		return c.Compare(x.Value, y.Value)
	})
}

// Equal reports whether two values are equal.
func (c *Call) Equal(a, b value.Value) bool {
	if a.Kind() < value.Array {
		c.Tick(a.Len() / bytesPerTick)
		return value.Equal(a, b)
	}
	return a.Len() == b.Len() && c.Compare(a, b) == 0
}

// Distinct sorts elems in place, and keeps the first of those that are equal.
func (c *Call) Distinct(elems []value.Value) []value.Value {
	if len(elems) < 2 {
		return elems
	}
	slices.SortStableFunc(elems, c.Compare)
	return slices.CompactFunc(elems, c.Equal)
}

// Element returns collection[key].
func (c *Call) Element(collection, key value.Value) value.Value {
	switch collection.Kind() {
	case value.Object:
		if key.Kind() < value.Array {
			return collection.Get(key)
		}
		members := collection.Members()
		byKey := func(m value.Member, key value.Value) int { return c.Compare(m.Key, key) }
		if i, found := slices.BinarySearchFunc(members, key, byKey); found {
			return members[i].Value
		}
	case value.Array:
		if i, ok := key.Int(); ok {
			return collection.Index(int(i))
		}
		if key.Kind() == value.Number {
			// Which other spellings of a number are an index is OPA's affair.
			if i, ok := ast.Number(key.NumberText()).Int(); ok {
				return collection.Index(i)
			}
		}
	case value.Set:
		if _, found := slices.BinarySearchFunc(collection.Elems(), key, c.Compare); found {
			return key
		}
	}
	return value.Value{}
}
