package cel

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// function compiles the functions that policies call most. For any other it returns nil.
func (l *lowerer) function(name string, args []ast.Expr) closure {
	switch name {
	case "dyn":
		return l.expr(args[0])
	case "size":
		return l.unary(args, func(a *activation, v value.Value) value.Value {
			if v.Kind() == value.String {
				a.meter.read(v.Len() / bytesPerUnit)
				return value.NewInt(int64(utf8.RuneCountInString(v.Str())))
			} else if !isCollection(v) {
				return value.Value{}
			}
			return value.NewInt(int64(v.Len()))
		})
	case "string":
		return l.toText(args)
	case "startsWith":
		return l.textTest(args, strings.HasPrefix)
	case "endsWith":
		return l.textTest(args, strings.HasSuffix)
	case "contains":
		return l.textTest(args, strings.Contains)
	case "matches":
		return l.search(args, func(_ *activation, re *regexp.Regexp, s string) value.Value { return value.NewBool(re.MatchString(s)) })
	case "find":
		return l.search(args, func(_ *activation, re *regexp.Regexp, s string) value.Value { return value.NewString(re.FindString(s)) })
	case "join":
		if len(args) == 1 {
			return l.unary(args, func(a *activation, list value.Value) value.Value { return join(a, list, value.NewString("")) })
		}
		return l.binary(args, join)
	}
	return nil
}

//go:noinline
func (l *lowerer) unary(args []ast.Expr, apply func(*activation, value.Value) value.Value) closure {
	operand := l.expr(args[0])
	return func(a *activation) value.Value { return apply(a, operand(a)) }
}

// toText takes an integer only where the checker has not settled on the overload for strings.
func (l *lowerer) toText(args []ast.Expr) closure {
	static := l.tree.GetType(args[0].ID()).Kind()
	if static != types.StringKind && static != types.DynKind {
		return nil
	}
	return l.unary(args, func(_ *activation, v value.Value) value.Value {
		if _, isInt := v.SmallInt(); isInt && static == types.DynKind {
			return value.NewString(v.NumberText())
		} else if v.Kind() != value.String {
			return value.Value{}
		}
		return v
	})
}

//go:noinline
func (l *lowerer) textTest(args []ast.Expr, test func(s, part string) bool) closure {
	return l.binary(args, func(a *activation, s, part value.Value) value.Value {
		a.meter.read(len(s.Str()) / bytesPerUnit)
		return answer(s.Kind() == value.String && part.Kind() == value.String, test(s.Str(), part.Str()))
	})
}

func join(a *activation, list, separator value.Value) value.Value {
	if list.Kind() != value.Array || separator.Kind() != value.String {
		return value.Value{}
	}
	return a.joined(list.Elems(), separator.Str())
}

func (a *activation) joined(parts []value.Value, separator string) value.Value {
	length := len(separator) * max(len(parts)-1, 0)
	for _, part := range parts {
		if length += part.Len(); part.Kind() != value.String {
			return value.Value{}
		}
	}
	a.meter.read(len(parts))
	a.meter.charge(1 + length/bytesPerUnit)
	var b strings.Builder
	b.Grow(length)
	for i, part := range parts {
		if i > 0 {
			b.WriteString(separator)
		}
		b.WriteString(part.Str())
	}
	return value.NewString(b.String())
}

// The patterns that an Environment keeps compiled: how many, and how large each may be.
const (
	keptPatterns    = 256
	maxPatternBytes = 1 << 10
	maxPatternSteps = 1 << 10
)

type pattern struct {
	// compiled is nil for a pattern that is invalid, or too large to keep.
	compiled *regexp.Regexp
	steps    int
}

// pattern compiles a source, which tends to come from a constraint's parameters.
func (e *Environment) pattern(a *activation, source string) pattern {
	if len(source) > maxPatternBytes {
		return pattern{}
	}
	if kept, ok := e.patterns.Get(source); ok {
		return kept.(pattern)
	}
	a.meter.read(len(source) * bytesPerUnit)
	// The source may be part of a request, which must not be kept alive.
	source = strings.Clone(source)
	p := pattern{steps: steps(source)}
	if p.steps <= maxPatternSteps {
		p.compiled, _ = regexp.Compile(source)
	}
	e.patterns.Add(source, p)
	return p
}

func (l *lowerer) search(args []ast.Expr, apply func(*activation, *regexp.Regexp, string) value.Value) closure {
	environment := l.Environment
	return l.binary(args, func(a *activation, s, source value.Value) value.Value {
		if s.Kind() != value.String || source.Kind() != value.String {
			return value.Value{}
		}
		p := environment.pattern(a, source.Str())
		if p.compiled == nil {
			return value.Value{}
		}
		a.meter.read(1 + searchWork(s.Len(), p.steps))
		return apply(a, p.compiled, s.Str())
	})
}

// boxed is a closure over cel-go's values, for what JSON cannot hold, such as a quantity. It declines with nil.
type boxed func(*activation) ref.Val

func (l *lowerer) boxed(e ast.Expr) boxed {
	if slot, ok := l.slot(e); ok && !e.AsSelect().IsTestOnly() {
		return func(a *activation) ref.Val { return unlessError(a.variable(slot)) }
	}
	switch {
	case e.Kind() == ast.LiteralKind:
		literal := e.AsLiteral()
		return func(*activation) ref.Val { return literal }
	case e.Kind() == ast.CallKind && !l.plain(e):
		return l.boxedCall(e)
	}
	run := l.expr(e)
	return func(a *activation) ref.Val {
		if v := run(a); v.Defined() {
			return wrap(v)
		}
		return nil
	}
}

// boxedCall calls cel-go's own binding of a function.
func (l *lowerer) boxedCall(e ast.Expr) boxed {
	name, overload := e.AsCall().FunctionName(), ""
	if ids := l.tree.GetOverloadIDs(e.ID()); len(ids) == 1 {
		overload = ids[0]
	}
	var args []boxed
	for _, arg := range operands(e) {
		args = append(args, l.boxed(arg))
	}
	f, ok := calleeOf(name, overload, l.functions)
	// The functions that only macros call change their operands.
	if !ok || len(args) > maxOperands || strings.Contains(name, ".@") {
		l.refuse("the function " + name)
	}
	return func(a *activation) ref.Val {
		var values [maxOperands]ref.Val
		for i, arg := range args {
			if values[i] = arg(a); values[i] == nil {
				return nil
			}
		}
		return unlessError(f.call(&a.meter, values, len(args)))
	}
}

func unlessError(v ref.Val) ref.Val {
	if v == nil || types.IsError(v) {
		return nil
	}
	return v
}
