package cel

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// planOptionalOr gives or and orValue their meaning. They evaluate their
// argument lazily, so cel-go declares them without a binding.
func planOptionalOr(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := node.(interpreter.InterpretableCall)
	if !ok || len(call.Args()) != 2 || (call.Function() != "or" && call.Function() != "orValue") {
		return node, nil
	}
	return &optionalOr{id: call.ID(), first: call.Args()[0], otherwise: call.Args()[1], unwrap: call.Function() == "orValue"}, nil
}

type optionalOr struct {
	id               int64
	first, otherwise interpreter.InterpretableV2
	unwrap           bool
}

func (o *optionalOr) ID() int64 { return o.id }

func (o *optionalOr) Eval(a interpreter.Activation) ref.Val { return o.Exec(interpreter.AsFrame(a)) }

func (o *optionalOr) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	first := o.first.Exec(frame)
	optional, ok := first.(*types.Optional)
	switch {
	case !ok:
		return types.MaybeNoSuchOverloadErr(first)
	case !optional.HasValue():
		return o.otherwise.Exec(frame)
	case o.unwrap:
		return optional.GetValue()
	}
	return optional
}
