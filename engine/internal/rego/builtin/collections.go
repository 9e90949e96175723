package builtin

import (
	"slices"
	"unicode/utf8"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

func collectionNatives() map[string]Native {
	return map[string]Native{
		"count":             count,
		"internal.member_2": member,
		"sort":              sorted,
		"sum":               sum,
		"max":               extreme(1),
		"min":               extreme(-1),
		"any":               quantifier(true),
		"all":               quantifier(false),
		"and":               intersection,
		"or":                union,
		"array.concat":      arrayConcat,
		"array.slice":       arraySlice,
		"object.get":        objectGet,
		"object.keys":       objectKeys,
		"object.union":      objectUnion,
		"object.remove":     objectRemove,
		"walk":              walk,
	}
}

func count(c *Call, args []value.Value) (value.Value, bool) {
	switch v := args[0]; {
	case v.Kind() < value.String:
		return wrongType()
	case v.Kind() == value.String:
		c.Tick(v.Len() / bytesPerTick)
		return value.NewInt(int64(utf8.RuneCountInString(v.Str()))), true
	default:
		return value.NewInt(int64(v.Len())), true
	}
}

func member(c *Call, args []value.Value) (value.Value, bool) {
	wanted, collection := args[0], args[1]
	if collection.Kind() == value.Set {
		return truth(c.Element(collection, wanted).Defined())
	}
	c.Tick(collection.Len())
	return truth(slices.ContainsFunc(collection.Elems(), func(elem value.Value) bool { return c.Equal(elem, wanted) }) ||
		slices.ContainsFunc(collection.Members(), func(m value.Member) bool { return c.Equal(m.Value, wanted) }))
}

// hasOddNumber reports whether elems may hold equal values that are spelled
// differently, such as 1 and 1.0. Which of them a built-in picks is OPA's affair.
func hasOddNumber(elems []value.Value) bool {
	return slices.ContainsFunc(elems, func(v value.Value) bool {
		_, small := v.SmallInt()
		return v.Kind() == value.Number && !small
	})
}

func sorted(c *Call, args []value.Value) (value.Value, bool) {
	if !isList(args[0]) || hasOddNumber(args[0].Elems()) {
		return unusual()
	}
	c.Charge(args[0].Len() * value.Overhead)
	elems := slices.Clone(args[0].Elems())
	slices.SortFunc(elems, c.Compare)
	return value.NewArray(elems...), true
}

func sum(c *Call, args []value.Value) (value.Value, bool) {
	c.Tick(args[0].Len())
	var total int64
	for _, elem := range args[0].Elems() {
		n, small := elem.SmallInt()
		if total += n; !small || magnitude(total) > 61 {
			return unusual()
		}
	}
	return value.NewInt(total), isList(args[0])
}

func extreme(sign int) Native {
	return func(c *Call, args []value.Value) (value.Value, bool) {
		elems := args[0].Elems()
		if len(elems) == 0 {
			// It is undefined, for an empty list as for anything that is no list.
			return wrongType()
		}
		if hasOddNumber(elems) {
			return unusual()
		}
		return slices.MaxFunc(elems, func(a, b value.Value) int { return sign * c.Compare(a, b) }), true
	}
}

// quantifier is any, which looks for a true, or all, which looks for anything else.
func quantifier(sought bool) Native {
	return func(c *Call, args []value.Value) (value.Value, bool) {
		if !isList(args[0]) {
			return wrongType()
		}
		c.Tick(args[0].Len())
		return truth(slices.ContainsFunc(args[0].Elems(), func(v value.Value) bool { return v.IsTrue() == sought }) == sought)
	}
}

func both(kind value.Kind, args []value.Value) bool {
	return args[0].Kind() == kind && args[1].Kind() == kind
}

// filter returns the elements of the set a that are, or are not, in the set b.
func filter(c *Call, a, b value.Value, in bool) value.Value {
	var kept []value.Value
	for _, elem := range a.Elems() {
		if c.Element(b, elem).Defined() == in {
			kept = append(kept, elem)
		}
	}
	c.Tick(a.Len())
	c.Charge(cap(kept) * value.Overhead)
	return value.SortedSet(kept)
}

func difference(c *Call, args []value.Value) (value.Value, bool) {
	if !both(value.Set, args) {
		return wrongType()
	}
	return filter(c, args[0], args[1], false), true
}

func intersection(c *Call, args []value.Value) (value.Value, bool) {
	small, large := args[0], args[1]
	if large.Len() < small.Len() {
		small, large = large, small
	}
	if !both(value.Set, args) || hasOddNumber(small.Elems()) {
		return unusual()
	}
	return filter(c, small, large, true), true
}

func union(c *Call, args []value.Value) (value.Value, bool) {
	if !both(value.Set, args) {
		return wrongType()
	}
	c.Charge((args[0].Len() + args[1].Len()) * value.Overhead)
	return value.SortedSet(c.Distinct(slices.Concat(args[0].Elems(), args[1].Elems()))), true
}

func arrayConcat(c *Call, args []value.Value) (value.Value, bool) {
	if !both(value.Array, args) {
		return wrongType()
	}
	c.Charge((args[0].Len() + args[1].Len()) * value.Overhead)
	return value.NewArray(slices.Concat(args[0].Elems(), args[1].Elems())...), true
}

func arraySlice(_ *Call, args []value.Value) (value.Value, bool) {
	start, smallStart := args[1].SmallInt()
	stop, smallStop := args[2].SmallInt()
	if args[0].Kind() != value.Array || !smallStart || !smallStop {
		return unusual()
	}
	stop = min(max(stop, 0), int64(args[0].Len()))
	return value.NewArray(args[0].Elems()[min(max(start, 0), stop):stop]...), true
}

func objectGet(c *Call, args []value.Value) (value.Value, bool) {
	v, path := args[0], args[1:2]
	if v.Kind() != value.Object {
		return wrongType()
	}
	if args[1].Kind() == value.Array {
		path = args[1].Elems()
	}
	for _, key := range path {
		if v = c.Element(v, key); !v.Defined() {
			return args[2], true
		}
	}
	return v, true
}

func objectKeys(c *Call, args []value.Value) (value.Value, bool) {
	if args[0].Kind() != value.Object {
		return wrongType()
	}
	c.Charge(args[0].Len() * value.Overhead)
	keys := make([]value.Value, args[0].Len())
	for i, m := range args[0].Members() {
		keys[i] = m.Key
	}
	return value.SortedSet(keys), true
}

func objectUnion(c *Call, args []value.Value) (value.Value, bool) {
	switch {
	case !both(value.Object, args):
		return wrongType()
	case c.Equal(args[0], args[1]):
		return args[0], true
	}
	return overlay(c, args[0], args[1]), true
}

func overlay(c *Call, under, over value.Value) value.Value {
	if under.Kind() != value.Object || over.Kind() != value.Object {
		return over
	}
	a, b := under.Members(), over.Members()
	c.Charge(2 * (len(a) + len(b)) * value.Overhead)
	merged := make([]value.Member, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch order := c.Compare(a[0].Key, b[0].Key); {
		case order < 0:
			merged, a = append(merged, a[0]), a[1:]
		case order > 0:
			merged, b = append(merged, b[0]), b[1:]
		default:
			merged = append(merged, value.Member{Key: a[0].Key, Value: overlay(c, a[0].Value, b[0].Value)})
			a, b = a[1:], b[1:]
		}
	}
	return value.SortedObject(append(append(merged, a...), b...))
}

func objectRemove(c *Call, args []value.Value) (value.Value, bool) {
	if args[0].Kind() != value.Object || !isList(args[1]) {
		return unusual()
	}
	c.Charge(2 * args[0].Len() * value.Overhead)
	return value.SortedObject(slices.DeleteFunc(slices.Clone(args[0].Members()), func(m value.Member) bool {
		listed, _ := member(c, []value.Value{m.Key, args[1]})
		return listed.IsTrue()
	})), true
}

// walk returns all the pairs of path and value, which the plan then scans.
func walk(c *Call, args []value.Value) (value.Value, bool) {
	var pairs []value.Value
	var visit func(path []value.Value, v value.Value)
	visit = func(path []value.Value, v value.Value) {
		c.Charge((len(path) + 3) * value.Overhead)
		pairs = append(pairs, value.NewArray(value.NewArray(slices.Clone(path)...), v))
		for _, m := range v.Members() {
			visit(append(path, m.Key), m.Value)
		}
		for i, elem := range v.Elems() {
			key := elem
			if v.Kind() == value.Array {
				key = value.NewInt(int64(i))
			}
			visit(append(path, key), elem)
		}
	}
	visit(make([]value.Value, 0, 16), args[0])
	return value.NewArray(pairs...), true
}
