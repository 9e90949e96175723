package cel

import (
	"errors"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/wicket-policy/wicket/engine/internal/schedule"
)

// An expression can only run long in a loop or in a call, and only fill memory with
// what calls and literals build. Just those nodes are metered: a unit for a turn of a
// loop, for an element, and for each ten bytes.
const (
	// budget is for the loops of one evaluation, and for what it builds.
	budget = 2_000_000
	// callLimit is what one call may read. A call cannot be stopped once it runs.
	callLimit    = 5_000_000
	bytesPerUnit = 10
	// unitsPerEntry says that an entry of a map takes the room of several elements.
	unitsPerEntry = 4
	// memoryPerUnit is about what an element takes, and more than ten bytes of text do.
	memoryPerUnit = 32
	// clockInterval is how many units pass between looks at the clock.
	clockInterval = 128
	// meterName cannot be written in an expression.
	meterName = "@meter"
)

var errOutOfBudget = errors.New("validation failed due to running out of cost budget, no further validation rules will be run")

type meter struct {
	clock     schedule.Clock
	used      int
	unclocked int
	// operands is room for the arguments of the call that is about to run.
	operands [maxOperands]ref.Val
}

func meterIn(frame *interpreter.ExecutionFrame) *meter {
	found, _ := frame.ResolveName(meterName)
	return found.(*meter)
}

// stop unwinds an evaluation. An error value would not: CEL's logic absorbs those.
type stop struct{ err error }

// charge takes units from the budget.
func (m *meter) charge(units int) {
	m.used += min(units, budget+1)
	if m.unclocked += min(units, budget+1); m.unclocked >= clockInterval {
		m.check(units)
	}
}

// read accounts for work that leaves nothing behind, which only the clock bounds.
func (m *meter) read(units int) {
	if m.unclocked += min(units, callLimit); m.unclocked >= clockInterval {
		m.check(units)
	}
}

// check is called at intervals, and so before any work that is not small.
func (m *meter) check(units int) {
	if m.used > budget || units > callLimit {
		panic(stop{errOutOfBudget})
	}
	m.unclocked = 0
	// A call is paid for before it runs, and may build as much as it reads.
	if _, err := m.clock.Job.Cover((m.used + units) * memoryPerUnit); err != nil {
		panic(stop{err})
	}
	if err := m.clock.Check(); err != nil {
		panic(stop{err})
	}
}

// meterOf returns the decorator that meters an expression whose constants have been folded.
func meterOf(tree *ast.AST, functions interpreter.Dispatcher) interpreter.InterpretableDecoratorV2 {
	turns, builds := map[int64]bool{}, map[int64]bool{}
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind {
			turns[e.AsComprehension().LoopCondition().ID()] = true
		}
		builds[e.ID()] = grows(e)
	}))
	return func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		_, isAttribute := node.(interpreter.InterpretableAttribute)
		if !isAttribute && (turns[node.ID()] || (builds[node.ID()] && !isConst(node))) {
			return &metered{node}, nil
		}
		if call, ok := node.(interpreter.InterpretableCall); ok {
			return planPriced(call, functions), nil
		}
		return node, nil
	}
}

func isConst(node interpreter.InterpretableV2) bool {
	_, ok := node.(interpreter.InterpretableConst)
	return ok
}

// grows reports whether e is a literal or a sum. A loop that adds an element to its
// own result has paid for that by the turn.
func grows(e ast.Expr) bool {
	if e.Kind() != ast.CallKind {
		return e.Kind() == ast.MapKind || (e.Kind() == ast.ListKind && e.AsList().Size() > 1)
	}
	if e.AsCall().FunctionName() != operators.Add {
		return false
	}
	first := e.AsCall().Args()[0]
	return first.Kind() != ast.IdentKind || !strings.HasPrefix(first.AsIdent(), "@")
}

// metered is a node that pays for its result afterwards.
type metered struct{ interpreter.InterpretableV2 }

func (m *metered) Eval(a interpreter.Activation) ref.Val { return m.Exec(interpreter.AsFrame(a)) }

func (m *metered) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	result := m.InterpretableV2.Exec(frame)
	meterIn(frame).charge(1 + size(result))
	return result
}
