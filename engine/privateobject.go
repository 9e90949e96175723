package engine

import (
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/private"
)

// The methods of privateObject are for Wicket's own server and command line, and are promised to no one.
type privateObject struct{ *Object }

// Private is for Wicket's own use. It is no part of the API, and may change or go in any release.
func (o *Object) Private(private.Key) privateObject { return privateObject{o} } //nolint:revive // The type must not be promised.

// Controller returns the owner that controls the object, if any. It is much cheaper than Metadata.
func (o privateObject) Controller() (owner Ref, uid string, ok bool) {
	for _, ref := range o.value.At("metadata", "ownerReferences").Elems() {
		if ref.Field("controller").IsTrue() {
			owner = Ref{APIVersion: ref.Field("apiVersion").Str(), Kind: ref.Field("kind").Str(), Namespace: o.Ref().Namespace, Name: ref.Field("name").Str()}
			return owner, ref.Field("uid").Str(), true
		}
	}
	return Ref{}, "", false
}

// NewCompactor returns a function that copies an object for the inventory, into a fraction of the
// memory: its copies share their equal parts. It is safe for concurrent use.
func (privatePolicies) NewCompactor() func(*Object) *Object {
	var pool value.Pool
	return func(o *Object) *Object { return &Object{pool.Copy(o.value)} }
}
