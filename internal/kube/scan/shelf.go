package scan

import (
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// shelf has the entries of one kind in one namespace, in the order of their names. That is the order
// of a list, which so only appends, and it puts the Pods of a controller side by side.
type shelf struct {
	kind      schema.GroupKind
	namespace string
	entries   []entry
	// viewed says that a View has the entries, which must then be copied before they change.
	viewed bool
	// serial is the highest in the ledger when an object comes or goes, and whenever its results change.
	serial uint64
}

func (s *shelf) find(name string) (i int, found bool) {
	return slices.BinarySearchFunc(s.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

// edit makes the entries the shelf's own, with room for some more. They grow by less than append would take.
func (s *shelf) edit(more int) {
	if n := len(s.entries); s.viewed || n+more > cap(s.entries) {
		s.entries, s.viewed = append(make([]entry, 0, n+more*(1+n/8)), s.entries...), false
	}
}

// shared returns an outcome beside or at a position that can stand for o, or nil.
func (s *shelf) shared(i int, o *outcome) *outcome {
	for _, e := range s.entries[max(i-1, 0):min(i+2, len(s.entries))] {
		if e.pass == o.pass && e.basis == o.basis && !e.outdated && e.same(o) {
			return e.outcome
		}
	}
	return nil
}

// outcomesOf yields those of some entries. One that they share mostly comes once.
func outcomesOf(entries []entry) iter.Seq[*outcome] {
	return func(yield func(*outcome) bool) {
		for i := range entries {
			if o := entries[i].outcome; (i == 0 || o != entries[i-1].outcome) && !yield(o) {
				return
			}
		}
	}
}
