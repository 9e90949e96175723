package cel

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// An expression can only run long in a loop, and only fill memory through a call
// whose result outgrows its arguments. Just those nodes are metered: a unit for a
// turn of a loop, for an element of a result, and for each ten bytes of one.
const (
	budget       = 2_000_000
	bytesPerUnit = 10
	// clockInterval is how many units pass between looks at the clock.
	clockInterval = 128
	// meterName cannot be written in an expression.
	meterName = "@meter"
)

var errOutOfBudget = errors.New("validation failed due to running out of cost budget, no further validation rules will be run")

type meter struct {
	ctx       context.Context
	deadline  time.Time
	used      int
	nextCheck int
}

// stop unwinds an evaluation. An error value would not: CEL's logic absorbs those.
type stop struct{ err error }

func (m *meter) charge(units int) {
	if m.used += min(units, budget+1); m.used < m.nextCheck+clockInterval {
		return
	}
	m.nextCheck = m.used
	switch {
	case m.used > budget:
		panic(stop{errOutOfBudget})
	case m.ctx.Err() != nil:
		panic(stop{m.ctx.Err()})
	case !m.deadline.IsZero() && time.Now().After(m.deadline):
		panic(stop{context.DeadlineExceeded})
	}
}

// meterOf returns the decorator that meters an expression.
func meterOf(tree *ast.AST) interpreter.InterpretableDecoratorV2 {
	charged := map[int64]bool{}
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch {
		case e.Kind() == ast.ComprehensionKind:
			charged[e.AsComprehension().LoopCondition().ID()] = true
		case e.Kind() == ast.CallKind && grows(e.AsCall()):
			charged[e.ID()] = true
		}
	}))
	return func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		_, isAttribute := node.(interpreter.InterpretableAttribute)
		if !charged[node.ID()] || isAttribute {
			return node, nil
		}
		return &metered{node}, nil
	}
}

func grows(call ast.CallExpr) bool {
	switch call.FunctionName() {
	case operators.Add:
		// A loop that adds to its own result has paid by the turn.
		first := call.Args()[0]
		return first.Kind() != ast.IdentKind || !strings.HasPrefix(first.AsIdent(), "@")
	case "replace", "join", "split", "format", "flatten", "lists.range", "strings.quote", "sort", "reverse", "slice", "distinct":
		return true
	}
	return false
}

type metered struct{ interpreter.InterpretableV2 }

func (m *metered) Eval(a interpreter.Activation) ref.Val { return m.Exec(interpreter.AsFrame(a)) }

func (m *metered) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	result := m.InterpretableV2.Exec(frame)
	// There is no meter while the planner folds constants.
	if found, ok := frame.ResolveName(meterName); ok {
		found.(*meter).charge(1 + size(result))
	}
	return result
}

func size(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v) / bytesPerUnit
	case types.Bytes:
		return len(v) / bytesPerUnit
	case traits.Lister:
		n, _ := v.Size().(types.Int)
		return int(n)
	}
	return 0
}
