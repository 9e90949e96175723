package builtin

import (
	"maps"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Native is Wicket's version of one of OPA's built-ins. It serves the usual
// arguments, and returns false to leave any others to OPA's.
type Native func(c *Call, args []value.Value) (value.Value, bool)

// Library is the functions that one template can call. What Func returns does not keep it alive.
type Library struct {
	capabilities *ast.Capabilities
	added        map[string]Function
	natives      map[string]Native
	background   *Background
}

// NewLibrary returns OPA's built-ins together with functions.
func NewLibrary(capabilities *ast.Capabilities, functions []Function) *Library {
	l := &Library{capabilities: capabilities, background: &Background{}, added: map[string]Function{}, natives: map[string]Native{}}
	for _, f := range functions {
		l.added[f.Name] = f
	}
	for _, group := range []map[string]Native{scalarNatives(), stringNatives(), collectionNatives(), regexNatives()} {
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

// Func returns a function that the capabilities allow: general serves the arguments that fast leaves.
func (l *Library) Func(name string) (fast Native, general Func) {
	none := func(*Call, []value.Value) (value.Value, bool) { return unusual() }
	if f, ok := l.added[name]; ok {
		return none, f.Func()
	}
	opa := newBridge(name, l.capabilities, l.background)
	if opa.call == nil {
		return none, func(*Call, []value.Value) value.Value {
			Abort(ErrInterpret)
			return value.Value{}
		}
	}
	if fast = l.natives[name]; fast == nil {
		fast = none
	}
	return fast, opa.run
}
