package plan

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// checkHeads refuses rules such as p[1] contains x and p[true].q := x. When such a rule
// has no solution the interpreter still gives p an empty member, and OPA's plan does not.
func checkHeads(modules []*ast.Module) {
	for _, module := range modules {
		for _, rule := range module.Rules {
			ref := rule.Head.Ref()
			fixed := ref.GroundPrefix()
			if len(fixed) == len(ref) && rule.Head.RuleKind() == ast.SingleValue {
				fixed = fixed[:len(fixed)-1]
			}
			if len(fixed) > 1 && slices.ContainsFunc(fixed[1:], notString) {
				unsupported("a rule under a key that is not a string")
			}
		}
	}
}

func notString(t *ast.Term) bool {
	_, ok := t.Value.(ast.String)
	return !ok
}
