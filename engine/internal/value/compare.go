package value

import (
	"cmp"
	"slices"
	"strings"
)

// Compare orders two values as OPA does.
func Compare(a, b Value) int {
	if a.Kind() != b.Kind() {
		return cmp.Compare(a.Kind(), b.Kind())
	}
	switch a.Kind() {
	case String:
		return strings.Compare(a.text(), b.text())
	case Number:
		return compareNumbers(a, b)
	case Array, Set:
		return slices.CompareFunc(a.Elems(), b.Elems(), Compare)
	case Object:
		return slices.CompareFunc(a.Members(), b.Members(), compareMembers)
	default:
		return cmp.Compare(a.word, b.word)
	}
}

func compareMembers(a, b Member) int {
	if c := Compare(a.Key, b.Key); c != 0 {
		return c
	}
	return Compare(a.Value, b.Value)
}

// Equal reports whether Compare would return zero.
func Equal(a, b Value) bool {
	if a.word != b.word {
		// Only numbers have more than one spelling.
		return a.Kind() == Number && b.Kind() == Number && compareNumbers(a, b) == 0
	}
	if a.data == b.data {
		return true
	}
	switch a.Kind() {
	case String:
		return a.text() == b.text()
	case Array, Set:
		return slices.EqualFunc(a.Elems(), b.Elems(), Equal)
	case Object:
		return slices.EqualFunc(a.Members(), b.Members(), func(x, y Member) bool {
			return Equal(x.Key, y.Key) && Equal(x.Value, y.Value)
		})
	default:
		return Compare(a, b) == 0
	}
}
