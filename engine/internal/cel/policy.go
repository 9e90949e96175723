package cel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/cel-go/common/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Policy is a template bound to one constraint.
type Policy struct {
	template   *Template
	kind       string
	constraint value.Value
	// constants holds, by slot, the variables that no request can change.
	constants []slot
	// shared has, by slot, the fingerprints under which other templates may have the same variables.
	shared []*share.Fingerprint
}

// bindTime keeps one constraint from holding up a load.
const bindTime = time.Second

// Bind computes what depends on the constraint alone.
func (t *Template) Bind(constraint value.Value) *Policy {
	p := &Policy{template: t, kind: constraint.Field("kind").Str(), constraint: orNull(constraint), constants: make([]slot, len(t.variables))}
	p.constants[paramsSlot].plain = orNull(constraint.At("spec", "parameters"))
	a := p.activate(context.Background(), newInput(value.Value{}), schedule.Limits{Deadline: time.Now().Add(bindTime)})
	defer a.release()
	// What cannot be computed here is left to each request, which reports why.
	_ = guard(func() {
		for i, v := range t.variables {
			if v.constant && !types.IsError(a.variable(i)) && weight(a.variable(i)) <= budget {
				p.constants[i] = slot{a.plain(i), shareable(a.variable(i))}
			}
		}
	})
	p.shared = p.fingerprints()
	return p
}

func (p *Policy) activate(ctx context.Context, in *input, limits schedule.Limits) *activation {
	a, _ := p.template.activations.Get().(*activation)
	if a == nil {
		a = &activation{slots: make([]slot, len(p.constants)), locals: make([]value.Value, p.template.locals)}
	}
	a.ctx, a.policy, a.input, a.meter.clock, a.frame.Activation = ctx, p, in, limits.Clock(ctx), a
	copy(a.slots, p.constants)
	a.slots[anyObjectSlot].plain = in.anyObject
	return a
}

// smallStack is the room that an activation keeps between evaluations.
const smallStack = 256

// release returns a to the pool with nothing in it that keeps a request alive.
func (a *activation) release() {
	pool := &a.policy.template.activations
	clear(a.slots)
	clear(a.locals)
	if a.pop(0, value.Value{}); cap(a.stack) > smallStack {
		a.stack = nil
	}
	*a = activation{slots: a.slots, locals: a.locals, stack: a.stack}
	pool.Put(a)
}

var errPanic = errors.New("internal error")

func guard(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case stop:
			err = r.err
		default:
			err = fmt.Errorf("%w: %v", errPanic, r)
		}
	}()
	f()
	return nil
}

// Eval implements evaluator.Evaluator. It fails only when time is over or others hold the memory:
// every other error is a violation, or nothing, as the failure policy says.
func (p *Policy) Eval(ctx context.Context, in evaluator.Input) ([]evaluator.Violation, error) {
	violations, declined, err := p.attempt(ctx, in, false)
	if err != nil && !interrupted(err) && (declined || errors.Is(err, errPanic)) {
		// Only cel-go can tell whether the expressions themselves are over the budget, and which of them panics.
		violations, _, err = p.attempt(ctx, in, true)
	}
	if interrupted(err) {
		return nil, err
	}
	if err != nil {
		violations = []evaluator.Violation{failure(err)}
	}
	if p.template.ignoreFailures {
		violations = slices.DeleteFunc(violations, func(v evaluator.Violation) bool { return v.Failed })
	}
	return violations, nil
}

func (p *Policy) attempt(ctx context.Context, in evaluator.Input, interpreted bool) (violations []evaluator.Violation, declined bool, err error) {
	a := p.activate(ctx, evaluator.Prepare(in, newInput), in.Limits)
	defer a.release()
	if a.interpreted = interpreted; !interpreted {
		a.shared = in.Prepared.Shared()
	}
	err = guard(func() { violations = a.violations() })
	return violations, a.declined, err
}

func interrupted(err error) bool {
	return err != nil && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, schedule.ErrNoRoom))
}

func failure(err error) evaluator.Violation {
	return evaluator.Violation{Message: err.Error(), Failed: true}
}

func (a *activation) test(code *expression) (bool, error) {
	result := a.run(code)
	if a.tested != nil {
		a.tested(code, result == types.True, types.IsError(result))
	}
	if types.IsError(result) {
		return false, a.inUsersFile(code, fmt.Errorf("expression '%s' resulted in error: %v", code.text, result))
	}
	return result == types.True, nil
}

func (a *activation) violations() []evaluator.Violation {
	var errs []error
	for _, condition := range a.policy.template.conditions {
		holds, err := a.test(condition)
		if err != nil {
			errs = append(errs, err)
		} else if !holds {
			return nil
		}
	}
	if len(errs) > 0 {
		return []evaluator.Violation{failure(utilerrors.NewAggregate(errs))}
	}
	var violations []evaluator.Violation
	for _, v := range a.policy.template.validations {
		holds, err := a.test(v.check)
		if err != nil {
			violations = append(violations, failure(err))
		} else if !holds {
			violations = append(violations, evaluator.Violation{Message: a.message(v)})
		}
	}
	return violations
}
