package cel

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// loop is the range of a macro such as all or map, and the places of its variables.
type loop struct {
	over closure
	// second is -1 for a macro with one variable.
	first, second int
}

// turn binds the variables to the entry at i of a list or a map.
func (l loop) turn(a *activation, over value.Value, i int) {
	a.meter.charge(1)
	var key, element value.Value
	if over.Kind() == value.Object {
		member := over.Members()[i]
		key, element = member.Key, member.Value
	} else if key, element = value.NewInt(int64(i)), over.Elems()[i]; l.second < 0 {
		key = element
	}
	if a.locals[l.first] = key; l.second >= 0 {
		a.locals[l.second] = element
	}
}

func isCollection(v value.Value) bool { return v.Kind() == value.Array || v.Kind() == value.Object }

// bind gives a variable a place that no other in the template has, since a loop may be the
// first to ask for one of the template's variables, which has loops of its own.
func (l *lowerer) bind(name string) int {
	l.locals = append(l.locals, local{name, l.template.locals})
	l.template.locals++
	return l.template.locals - 1
}

// loop compiles the fold that a macro expands to. It knows the common ones by their parts.
func (l *lowerer) loop(fold ast.ComprehensionExpr) closure {
	head, initial, outer := loop{over: l.expr(fold.IterRange()), second: -1}, l.expr(fold.AccuInit()), len(l.locals)
	defer func() { l.locals = l.locals[:outer] }()
	l.locals = append(l.locals, local{fold.AccuVar(), -1})
	if head.first = l.bind(fold.IterVar()); fold.HasIterVar2() {
		head.second = l.bind(fold.IterVar2())
	}
	isResult := func(e ast.Expr) bool { return e.Kind() == ast.IdentKind && e.AsIdent() == fold.AccuVar() }
	start, step := constant(fold.AccuInit()), fold.LoopStep().AsCall()
	var test ast.Expr
	if step.FunctionName() == operators.Conditional && isResult(step.Args()[2]) {
		test, step = step.Args()[0], step.Args()[1].AsCall()
	}
	switch name, args := step.FunctionName(), step.Args(); {
	case len(args) != 2 || !isResult(args[0]) || !isResult(fold.Result()):
	case test == nil && ((name == operators.LogicalOr && start.IsFalse()) || (name == operators.LogicalAnd && start.IsTrue())):
		return head.search(l.expr(args[1]), start.IsFalse())
	case name == operators.Add && args[1].AsList().Size() == 1 && len(args[1].AsList().OptionalIndices()) == 0 && start.Kind() == value.Array && start.Len() == 0:
		var keep closure
		if test != nil {
			keep = l.expr(test)
		}
		return head.collect(keep, l.expr(args[1].AsList().Elements()[0]))
	}
	result := l.bind(fold.AccuVar())
	condition, next := l.expr(fold.LoopCondition()), l.expr(fold.LoopStep())
	l.locals = append(l.locals[:outer], local{fold.AccuVar(), result})
	return head.fold(result, initial, condition, next, l.expr(fold.Result()))
}

// search is exists, which a true decides, or all, which a false does. An error counts only if nothing decides.
//
//go:noinline
func (l loop) search(test closure, decisive bool) closure {
	return func(a *activation) value.Value {
		over := l.over(a)
		if !isCollection(over) {
			return value.Value{}
		}
		known := true
		for i := range over.Len() {
			l.turn(a, over, i)
			if v := test(a); v.Kind() != value.Bool {
				known, a.declined = false, true
			} else if v.IsTrue() == decisive {
				return v
			}
		}
		return answer(known, !decisive)
	}
}

// collect is map and filter. keep is nil if every element is kept.
//
//go:noinline
func (l loop) collect(keep, element closure) closure {
	return func(a *activation) value.Value {
		over := l.over(a)
		if !isCollection(over) {
			return value.Value{}
		}
		mark := len(a.stack)
		for i := range over.Len() {
			l.turn(a, over, i)
			if keep != nil {
				if v := keep(a); v.Kind() != value.Bool {
					return a.pop(mark, value.Value{})
				} else if v.IsFalse() {
					continue
				}
			}
			if !a.push(element(a)) {
				return a.pop(mark, value.Value{})
			}
		}
		if len(a.stack) == mark {
			return value.NewArray()
		}
		return a.pop(mark, value.NewArray(slices.Clone(a.stack[mark:])...))
	}
}

//go:noinline
func (l loop) fold(result int, initial, condition, next, finish closure) closure {
	return func(a *activation) value.Value {
		over, sum := l.over(a), initial(a)
		if !isCollection(over) || !sum.Defined() {
			return value.Value{}
		}
		a.locals[result] = sum
		for i := range over.Len() {
			l.turn(a, over, i)
			goOn := condition(a)
			if goOn.IsFalse() {
				break
			}
			if sum = next(a); !goOn.IsTrue() || !sum.Defined() {
				return value.Value{}
			}
			a.locals[result] = sum
		}
		return finish(a)
	}
}
