package cel

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// operands returns the receiver of a call, if it has one, and its arguments.
func operands(e ast.Expr) []ast.Expr {
	call := e.AsCall()
	if call.IsMemberFunction() {
		return slices.Concat([]ast.Expr{call.Target()}, call.Args())
	}
	return call.Args()
}

// call compiles the calls that do not evaluate all their operands, and hands on the others.
func (l *lowerer) call(e ast.Expr) closure {
	name, args := e.AsCall().FunctionName(), operands(e)
	switch name {
	case operators.LogicalAnd, operators.LogicalOr:
		return logical(l.exprs(args), name == operators.LogicalOr)
	case operators.Conditional:
		return conditional(l.expr(args[0]), l.expr(args[1]), l.expr(args[2]))
	case "orValue":
		first, otherwise := l.optional(args[0]), l.expr(args[1])
		return func(a *activation) value.Value {
			if v := first(a); v.Kind() != value.Set {
				return v
			}
			return otherwise(a)
		}
	case "hasValue":
		optional := l.optional(args[0])
		return func(a *activation) value.Value {
			v := optional(a)
			return answer(v.Defined(), v.Kind() != value.Set)
		}
	}
	if l.plain(args...) {
		if run := l.operator(name, args); run != nil {
			return run
		}
		if run := l.function(name, args); run != nil {
			return run
		}
	}
	boxed := l.boxedCall(e)
	return func(a *activation) value.Value { return a.unwrap(boxed(a)) }
}

// logical is || or &&. An operand that decides does so whatever the others are, errors included.
//
//go:noinline
func logical(terms []closure, decisive bool) closure {
	return func(a *activation) value.Value {
		known := true
		for _, term := range terms {
			if v := term(a); v.Kind() != value.Bool {
				known, a.declined = false, true
			} else if v.IsTrue() == decisive {
				return v
			}
		}
		return answer(known, !decisive)
	}
}

//go:noinline
func conditional(test, then, otherwise closure) closure {
	return func(a *activation) value.Value {
		switch v := test(a); {
		case v.IsTrue():
			return then(a)
		case v.IsFalse():
			return otherwise(a)
		}
		return value.Value{}
	}
}

// operator returns nil for one that is left to cel-go's binding.
func (l *lowerer) operator(name string, args []ast.Expr) closure {
	switch name {
	case operators.LogicalNot:
		operand := l.expr(args[0])
		return func(a *activation) value.Value {
			v := operand(a)
			return answer(v.Kind() == value.Bool, v.IsFalse())
		}
	case operators.Equals, operators.NotEquals:
		want := name == operators.Equals
		if literal := constant(args[1]); literal.Kind() == value.Bool || literal.Kind() == value.Null || literal.Kind() == value.String {
			operand := l.expr(args[0])
			return func(a *activation) value.Value {
				v := operand(a)
				a.meter.read(literal.Len() / bytesPerUnit)
				return answer(v.Defined(), value.Equal(v, literal) == want)
			}
		}
		return l.binary(args, func(a *activation, x, y value.Value) value.Value {
			same, known := a.equal(x, y)
			return answer(known, same == want)
		})
	case operators.Less:
		return l.order(args, func(c int) bool { return c < 0 })
	case operators.LessEquals:
		return l.order(args, func(c int) bool { return c <= 0 })
	case operators.Greater:
		return l.order(args, func(c int) bool { return c > 0 })
	case operators.GreaterEquals:
		return l.order(args, func(c int) bool { return c >= 0 })
	case operators.In:
		return l.binary(args, member)
	case operators.Index:
		return l.binary(args, func(_ *activation, from, key value.Value) value.Value {
			if i, ok := key.SmallInt(); ok {
				return from.Index(int(i))
			} else if key.Kind() != value.String {
				return value.Value{}
			}
			return from.Field(key.Str())
		})
	case operators.Add:
		for args[0].AsCall().FunctionName() == operators.Add && l.plain(operands(args[0])...) {
			args = slices.Concat(operands(args[0]), args[1:])
		}
		return sum(l.exprs(args))
	}
	return nil
}

func (l *lowerer) binary(args []ast.Expr, apply func(a *activation, x, y value.Value) value.Value) closure {
	left, right := l.expr(args[0]), l.expr(args[1])
	return func(a *activation) value.Value {
		x := left(a)
		if !x.Defined() {
			return x
		}
		y := right(a)
		if !y.Defined() {
			return y
		}
		return apply(a, x, y)
	}
}

// equal leaves to cel-go the numbers that it would round.
func (a *activation) equal(x, y value.Value) (same, known bool) {
	switch {
	case x.Kind() != y.Kind() || x.Len() != y.Len():
		return false, true
	case x.Kind() == value.Number:
		i, smallX := x.SmallInt()
		j, smallY := y.SmallInt()
		return i == j, smallX && smallY
	case x.Kind() == value.String:
		a.meter.read(x.Len() / bytesPerUnit)
	case isCollection(x):
		a.meter.read(lighter(func(limit int) int { return weighTree(x, limit) }, func(limit int) int { return weighTree(y, limit) }))
	}
	return value.Equal(x, y), true
}

//go:noinline
func (l *lowerer) order(args []ast.Expr, holds func(comparison int) bool) closure {
	return l.binary(args, func(a *activation, x, y value.Value) value.Value {
		if x.Kind() == value.String && y.Kind() == value.String {
			a.meter.read(x.Len() / bytesPerUnit)
			return value.NewBool(holds(strings.Compare(x.Str(), y.Str())))
		}
		i, smallX := x.SmallInt()
		j, smallY := y.SmallInt()
		return answer(smallX && smallY, holds(cmp.Compare(i, j)))
	})
}

func member(a *activation, wanted, in value.Value) value.Value {
	if in.Kind() == value.Object {
		return answer(wanted.Kind() == value.String, in.Field(wanted.Str()).Defined())
	}
	if in.Len() == 0 {
		return answer(in.Kind() == value.Array, false)
	}
	a.meter.read(in.Len())
	for _, elem := range in.Elems() {
		if same, known := a.equal(wanted, elem); same || !known {
			return answer(known, true)
		}
	}
	return answer(in.Kind() == value.Array, false)
}

// sum is a chain of +, which builds only its result.
//
//go:noinline
func sum(terms []closure) closure {
	return func(a *activation) value.Value {
		mark := len(a.stack)
		for _, term := range terms {
			if !a.push(term(a)) || a.stack[len(a.stack)-1].Kind() != a.stack[mark].Kind() {
				return a.pop(mark, value.Value{})
			}
		}
		return a.pop(mark, a.add(a.stack[mark:]))
	}
}

// add takes terms of one kind.
func (a *activation) add(terms []value.Value) value.Value {
	length, longest := 0, terms[0]
	for _, term := range terms {
		if length += term.Len(); term.Len() > longest.Len() {
			longest = term
		}
	}
	switch kind := longest.Kind(); {
	case kind == value.Number:
		for _, term := range terms[1:] {
			i, smallSum := longest.SmallInt()
			j, smallTerm := term.SmallInt()
			if !smallSum || !smallTerm {
				return value.Value{}
			}
			longest = value.NewInt(i + j)
		}
		return longest
	case kind != value.String && kind != value.Array:
		return value.Value{}
	case length == longest.Len():
		return longest
	case kind == value.String:
		return a.joined(terms, "")
	}
	a.meter.charge(1 + length)
	elems := make([]value.Value, 0, length)
	for _, term := range terms {
		elems = append(elems, term.Elems()...)
	}
	return value.NewArray(elems...)
}
