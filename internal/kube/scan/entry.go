package scan

import (
	"cmp"
	"slices"
	"unique"

	"github.com/google/uuid"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube/owners"
)

// entry is one object. It has only what the Pods of one controller cannot share.
type entry struct {
	name string
	uid  uuid.UUID
	*outcome
}

// outcome is the rest of an entry, which neighbours on a shelf share if their reviews have come to the same.
type outcome struct {
	kind       unique.Handle[typeName]
	controller controller
	marks      []unique.Handle[mark]
	rare       unique.Handle[rarities]
	// pass is the latest list that had begun when the object was seen.
	pass uint64

	// Only these two change, by Revise and under the ledger's lock.
	basis    engine.Basis
	outdated bool
}

type typeName struct{ apiVersion, kind string }

// controller is zero for an object that has none.
type controller struct {
	kind unique.Handle[typeName]
	name string
	uid  uuid.UUID
}

// rarities are empty for nearly every object.
type rarities struct {
	// failure is why the latest review reached no decision. The marks are then from an earlier one.
	failure string
	// These are the UIDs that packUID could not pack.
	uid, controllerUID string
}

// newEntry returns an entry whose names are still the object's own strings.
func newEntry(m owners.Member, basis engine.Basis, failure error) entry {
	e := entry{name: m.Object.Name, outcome: &outcome{kind: typeOf(m.Object), basis: basis}}
	var rare rarities
	if e.uid, rare.uid = packUID(m.Object.UID); m.Controller != (owners.Object{}) {
		e.controller = controller{kind: typeOf(m.Controller), name: m.Controller.Name}
		e.controller.uid, rare.controllerUID = packUID(m.Controller.UID)
	}
	if failure != nil {
		rare.failure = failure.Error()
	}
	e.rare = unique.Make(rare)
	return e
}

// packUID gives back a UID that is not spelled as the API server spells its own.
func packUID(text string) (packed uuid.UUID, odd string) {
	if packed, _ = uuid.Parse(text); packed == uuid.Nil || packed.String() != text {
		return uuid.Nil, text
	}
	return packed, ""
}

func unpackUID(packed uuid.UUID, odd string) string {
	if packed == uuid.Nil {
		return odd
	}
	return packed.String()
}

func typeOf(o owners.Object) unique.Handle[typeName] {
	return unique.Make(typeName{o.APIVersion, o.Kind})
}

func (o *outcome) failure() string { return o.rare.Value().failure }

// matters reports whether an entry's coming or going can change a finding. A clean owner's can.
func (o *outcome) matters() bool {
	return len(o.marks) > 0 || o.failure() != "" || o.kind.Value().kind != "Pod"
}

// same leaves out when the reviews were made, and what they rest on.
func (o *outcome) same(other *outcome) bool {
	return slices.Equal(o.marks, other.marks) && o.controller == other.controller && o.kind == other.kind && o.rare == other.rare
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
	rare := e.rare.Value()
	m.Object = object(e.kind.Value(), e.name, unpackUID(e.uid, rare.uid))
	if c := e.controller; c != (controller{}) {
		m.Controller = object(c.kind.Value(), c.name, unpackUID(c.uid, rare.controllerUID))
	}
	return m
}
