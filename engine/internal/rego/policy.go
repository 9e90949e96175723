package rego

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/basis"
	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/rego/builtin"
	"github.com/wicket-policy/wicket/engine/internal/rego/machine"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// ErrMessage reports a violation whose msg is not a string.
var ErrMessage = errors.New("the msg of a violation must be a string")

// Policy is a template with the parameters of one constraint. It runs compiled, and leaves
// to the interpreter a template or a case that the compiler cannot take.
type Policy struct {
	Interpreted
	// instance is nil for such a template.
	instance *machine.Instance
}

// Interpreted is a Policy as OPA's interpreter runs it.
type Interpreted struct {
	template   *Template
	parameters value.Value
}

// Bind returns the policy of a constraint. Absent parameters are an empty object.
func (t *Template) Bind(parameters value.Value) *Policy {
	if parameters.Kind() <= value.Null {
		parameters = value.NewObject()
	}
	p := &Policy{Interpreted: Interpreted{t, parameters}}
	if program := t.program(); program != nil {
		p.instance = program.NewInstance()
	}
	return p
}

// Eval implements evaluator.Evaluator.
func (p *Policy) Eval(ctx context.Context, in evaluator.Input) ([]evaluator.Violation, error) {
	if p.instance != nil {
		results, err := p.run(ctx, in)
		if !errors.Is(err, builtin.ErrInterpret) {
			return violations(results, err)
		}
	}
	return p.Interpreted.Eval(ctx, in)
}

// CatchUp brings the results and indexes that the policy keeps up to date with an inventory, or as many as it can in time.
func (p *Policy) CatchUp(inventory value.Value, deadline time.Time) {
	if p.instance != nil && p.template.readsData {
		p.instance.CatchUp(deadline, p.input(evaluator.Input{}), p.template.dataFor(inventory))
	}
}

func (p *Policy) run(ctx context.Context, in evaluator.Input) (value.Value, error) {
	input, data := p.input(in), p.template.dataFor(in.Inventory)
	if in.Recorder.Log == nil || !p.template.readsData {
		return p.instance.Run(ctx, in.Limits, input, data, in.Prepared.Shared())
	}
	return p.instance.RunRecorded(ctx, in.Limits, input, data, in.Prepared.Shared(), in.Recorder)
}

// Eval implements evaluator.Evaluator.
func (p *Interpreted) Eval(ctx context.Context, in evaluator.Input) ([]evaluator.Violation, error) {
	if p.template.readsData {
		in.Recorder.Add(basis.Read{Use: basis.Content})
	}
	return violations(p.interpret(ctx, in, p.template.interpreter, nil))
}

// Trace implements evaluator.Tracer.
func (p *Interpreted) Trace(ctx context.Context, in evaluator.Input) (trace, prints string, err error) {
	var seen observer
	_, err = p.interpret(ctx, in, p.template.tracer, &seen)
	trace, prints = seen.text()
	return trace, prints, err
}

func (p *Interpreted) interpret(ctx context.Context, in evaluator.Input, get func() (*interpreter, error), seen *observer) (value.Value, error) {
	interp, err := get()
	if err != nil {
		return value.Value{}, err
	}
	return interp.eval(ctx, in.Limits, p.input(in), p.template.dataFor(in.Inventory), seen)
}

func (p *Interpreted) input(in evaluator.Input) value.Value {
	members := []value.Member{value.Pair("parameters", p.parameters), value.Pair("review", in.Review)}
	if !in.Review.Defined() {
		members = members[:1]
	}
	return value.SortedObject(members)
}

func violations(results value.Value, err error) ([]evaluator.Violation, error) {
	if err != nil || results.Len() == 0 {
		return nil, err
	}
	all := make([]evaluator.Violation, results.Len())
	for i, result := range results.Elems() {
		msg := result.Field("msg")
		if msg.Kind() != value.String {
			return nil, fmt.Errorf("%w, but its type is %s", ErrMessage, msg.Kind())
		}
		all[i] = evaluator.Violation{Message: msg.Str(), Details: result.Field("details")}
	}
	return all, nil
}
