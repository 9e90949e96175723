package engine

import (
	"github.com/wicket-policy/wicket/engine/internal/workload/defaults"
	"github.com/wicket-policy/wicket/internal/policykind"
	"github.com/wicket-policy/wicket/internal/private"
)

// The methods of these types are for Wicket's own server and command line, and are promised to no one.
type (
	privateEngine   struct{ *Engine }
	privatePolicies struct{ *Policies }
)

// Private is for Wicket's own use. It is no part of the API, and may change or go in any release.
func (e *Engine) Private(private.Key) privateEngine { return privateEngine{e} } //nolint:revive // The type must not be promised.

// Private is for Wicket's own use. It is no part of the API, and may change or go in any release.
func (p *Policies) Private(private.Key) privatePolicies { return privatePolicies{p} } //nolint:revive // The type must not be promised.

// SetGeneratesVAPs says whether the caller enforces constraints at vap.k8s.io, so that one scoped to it alone gets no warning.
func (e privateEngine) SetGeneratesVAPs(generates bool) { e.generatesVAPs.Store(generates) }

// AsCreated returns a new object with what the API server adds before validating admission: the work of its
// own plugins, such as a LimitRange's defaults, as far as the inventory tells, and stand-ins for a UID and a generated name.
func (e privateEngine) AsCreated(object *Object) *Object {
	admitted := defaults.Admitted(object.value, object.Ref().Namespace, e.inventory.Load().optional.merged)
	return &Object{defaults.Created(admitted, e.options.Now())}
}

// Connection returns the Connection of a name, or nil. The engine only validates it: exporting is up to the caller.
func (p privatePolicies) Connection(name string) *Object {
	return p.loaded[policyKey{id: policykind.Connection, kind: "Connection", name: name}].object
}

// SetCrowded gives reviews a function, which they call concurrently, that reports whether the caller is running out of room
// for requests. While it is, none waits for a slow template that cannot deny it.
func (e privateEngine) SetCrowded(crowded func() bool) { e.shared.crowded.Store(&crowded) }
