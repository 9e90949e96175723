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

// priced is a call that pays for its work before it runs.
type priced struct {
	// stock also words the error when the function does not take the operands.
	stock    interpreter.InterpretableCall
	args     []interpreter.InterpretableV2
	price    price
	function *functions.Overload
}

func planPriced(call interpreter.InterpretableCall, all interpreter.Dispatcher) interpreter.InterpretableV2 {
	p := &priced{stock: call, args: call.Args(), price: priceOf(call.Function())}
	if p.price == nil || len(p.args) == 0 || len(p.args) > maxOperands {
		return call
	}
	switch name := call.Function(); name {
	case operators.Equals, operators.NotEquals:
		if slices.ContainsFunc(p.args, isConst) {
			return call
		}
		p.function = &functions.Overload{Binary: func(a, b ref.Val) ref.Val {
			return types.Bool((types.Equal(a, b) == types.True) == (name == operators.Equals))
		}}
		return p
	case "matches", "find", "findAll":
		if pattern, ok := p.args[1].(interpreter.InterpretableConst); ok {
			if source, ok := pattern.Value().(types.String); ok {
				text := &searched{p.args[0], steps(string(source))}
				return &constantSearch{call, append([]interpreter.InterpretableV2{text}, p.args[1:]...)}
			}
		}
	}
	var found bool
	if p.function, found = all.FindOverload(call.OverloadID()); !found {
		p.function, found = all.FindOverload(call.Function())
	}
	if !found || p.function.NonStrict {
		return call
	}
	return p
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
	m := meterIn(frame)
	m.operands = values
	operands := m.operands[:len(p.args)]
	m.read(1 + p.price(operands))

	var result ref.Val
	switch f := p.function; {
	case f.OperandTrait != 0 && !operands[0].Type().HasTrait(f.OperandTrait):
		return p.stock.Exec(frame)
	case len(operands) == 1 && f.Unary != nil:
		result = f.Unary(operands[0])
	case len(operands) == 2 && f.Binary != nil:
		result = f.Binary(operands[0], operands[1])
	case f.Function != nil:
		result = f.Function(operands...)
	default:
		return p.stock.Exec(frame)
	}
	m.charge(built(result, operands[0]))
	return result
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
	text := s.InterpretableV2.Exec(frame)
	meterIn(frame).read(searchWork(text, s.steps))
	return text
}
