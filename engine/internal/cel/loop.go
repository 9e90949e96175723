package cel

import (
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// loop is all, exists, map or filter over a list. cel-go expands these macros into a
// fold, which makes an iterator, an accumulator and a list of one for each element.
// A loop runs the macro's own arguments, and makes only its result.
//
// Anything but a list, and any error, is left to the fold.
type loop struct {
	stock    interpreter.InterpretableV2
	variable string
	// test is nil for a map of every element, and element for all and exists.
	over, test, element interpreter.InterpretableV2
	// decisive is the test's value that ends all or exists.
	decisive types.Bool
}

// loopsOf returns the decorator that replaces an expression's folds. It must be the last one.
func loopsOf(tree *ast.AST) interpreter.InterpretableDecoratorV2 {
	folds, escapes := map[int64]ast.ComprehensionExpr{}, false
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind && !e.AsComprehension().HasIterVar2() {
			folds[e.ID()] = e.AsComprehension()
		}
		// A name with a leading dot looks past loop variables, which only a fold lets it do.
		escapes = escapes || (e.Kind() == ast.IdentKind && strings.HasPrefix(e.AsIdent(), "."))
	}))
	planned := map[int64]interpreter.InterpretableV2{}
	return func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		if fold, ok := folds[node.ID()]; ok && !escapes {
			delete(folds, node.ID())
			node = planLoop(node, fold, planned)
		}
		// The key of an index comes by first under the ID of the whole, so the last counts.
		planned[node.ID()] = node
		return node, nil
	}
}

// planLoop recognises a macro by the step that it expands to.
func planLoop(stock interpreter.InterpretableV2, fold ast.ComprehensionExpr, planned map[int64]interpreter.InterpretableV2) interpreter.InterpretableV2 {
	l := &loop{stock: stock, variable: fold.IterVar(), over: planned[fold.IterRange().ID()]}
	isResult := func(e ast.Expr) bool { return e.Kind() == ast.IdentKind && e.AsIdent() == fold.AccuVar() }
	complete := l.over != nil && isResult(fold.Result())
	take := func(e ast.Expr) interpreter.InterpretableV2 {
		complete = complete && planned[e.ID()] != nil
		return planned[e.ID()]
	}
	step := fold.LoopStep().AsCall()
	if step.FunctionName() == operators.Conditional && isResult(step.Args()[2]) {
		l.test, step = take(step.Args()[0]), step.Args()[1].AsCall()
	}
	switch name, args := step.FunctionName(), step.Args(); {
	case len(args) != 2 || !isResult(args[0]):
		return stock
	case name == operators.Add && args[1].AsList().Size() == 1:
		l.element = take(args[1].AsList().Elements()[0])
	case l.test == nil && (name == operators.LogicalOr || name == operators.LogicalAnd):
		l.test, l.decisive = take(args[1]), name == operators.LogicalOr
	default:
		return stock
	}
	if !complete {
		return stock
	}
	return l
}

func (l *loop) ID() int64 { return l.stock.ID() }

func (l *loop) Eval(a interpreter.Activation) ref.Val { return l.Exec(interpreter.AsFrame(a)) }

func (l *loop) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	over := l.over.Exec(frame)
	elements, ok := over.(traits.Lister)
	if types.IsError(over) {
		return over
	} else if !ok {
		return l.stock.Exec(frame)
	}
	var made []ref.Val
	var t *turn
	n, _ := elements.Size().(types.Int)
	for i := range n {
		if t == nil {
			t = &turn{name: l.variable, outer: frame, meter: meterIn(frame)}
			t.frame.Activation = t
		}
		t.meter.charge(1)
		t.value = elements.Get(i)
		passes := types.True
		if l.test != nil {
			if passes, ok = l.test.Exec(&t.frame).(types.Bool); !ok {
				return l.stock.Exec(frame)
			}
		}
		if l.element == nil && passes == l.decisive {
			return passes
		}
		if l.element != nil && passes {
			if made = append(made, l.element.Exec(&t.frame)); types.IsError(made[len(made)-1]) {
				return l.stock.Exec(frame)
			}
		}
	}
	switch {
	case l.element == nil:
		return !l.decisive
	case made == nil:
		return wrap(value.NewArray())
	}
	return types.NewRefValList(types.DefaultTypeAdapter, made)
}

// turn binds a loop's variable.
type turn struct {
	name  string
	value ref.Val
	meter *meter
	outer *interpreter.ExecutionFrame
	frame interpreter.ExecutionFrame
}

func (t *turn) Parent() interpreter.Activation { return t.outer }

func (t *turn) ResolveName(name string) (any, bool) {
	switch name {
	case t.name:
		return t.value, true
	case meterName:
		return t.meter, true
	}
	return t.outer.ResolveName(name)
}
