// Package value holds the one representation of data that every stage of a
// review shares: matching, expansion, Rego and CEL all read the same tree.
//
// A Value is two words and never changes once built, so it is copied freely and
// read from many goroutines. Scalars need no allocation. Objects and sets are
// sorted slices, in the order in which OPA iterates them.
package value

import "unsafe"

// Kind is the type of a Value. Kinds ascend in OPA's sort order.
type Kind uint8

// The kinds. The zero Value is Undefined.
const (
	Undefined Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
	Set
)

// String returns the kind's name in Rego.
func (k Kind) String() string {
	return [...]string{"undefined", "null", "boolean", "number", "string", "array", "object", "set"}[k]
}

const kindBits = 8

// Value is a JSON value, a Rego set, or undefined.
//
// Accessors are total: asked for the wrong kind they return a zero result, so
// v.Field("spec").Field("containers").Elems() needs no checks on the way.
type Value struct {
	_ [0]func() // == would compare addresses; use Equal.
	// data points at the bytes, elements or members.
	data unsafe.Pointer
	// word holds the kind in its low byte. Above it is the length of data or,
	// for a boolean or a small integer, the value itself.
	word int64
}

// Member is one entry of an object.
type Member struct{ Key, Value Value }

func pack(k Kind, data unsafe.Pointer, n int64) Value {
	return Value{data: data, word: n<<kindBits | int64(k)}
}

func (v Value) payload() int64 { return v.word >> kindBits }

func (v Value) text() string { return unsafe.String((*byte)(v.data), v.payload()) }

// NewNull returns null.
func NewNull() Value { return pack(Null, nil, 0) }

// NewBool returns a boolean.
func NewBool(b bool) Value {
	if b {
		return pack(Bool, nil, 1)
	}
	return pack(Bool, nil, 0)
}

// NewString returns a string.
func NewString(s string) Value { return packText(String, s) }

func packText(k Kind, s string) Value {
	return pack(k, unsafe.Pointer(unsafe.StringData(s)), int64(len(s)))
}

// NewArray returns an array that owns elems.
func NewArray(elems ...Value) Value { return packElems(Array, elems) }

func packElems(k Kind, elems []Value) Value {
	return pack(k, unsafe.Pointer(unsafe.SliceData(elems)), int64(len(elems)))
}

func packMembers(members []Member) Value {
	return pack(Object, unsafe.Pointer(unsafe.SliceData(members)), int64(len(members)))
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return Kind(v.word) }

// Defined reports whether v holds anything, null included.
func (v Value) Defined() bool { return v.word != 0 }

// IsTrue reports whether v is the boolean true.
func (v Value) IsTrue() bool { return v.word == NewBool(true).word }

// IsFalse reports whether v is the boolean false.
func (v Value) IsFalse() bool { return v.word == NewBool(false).word }

// IsString reports whether v is the string s.
func (v Value) IsString(s string) bool {
	// Most strings of the same length differ in their first byte, which takes no call to compare.
	return v.word == int64(len(s))<<kindBits|int64(String) && (s == "" || (*(*byte)(v.data) == s[0] && v.text() == s))
}

// Str returns the content of a string.
func (v Value) Str() string {
	if v.Kind() != String {
		return ""
	}
	return v.text()
}

// Len returns the bytes in a string or the entries in a collection.
func (v Value) Len() int {
	if v.Kind() < String {
		return 0
	}
	return int(v.payload())
}

// Elems returns the elements of an array or set. The caller must not change them.
func (v Value) Elems() []Value {
	if k := v.Kind(); k != Array && k != Set {
		return nil
	}
	return unsafe.Slice((*Value)(v.data), v.payload())
}

// Members returns the entries of an object, sorted by key. The caller must not
// change them.
func (v Value) Members() []Member {
	if v.Kind() != Object {
		return nil
	}
	return unsafe.Slice((*Member)(v.data), v.payload())
}

// Identity tells one stored value from another without reading its content.
// Equal identities mean equal values; an Identity keeps its value alive.
type Identity struct {
	data unsafe.Pointer
	word int64
}

// Identity returns a key for results that are derived from v.
func (v Value) Identity() Identity { return Identity{v.data, v.word} }
