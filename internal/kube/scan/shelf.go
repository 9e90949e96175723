package scan

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// maxRow bounds the entries that one change moves or copies.
const maxRow = 512

// shelf has the entries of one kind in one namespace, in the order of their names. That is the order
// of a list, which so only appends, and it puts the Pods of a controller side by side.
type shelf struct {
	kind      schema.GroupKind
	namespace string
	// rows has the entries in pieces, of which none is empty.
	rows []row
	// serial is the highest in the ledger when an object comes or goes, and whenever its results change.
	serial uint64
}

type row struct {
	entries []entry
	// viewed says that a View has the entries, which must then be copied before they change.
	viewed bool
}

// edit makes the entries the row's own, with room for some more. They grow by less than append would take.
func (r *row) edit(more int) {
	if n := len(r.entries); r.viewed || n+more > cap(r.entries) {
		r.entries, r.viewed = append(make([]entry, 0, n+more*(1+n/8)), r.entries...), false
	}
}

// position is that of an entry, or where it would go. It holds until the shelf changes.
type position struct{ row, i int }

// find returns nil for an entry that is not there.
func (s *shelf) find(name string) (at position, found *entry) {
	if len(s.rows) == 0 {
		return at, nil
	}
	at.row = sort.Search(len(s.rows)-1, func(i int) bool { return s.rows[i+1].entries[0].name > name })
	entries, ok := s.rows[at.row].entries, false
	if at.i, ok = slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); ok {
		found = &entries[at.i]
	}
	return at, found
}

func (s *shelf) insert(at position, e entry) {
	if len(s.rows) == 0 {
		s.rows = make([]row, 1)
	}
	r := &s.rows[at.row]
	r.edit(1)
	if r.entries = slices.Insert(r.entries, at.i, e); len(r.entries) > maxRow {
		first, second := slices.Clone(r.entries[:maxRow/2]), slices.Clone(r.entries[maxRow/2:])
		s.rows = slices.Replace(s.rows, at.row, at.row+1, row{entries: first}, row{entries: second})
	}
}

func (s *shelf) replace(at position, e entry) {
	r := &s.rows[at.row]
	r.edit(0)
	r.entries[at.i] = e
}

func (s *shelf) remove(at position) {
	r := &s.rows[at.row]
	r.edit(0)
	if r.entries = slices.Delete(r.entries, at.i, at.i+1); len(r.entries) == 0 {
		s.rows = slices.Delete(s.rows, at.row, at.row+1)
	}
}

// removeAll reports whether it has removed any.
func (s *shelf) removeAll(gone func(entry) bool) (removed bool) {
	for i := range s.rows {
		if r := &s.rows[i]; slices.ContainsFunc(r.entries, gone) {
			r.edit(0)
			r.entries, removed = slices.DeleteFunc(r.entries, gone), true
		}
	}
	s.rows = slices.DeleteFunc(s.rows, func(r row) bool { return len(r.entries) == 0 })
	return removed
}

// frozen returns a copy that later changes leave as it is.
func (s *shelf) frozen() shelf {
	for i := range s.rows {
		s.rows[i].viewed = true
	}
	frozen := *s
	frozen.rows = slices.Clone(s.rows)
	return frozen
}

// shared returns an outcome beside or at a position that can stand for o, or nil.
func (s *shelf) shared(at position, o *outcome) *outcome {
	if len(s.rows) == 0 {
		return nil
	}
	entries := s.rows[at.row].entries
	for _, e := range entries[max(at.i-1, 0):min(at.i+2, len(entries))] {
		if e.pass == o.pass && e.basis == o.basis && !e.outdated && e.same(o) {
			return e.outcome
		}
	}
	return nil
}

func (s *shelf) len() (n int) {
	for _, r := range s.rows {
		n += len(r.entries)
	}
	return n
}

func (s *shelf) entries() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, r := range s.rows {
			for i := range r.entries {
				if !yield(&r.entries[i]) {
					return
				}
			}
		}
	}
}

// outcomes yields those of the entries. One that they share mostly comes once.
func (s *shelf) outcomes() iter.Seq[*outcome] {
	return func(yield func(*outcome) bool) {
		var last *outcome
		for e := range s.entries() {
			if e.outcome != last && !yield(e.outcome) {
				return
			}
			last = e.outcome
		}
	}
}
