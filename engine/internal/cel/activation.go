package cel

import (
	"context"
	"errors"
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// activation is one constraint's evaluation of one request. All of the
// constraint's expressions share it, so a variable is computed at most once.
type activation struct {
	ctx    context.Context
	policy *Policy
	input  *input
	slots  []slot
	// shared is nil unless variables may be taken from other templates.
	shared *share.Values
	// locals are the variables of loops, and stack is where closures gather elements.
	locals, stack []value.Value
	meter         meter
	frame         interpreter.ExecutionFrame
	// declined says that a closure has, and that work may have been done which cel-go would not do.
	// interpreted leaves all expressions to cel-go.
	declined, interpreted bool
	// tested, if set, is told the result of each condition and validation.
	tested func(code *expression, holds, failed bool)
}

// slot is the value of a variable, in each form that has been asked for. Neither is set before it is computed.
type slot struct {
	plain value.Value
	boxed ref.Val
}

func (s slot) computed() bool { return s.plain.Defined() || s.boxed != nil }

func (a *activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	switch name {
	case admissioncel.VariableVarName:
		return (*variables)(a), true
	case meterName:
		return &a.meter, true
	case admissioncel.ObjectVarName:
		return wrap(a.input.object), true
	case admissioncel.OldObjectVarName:
		return wrap(a.input.oldObject), true
	case admissioncel.RequestVarName:
		return wrap(a.input.request), true
	case admissioncel.NamespaceVarName:
		return wrap(a.input.namespace), true
	case admissioncel.ParamsVarName:
		return wrap(a.policy.constraint), true
	}
	return nil, false
}

// evaluate runs the closure of an expression, and cel-go if that declines.
func (a *activation) evaluate(code *expression) slot {
	if code.closure != nil && !a.interpreted {
		if v := code.closure(a); v.Defined() {
			return slot{plain: v}
		}
		a.declined = true
	}
	if a.interpreted {
		return slot{boxed: a.contained(code)}
	}
	return slot{boxed: code.program.Exec(&a.frame)}
}

// contained runs cel-go as the API server does, where a panic is an error of just that expression.
func (a *activation) contained(code *expression) (result ref.Val) {
	err := guard(func() { result = code.program.Exec(&a.frame) })
	if errors.Is(err, errPanic) {
		return types.WrapErr(err)
	} else if err != nil {
		panic(stop{err})
	}
	return result
}

func (a *activation) run(code *expression) ref.Val {
	result := a.evaluate(code)
	if result.boxed == nil {
		return wrap(result.plain)
	}
	return result.boxed
}

func (a *activation) compute(i int) {
	v := &a.policy.template.variables[i]
	// Only through dyn can a variable reach itself.
	a.slots[i].boxed = types.NoSuchOverloadErr()
	result := a.evaluate(v.code)
	if result.boxed != nil && types.IsError(result.boxed) {
		result.boxed = types.NewErr("composited variable %q fails to evaluate: %v", v.name, result.boxed)
	} else if result.boxed != nil {
		result.plain = a.unwrap(result.boxed)
	}
	a.slots[i] = result
}

// plain returns a variable for a closure. It declines if that is an error, or more than JSON can hold.
func (a *activation) plain(i int) value.Value {
	if v := a.slots[i].plain; v.Defined() {
		return v
	}
	return a.firstUse(i)
}

func (a *activation) firstUse(i int) value.Value {
	switch {
	case a.slots[i].computed():
	case a.shared != nil && a.policy.shared[i] != nil:
		a.computeShared(i, *a.policy.shared[i])
	default:
		a.compute(i)
	}
	return a.slots[i].plain
}

// variable returns a variable for cel-go.
func (a *activation) variable(i int) ref.Val {
	if v := a.plain(i); a.slots[i].boxed == nil {
		a.slots[i].boxed = wrap(v)
	}
	return a.slots[i].boxed
}

// push reports whether there was a value to gather.
func (a *activation) push(v value.Value) bool {
	a.stack = append(a.stack, v)
	return v.Defined()
}

// pop drops what was gathered from mark on, and returns result.
func (a *activation) pop(mark int, result value.Value) value.Value {
	clear(a.stack[mark:])
	a.stack = a.stack[:mark]
	return result
}

// unwrap is the function unwrap, which pays for the copy that it makes. It declines a large one.
func (a *activation) unwrap(v ref.Val) value.Value {
	const large = 10_000
	switch v.(type) {
	case *list, *object, types.String:
	case traits.Iterable:
		work := weigh(v, large)
		if work > large {
			return value.Value{}
		}
		a.meter.charge(work)
	}
	return unwrap(v)
}

// variables is an activation as the CEL value `variables`.
type variables activation

func (v *variables) Type() ref.Type                 { return types.NewObjectType(variablesType) }
func (v *variables) Value() any                     { return v }
func (v *variables) Equal(other ref.Val) ref.Val    { return types.Bool(other == ref.Val(v)) }
func (v *variables) ConvertToType(ref.Type) ref.Val { return types.NoSuchOverloadErr() }

func (v *variables) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("variables cannot be converted")
}

func (v *variables) slot(key ref.Val) (int, bool) {
	name, _ := key.(types.String)
	slot, ok := v.policy.template.slots[string(name)]
	if !ok {
		unescaped, _ := apiservercel.Unescape(string(name))
		slot, ok = v.policy.template.slots[unescaped]
	}
	return slot, ok
}

func (v *variables) Get(key ref.Val) ref.Val {
	slot, ok := v.slot(key)
	if !ok {
		return types.NewErr("no such key: %v", key)
	}
	return (*activation)(v).variable(slot)
}

func (v *variables) IsSet(key ref.Val) ref.Val {
	slot, ok := v.slot(key)
	if ok && types.IsError((*activation)(v).variable(slot)) {
		return v.slots[slot].boxed
	}
	return types.Bool(ok)
}
