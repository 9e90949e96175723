package engine

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/policykind"
)

// Enforces reports whether the mode lets anything deny a request, whatever the policies.
// It takes the requests that MayDeny does.
func (e privateEngine) Enforces(request *Request, options ReviewOptions) bool {
	return e.newReview(options).enforces(request)
}

// enforces goes by the namespace of the request alone, wherever the objects that it implies are to go.
func (r *review) enforces(request *Request) bool {
	if r.settings.WarnOnly || !r.settings.OptIn {
		return !r.settings.WarnOnly
	}
	if request == nil {
		return true
	}
	read := request.subject() != nil
	if read && (request.Kind.Kind == "" || request.Namespace == "") {
		request = request.completed()
	}
	switch {
	case request.Kind.Kind == "":
		return true
	case request.Kind.GroupKind() == (schema.GroupKind{Kind: "Namespace"}):
		// No constraint keeps the label from being set or removed.
		return !read || optedIn(request.subject().value) && (!request.updates() || optedIn(request.OldObject.value))
	case request.Namespace == "":
		return false
	case r.options.Namespace != nil:
		return optedIn(r.options.Namespace.value)
	}
	return optedIn(r.storedNamespace(request.Namespace))
}

func optedIn(namespace value.Value) bool {
	return namespace.At("metadata", "labels", policykind.ModeLabel).Str() == policykind.ModeDeny
}

// noteUnknownMode tells whoever checks files of each denial that is lowered only for want of a Namespace.
func (r *review) noteUnknownMode(request *Request) {
	if !r.warnOnly || r.settings.WarnOnly || r.options.Point != Check || request.Namespace == "" || r.namespace.Defined() {
		return
	}
	for i := range r.result.Findings {
		if f := &r.result.Findings[i]; f.Action == Deny {
			r.skip(f.Constraint, fmt.Sprintf("whether it denies depends on the label %s of the Namespace %q, which was not given", policykind.ModeLabel, request.Namespace))
		}
	}
}
