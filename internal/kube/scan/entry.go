package scan

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"github.com/google/uuid"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube/owners"
)

// entry is one object. It has only what the Pods of one controller cannot share.
type entry struct {
	name string
	// uid is zero if the outcome has it.
	uid uuid.UUID
	// pass is the latest list that had begun when the object was seen.
	pass uint64
	*outcome
}

// outcome is the rest of an entry, which neighbours on a shelf share if their reviews have come to the same.
type outcome struct {
	kind       unique.Handle[typeName]
	controller controller
	// oddUID is a UID that is not spelled as the API server spells its own.
	oddUID string
	marks  []unique.Handle[mark]
	// failure is why the latest review reached no decision. The marks are then from an earlier one.
	failure string

	// Only these two change, by Revise and under the ledger's lock.
	basis    engine.Basis
	outdated bool
}

type typeName struct{ apiVersion, kind string }

// controller is zero for an object that has none.
type controller struct {
	kind      unique.Handle[typeName]
	name, uid string
}

// newEntry returns an entry whose strings are still those of the object.
func newEntry(m owners.Member, basis engine.Basis) entry {
	e := entry{name: m.Object.Name, outcome: &outcome{kind: typeOf(m.Object), basis: basis}}
	if e.uid, _ = uuid.Parse(m.Object.UID); e.uid == uuid.Nil || e.uid.String() != m.Object.UID {
		e.uid, e.oddUID = uuid.Nil, m.Object.UID
	}
	if m.Controller != (owners.Object{}) {
		e.controller = controller{typeOf(m.Controller), m.Controller.Name, m.Controller.UID}
	}
	return e
}

func typeOf(o owners.Object) unique.Handle[typeName] {
	return unique.Make(typeName{o.APIVersion, o.Kind})
}

// detach copies the strings, so that the outcome does not keep its object alive.
func (o *outcome) detach() {
	for _, text := range []*string{&o.controller.name, &o.controller.uid, &o.oddUID, &o.failure} {
		*text = strings.Clone(*text)
	}
}

// matters reports whether an entry's coming or going can change a finding. A clean owner's can.
func (o *outcome) matters() bool {
	return len(o.marks) > 0 || o.failure != "" || o.kind.Value().kind != "Pod"
}

// same leaves out what the reviews rest on.
func (o *outcome) same(other *outcome) bool {
	return slices.Equal(o.marks, other.marks) && o.controller == other.controller && o.kind == other.kind && o.oddUID == other.oddUID && o.failure == other.failure
}

// compareEntries orders those of one namespace by kind and name.
func compareEntries(a, b *entry) int {
	if a.kind != b.kind {
		x, y := a.kind.Value(), b.kind.Value()
		return cmp.Or(cmp.Compare(x.kind, y.kind), cmp.Compare(x.apiVersion, y.apiVersion))
	}
	return cmp.Compare(a.name, b.name)
}

func (e *entry) member(namespace string) (m owners.Member) {
	object := func(kind typeName, name, uid string) owners.Object {
		return owners.Object{Ref: engine.Ref{APIVersion: kind.apiVersion, Kind: kind.kind, Namespace: namespace, Name: name}, UID: uid}
	}
	if m.Object = object(e.kind.Value(), e.name, e.oddUID); e.uid != uuid.Nil {
		m.Object.UID = e.uid.String()
	}
	if c := e.controller; c != (controller{}) {
		m.Controller = object(c.kind.Value(), c.name, c.uid)
	}
	return m
}
