package builtin

import (
	"maps"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// native is Wicket's version of one of OPA's built-ins. It serves the usual
// arguments, and returns false to leave any others to OPA's.
type native func(c *Call, args []value.Value) (value.Value, bool)

// Library is the functions that one template can call.
type Library struct {
	capabilities *ast.Capabilities
	added        map[string]Function
	natives      map[string]native
	background   Background
}

// NewLibrary returns OPA's built-ins together with functions.
func NewLibrary(capabilities *ast.Capabilities, functions []Function) *Library {
	l := &Library{capabilities: capabilities, added: map[string]Function{}, natives: map[string]native{}}
	for _, f := range functions {
		l.added[f.Name] = f
	}
	for _, group := range []map[string]native{scalarNatives(), stringNatives(), collectionNatives(), regexNatives()} {
		maps.Copy(l.natives, group)
	}
	return l
}

// Impure reports whether a function can give two results for the same arguments.
func (l *Library) Impure(name string) bool {
	if f, ok := l.added[name]; ok {
		return f.Impure
	}
	// OPA does not mark these, but they read the clock or the network.
	unmarked := strings.HasPrefix(name, "crypto.x509.parse_and_verify") || name == ast.JSONMatchSchema.Name
	return unmarked || ast.BuiltinMap[name].Nondeterministic
}

// Func returns a function that the capabilities allow.
func (l *Library) Func(name string) Func {
	if f, ok := l.added[name]; ok {
		return f.Func()
	}
	opa, fast := newBridge(name, l.capabilities, &l.background), l.natives[name]
	switch {
	case opa.call == nil:
		return func(*Call, []value.Value) value.Value {
			Abort(ErrInterpret)
			return value.Value{}
		}
	case fast == nil:
		return opa.run
	}
	return func(c *Call, args []value.Value) value.Value {
		if result, ok := fast(c, args); ok {
			return result
		}
		return opa.run(c, args)
	}
}
