package scan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube/owners"
)

// Ledger holds the latest findings of every object. It takes about 70 bytes for an object, 140 for
// each run of objects with the same results, and 8 for a finding, whose text is shared by all that have it.
type Ledger struct {
	mu sync.Mutex
	// kinds has the shelves by namespace. None is empty.
	kinds        map[schema.GroupKind]map[string]*shelf
	pass, serial uint64
	changed      signal
	revision
}

// objectKey names an object of a known kind.
type objectKey struct{ namespace, name string }

func objectKeyOf(ref engine.Ref) objectKey { return objectKey{ref.Namespace, ref.Name} }

func newLedger() *Ledger {
	return &Ledger{kinds: map[schema.GroupKind]map[string]*shelf{}, changed: newSignal(), revision: revision{outdated: map[*shelf]bool{}}}
}

// Changed signals after findings may have changed. Signals that are not taken merge.
func (l *Ledger) Changed() <-chan struct{} { return l.changed }

// Restore enters findings that an earlier audit published. They stand until their kind is scanned.
func (l *Ledger) Restore(object owners.Object, findings []engine.Finding) {
	l.put(owners.Member{Object: object}, &engine.Result{Findings: findings}, engine.Basis{}, nil)
}

func (l *Ledger) put(m owners.Member, result *engine.Result, basis engine.Basis, failure error) {
	e := newEntry(m, basis, failure)
	if failure == nil {
		e.marks = marksOf(result, e.name)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.shelfFor(m.Object.Ref)
	at, old := s.find(e.name)
	if old != nil && failure != nil {
		e.marks = old.marks
	} else if old != nil {
		e.marks = append(e.marks, undecided(old.marks, e.marks)...)
	}
	e.pass = l.pass
	if shared := s.shared(at, e.outcome); shared != nil {
		e.outcome = shared
	} else if e.controller.name = strings.Clone(e.controller.name); basis != (engine.Basis{}) {
		l.unrevised = append(l.unrevised, shelved{s, e.outcome})
	}
	if old == nil {
		e.name = strings.Clone(e.name)
		s.insert(at, e)
		l.touch(s, e.matters())
		return
	}
	if e.name = old.name; e.uid != old.uid || !e.same(old.outcome) {
		l.touch(s, true)
	}
	s.replace(at, e)
}

// shelfFor begins the shelf if there is none. It needs l.mu.
func (l *Ledger) shelfFor(ref engine.Ref) *shelf {
	kind := groupKind(ref)
	s := l.kinds[kind][ref.Namespace]
	if s == nil {
		s = &shelf{kind: schema.GroupKind{Group: strings.Clone(kind.Group), Kind: strings.Clone(kind.Kind)}, namespace: strings.Clone(ref.Namespace)}
		if l.kinds[kind] == nil {
			l.kinds[s.kind] = map[string]*shelf{}
		}
		l.kinds[kind][s.namespace] = s
	}
	return s
}

// touch follows a change to a shelf. It needs l.mu.
func (l *Ledger) touch(s *shelf, matters bool) {
	l.serial++
	if s.serial = l.serial; len(s.rows) == 0 {
		delete(l.kinds[s.kind], s.namespace)
	}
	if matters {
		l.changed.send()
	}
}

func groupKind(ref engine.Ref) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

func (l *Ledger) remove(ref engine.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.kinds[groupKind(ref)][ref.Namespace]
	if s == nil {
		return
	}
	if at, e := s.find(ref.Name); e != nil {
		matters := e.matters()
		s.remove(at)
		l.touch(s, matters)
	}
}

// begin starts a list, and returns the pass to give to sweep when the list is complete.
func (l *Ledger) begin() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pass++
	return l.pass
}

// sweep removes the objects that a complete list of a kind did not hold: of only, or if that is nil, of a namespace. An empty one means all.
func (l *Ledger) sweep(kind schema.GroupKind, namespace string, only selection, pass uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	gone := func(e entry) bool { return e.pass < pass }
	if only == nil {
		for _, s := range l.kinds[kind] {
			if (namespace == "" || s.namespace == namespace) && s.removeAll(gone) {
				l.touch(s, true)
			}
		}
	}
	for key := range only {
		if s := l.kinds[kind][key.namespace]; s != nil {
			if at, e := s.find(key.name); e != nil && gone(*e) {
				s.remove(at)
				l.touch(s, true)
			}
		}
	}
}

func (l *Ledger) dropKinds(drop func(schema.GroupKind) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.kinds, func(kind schema.GroupKind, _ map[string]*shelf) bool { return drop(kind) })
}

// byNamespace returns the shelves as they are now, in the order of their namespaces.
func (l *Ledger) byNamespace() (shelves []shelf) {
	l.mu.Lock()
	for _, ofKind := range l.kinds {
		for _, s := range ofKind {
			shelves = append(shelves, s.frozen())
		}
	}
	l.mu.Unlock()
	slices.SortFunc(shelves, func(a, b shelf) int { return cmp.Compare(a.namespace, b.namespace) })
	return shelves
}
