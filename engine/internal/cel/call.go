package cel

import (
	"slices"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// maxOperands is the most that a function takes, as replace does with a limit.
const maxOperands = 4

// callee is a function's binding, which pays for its work before it runs.
type callee struct {
	function *functions.Overload
	// price is nil for a function that is quick whatever it is given.
	price price
}

// calleeOf finds the binding that cel-go's planner would, unless it evaluates its operands lazily.
func calleeOf(name, overload string, all interpreter.Dispatcher) (c callee, found bool) {
	c.price = priceOf(name)
	switch name {
	case operators.Equals:
		c.function = &functions.Overload{Binary: types.Equal}
		return c, true
	case operators.NotEquals:
		// Unlike ==, it takes an error of the comparison for a difference.
		c.function = &functions.Overload{Binary: func(a, b ref.Val) ref.Val { return types.Bool(types.Equal(a, b) != types.True) }}
		return c, true
	case operators.Conditional, operators.Index, operators.OptIndex, operators.OptSelect:
		return c, false
	}
	if c.function, found = all.FindOverload(overload); !found {
		c.function, found = all.FindOverload(name)
	}
	return c, found && !c.function.NonStrict
}

// call returns nil if the function does not take the first n of values.
func (c callee) call(m *meter, values [maxOperands]ref.Val, n int) ref.Val {
	m.operands = values
	operands := m.operands[:n]
	if c.price != nil {
		m.read(1 + c.price(operands))
	}
	var result ref.Val
	switch f := c.function; {
	case n == 0 || (f.OperandTrait != 0 && !operands[0].Type().HasTrait(f.OperandTrait)):
		return nil
	case n == 1 && f.Unary != nil:
		result = f.Unary(operands[0])
	case n == 2 && f.Binary != nil:
		result = f.Binary(operands[0], operands[1])
	case f.Function != nil:
		result = f.Function(operands...)
	default:
		return nil
	}
	m.charge(built(result, operands[0]))
	return result
}

// priced is a call of a callee in cel-go's own plan.
type priced struct {
	// stock also words the error when the function does not take the operands.
	stock interpreter.InterpretableCall
	args  []interpreter.InterpretableV2
	callee
}

func planPriced(call interpreter.InterpretableCall, all interpreter.Dispatcher) interpreter.InterpretableV2 {
	name, args := call.Function(), call.Args()
	f, found := calleeOf(name, call.OverloadID(), all)
	if !found || f.price == nil || len(args) == 0 || len(args) > maxOperands {
		return call
	}
	switch name {
	case operators.Equals, operators.NotEquals:
		if slices.ContainsFunc(args, isConst) {
			return call
		}
	case "matches", "find", "findAll":
		if pattern, ok := args[1].(interpreter.InterpretableConst); ok {
			if source, ok := pattern.Value().(types.String); ok {
				text := &searched{args[0], steps(string(source))}
				return &constantSearch{call, append([]interpreter.InterpretableV2{text}, args[1:]...)}
			}
		}
	}
	return &priced{call, args, f}
}

func (p *priced) ID() int64 { return p.stock.ID() }

func (p *priced) Eval(a interpreter.Activation) ref.Val { return p.Exec(interpreter.AsFrame(a)) }

func (p *priced) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	var values [maxOperands]ref.Val
	for i, arg := range p.args {
		if values[i] = arg.Exec(frame); types.IsError(values[i]) {
			return values[i]
		}
	}
	if result := p.call(meterIn(frame), values, len(p.args)); result != nil {
		return result
	}
	return p.stock.Exec(frame)
}

// constantSearch is a call with a constant pattern. The planner goes on to replace it
// with one that compiles the pattern once, and keeps only its arguments.
type constantSearch struct {
	interpreter.InterpretableCall
	args []interpreter.InterpretableV2
}

func (c *constantSearch) Args() []interpreter.InterpretableV2 { return c.args }

// searched is the text of a constantSearch, which pays for the search.
type searched struct {
	interpreter.InterpretableV2
	steps int
}

func (s *searched) Eval(a interpreter.Activation) ref.Val { return s.Exec(interpreter.AsFrame(a)) }

func (s *searched) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	searched := s.InterpretableV2.Exec(frame)
	meterIn(frame).read(searchWork(len(text(searched)), s.steps))
	return searched
}
