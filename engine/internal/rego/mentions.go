package rego

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Reads reports whether the source names a field of input.review.
func (t *Template) Reads(reviewField string) bool { return t.mentions.key(reviewField) }

// Calls reports whether the source calls a function.
func (t *Template) Calls(function string) bool { return slices.Contains(t.mentions.calls, function) }

// mentions are the names in a template's source, sorted. A review is often handed to a
// function before it is read, so a key counts wherever it stands.
type mentions struct{ keys, calls []string }

func (m mentions) key(name string) bool {
	_, found := slices.BinarySearch(m.keys, name)
	return found
}

func findMentions(modules []*ast.Module) mentions {
	keys, calls := map[string]bool{}, map[string]bool{}
	visitor := ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.String:
			keys[string(node)] = true
		case ast.Call:
			calls[node[0].String()] = true
		case *ast.Expr:
			if node.IsCall() {
				calls[node.Operator().String()] = true
			}
		}
		return false
	})
	for _, module := range modules {
		visitor.Walk(module)
	}
	return mentions{sortedCopies(keys), sortedCopies(calls)}
}

// sortedCopies returns strings that do not keep the parser's buffers alive.
func sortedCopies(set map[string]bool) []string {
	names := make([]string, 0, len(set))
	for name := range set {
		names = append(names, strings.Clone(name))
	}
	slices.Sort(names)
	return names
}
