package plan

import "github.com/open-policy-agent/opa/v1/ast"

// checkHeads refuses rules such as p[1] contains x and p[true].q := x. When such a rule
// has no solution the interpreter still gives p an empty member, and OPA's plan does not.
func checkHeads(modules []*ast.Module) {
	for _, module := range modules {
		for _, rule := range module.Rules {
			// The last key of a single value is never given an empty member.
			keys := rule.Head.Ref()[1:]
			if len(keys) > 0 && rule.Head.RuleKind() == ast.SingleValue {
				keys = keys[:len(keys)-1]
			}
			if fixedAndNoString(keys) {
				unsupported("a rule under a key that is not a string")
			}
		}
	}
}

// fixedAndNoString reports whether the first key that is not a string is a scalar.
func fixedAndNoString(keys ast.Ref) bool {
	for _, key := range keys {
		if _, ok := key.Value.(ast.String); !ok {
			return ast.IsScalar(key.Value)
		}
	}
	return false
}
