package value

import (
	"slices"
	"strings"
	"unsafe"
)

// linearLimit is the size up to which scanning an object beats a binary search:
// most keys are told apart by their length, without touching their bytes.
const linearLimit = 24

// NewObject returns an object that owns members. Of equal keys the last wins.
func NewObject(members ...Member) Value {
	for i := 1; i < len(members); i++ {
		if compareKeys(members[i-1].Key, members[i].Key) >= 0 {
			return packMembers(sortMembers(members))
		}
	}
	return packMembers(members)
}

// compareKeys is Compare, which for most keys needs only their first bytes.
func compareKeys(a, b Value) int {
	if a.Kind() != String || b.Kind() != String {
		return Compare(a, b)
	}
	if a.payload() > 0 && b.payload() > 0 && *(*byte)(a.data) != *(*byte)(b.data) {
		return int(*(*byte)(a.data)) - int(*(*byte)(b.data))
	}
	return strings.Compare(a.text(), b.text())
}

func sortMembers(members []Member) []Member {
	repeats := len(members) > linearLimit
	if repeats {
		slices.SortStableFunc(members, func(a, b Member) int { return compareKeys(a.Key, b.Key) })
	} else {
		// The API server writes fields in the order of their Go types, so nearly every object of a request comes here.
		for next, m := range members {
			i := next
			for ; i > 0; i-- {
				if order := compareKeys(members[i-1].Key, m.Key); order <= 0 {
					repeats = repeats || order == 0
					break
				}
				members[i] = members[i-1]
			}
			if i != next {
				members[i] = m
			}
		}
	}
	if !repeats {
		return members
	}
	kept := members[:0]
	for i, m := range members {
		if i+1 == len(members) || !Equal(m.Key, members[i+1].Key) {
			kept = append(kept, m)
		}
	}
	return kept
}

// Pair returns a member with a string key.
func Pair(key string, v Value) Member { return Member{NewString(key), v} }

// NewSet returns a set that owns elems. Of equal elements the first stays.
func NewSet(elems ...Value) Value {
	slices.SortStableFunc(elems, Compare)
	return packElems(Set, slices.CompactFunc(elems, Equal))
}

// Field returns the member of an object with a string key.
//
// A review spends more time here than anywhere else. So the loop checks no bounds, and compares
// the keys of the right length eight bytes at a time, without a call.
func (v Value) Field(name string) Value {
	key, count := NewString(name), int(v.payload())
	if v.Kind() != Object {
		return Value{}
	}
	if count > linearLimit {
		return lookup(v.Members(), key)
	}
search:
	for i := range count {
		m := (*Member)(unsafe.Add(v.data, i*int(unsafe.Sizeof(Member{}))))
		if m.Key.word != key.word {
			continue
		}
		a, b, n := m.Key.data, key.data, len(name)
		switch {
		case n >= 8:
			for at := 0; at < n-8; at += 8 {
				if *(*[8]byte)(unsafe.Add(a, at)) != *(*[8]byte)(unsafe.Add(b, at)) {
					continue search
				}
			}
			if *(*[8]byte)(unsafe.Add(a, n-8)) == *(*[8]byte)(unsafe.Add(b, n-8)) {
				return m.Value
			}
		case n >= 4:
			if *(*[4]byte)(a) == *(*[4]byte)(b) && *(*[4]byte)(unsafe.Add(a, n-4)) == *(*[4]byte)(unsafe.Add(b, n-4)) {
				return m.Value
			}
		default:
			for at := range n {
				if *(*byte)(unsafe.Add(a, at)) != name[at] {
					continue search
				}
			}
			return m.Value
		}
	}
	return Value{}
}

// At follows string keys through nested objects.
func (v Value) At(names ...string) Value {
	for _, name := range names {
		v = v.Field(name)
	}
	return v
}

// Index returns an element of an array.
func (v Value) Index(i int) Value {
	if v.Kind() != Array || i < 0 || i >= v.Len() {
		return Value{}
	}
	return v.Elems()[i]
}

// Get returns the member of an object with a key of any kind.
func (v Value) Get(key Value) Value {
	if key.Kind() == String {
		return v.Field(key.text())
	}
	return lookup(v.Members(), key)
}

// Has reports whether a set holds elem.
func (v Value) Has(elem Value) bool {
	if v.Kind() != Set {
		return false
	}
	_, found := slices.BinarySearchFunc(v.Elems(), elem, Compare)
	return found
}

func search(members []Member, key Value) (int, bool) {
	return slices.BinarySearchFunc(members, key, func(m Member, key Value) int { return compareKeys(m.Key, key) })
}

func lookup(members []Member, key Value) Value {
	if i, found := search(members, key); found {
		return members[i].Value
	}
	return Value{}
}

// With returns a copy of the object v in which name holds field. An undefined
// field removes the member. Anything but an object counts as an empty one.
func (v Value) With(name string, field Value) Value {
	members := v.Members()
	i, found := search(members, NewString(name))
	rest := members[i:]
	if found {
		rest = rest[1:]
	}
	out := append(make([]Member, 0, i+1+len(rest)), members[:i]...)
	if field.Defined() {
		out = append(out, Pair(name, field))
	}
	return packMembers(append(out, rest...))
}

// WithAt is With for a nested member. It creates the objects on the way.
func (v Value) WithAt(names []string, field Value) Value {
	if len(names) == 0 {
		return field
	}
	return v.With(names[0], v.Field(names[0]).WithAt(names[1:], field))
}

// SortedSet returns a set that owns elems, which must be distinct and ascending.
func SortedSet(elems []Value) Value { return packElems(Set, elems) }

// SortedObject returns an object that owns members, whose keys must be distinct
// and ascending.
func SortedObject(members []Member) Value { return packMembers(members) }

// Overhead is the size of a Value itself, in bytes.
const Overhead = 16

// Size returns the bytes that v would take if it shared nothing. It stops
// counting once it has passed limit.
func (v Value) Size(limit int) int {
	size := Overhead + len(v.Str())
	for _, elem := range v.Elems() {
		if size += elem.Size(limit - size); size > limit {
			return size
		}
	}
	for _, m := range v.Members() {
		if size += m.Key.Size(limit-size) + m.Value.Size(limit-size); size > limit {
			return size
		}
	}
	return size
}
