package builtin

import (
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Func is a function as compiled code calls it. It must not keep args.
type Func func(c *Call, args []value.Value) value.Value

// Function is a function that Wicket adds to Rego.
type Function struct {
	Name string
	Decl *types.Function
	// Impure marks a function whose result depends on more than its arguments.
	// Its results never outlive an evaluation.
	Impure bool
	// Call returns the zero Value when the result is undefined. An error makes
	// it undefined too, as with OPA's built-ins. Call must not keep args.
	Call func(c *Call, args []value.Value) (value.Value, error)
}

// Declaration describes f to OPA's compiler.
func (f Function) Declaration() *ast.Builtin {
	return &ast.Builtin{Name: f.Name, Decl: f.Decl, Nondeterministic: f.Impure}
}

// Func returns f for compiled code.
func (f Function) Func() Func {
	pure := func(c *Call, args []value.Value) value.Value {
		result, err := f.Call(c, args)
		// The cost of the call is unknown, so the clock is read after few of them.
		c.Tick(checkInterval / 8)
		if err != nil {
			c.Check()
			return value.Value{}
		}
		return result
	}
	if !f.Impure {
		return pure
	}
	return func(c *Call, args []value.Value) value.Value {
		c.Bound(value.NewArray(args...))
		key := f.Name + value.NewArray(args...).String()
		result, ok := c.answers[key]
		if !ok {
			result = pure(c, args)
			c.Check()
			c.Charge(len(key) + result.Size(MemoryLimit))
			if c.answers == nil {
				c.answers = map[string]value.Value{}
			}
			c.answers[key] = result
		}
		return result
	}
}

// Interpreted returns f for one evaluation on OPA's interpreter.
func (f Function) Interpreted(c *Call) *topdown.Builtin {
	call := f.Func()
	return &topdown.Builtin{
		Decl: f.Declaration(),
		Func: func(_ topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
			args := make([]value.Value, f.Decl.Arity())
			for i := range args {
				args[i] = c.FromTerm(operands[i])
			}
			if result := call(c, args); result.Defined() {
				return yield(result.Term())
			}
			return nil
		},
	}
}
