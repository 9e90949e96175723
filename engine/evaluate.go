package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/cel"
	"github.com/wicket-policy/wicket/engine/internal/limit"
	"github.com/wicket-policy/wicket/engine/internal/rego"
)

const (
	// firstTurn is how long a constraint may run before the others get their turn.
	firstTurn = 50 * time.Millisecond
	// maxViolationBytes is for all that one constraint says of an object and of what it
	// implies. The limit of an evaluation alone would hold anew for each implied Pod.
	maxViolationBytes = 128 << 20
	// bytesPerFinding is about what a finding takes besides its text.
	bytesPerFinding = 256
)

var errTooMuch = fmt.Errorf("evaluation stopped: its violations need more than %d MiB of memory", maxViolationBytes>>20)

// task is one constraint's evaluation of one subject.
type task struct {
	constraint *Constraint
	subject    *subject
	// blocked is why the task cannot be evaluated.
	blocked error
	// deferred marks a task that has no outcome after the first turns.
	deferred bool

	rego []rego.Violation
	cel  []cel.Violation
	err  error
}

// run evaluates tasks, among which those of one constraint are adjacent.
//
// Constraints run one after another. Against a deadline, one that runs away must
// not use up the time of the rest: so each gets a short turn, and those that
// outlast it start again side by side, each with all the time that is left. Those
// that wait on the network, or are slow in other reviews just now, go there at once.
func (r *review) run(ctx context.Context, tasks []task) {
	end, hurried := ctx.Deadline()
	all := tasks
	evaluated := make([]Evaluation, 0, len(tasks))
	var slow []func(deadline time.Time)
	for now := time.Now(); len(tasks) > 0; {
		c, n := tasks[0].constraint, 1
		for n < len(tasks) && tasks[n].constraint == c {
			n++
		}
		own := tasks[:n]
		evaluated = append(evaluated, Evaluation{Constraint: c})
		spent := &evaluated[len(evaluated)-1].Duration
		turn := r.settings.Timeout
		if hurried {
			turn = min(turn, firstTurn, end.Sub(now)/time.Duration(2*len(tasks))*time.Duration(n))
		}
		tasks = tasks[n:]
		if (hurried && c.callsOut) || r.turns(c).Busy() || (!r.evaluate(ctx, own, now.Add(turn)) && hurried) {
			own[0].deferred = true
			slow = append(slow, func(deadline time.Time) {
				start := time.Now()
				r.evaluate(ctx, own, deadline)
				*spent += time.Since(start)
			})
		}
		*spent = time.Since(now)
		now = now.Add(*spent)
	}
	if len(slow) > 0 {
		deadline := r.deadline(ctx)
		// A ratchet with no time to review the old object would deny what it should excuse.
		if spare := end.Add(-time.Until(end) / 4); spare.Before(deadline) && slices.ContainsFunc(all, r.mayRatchet) {
			deadline = spare
		}
		var group sync.WaitGroup
		for _, again := range slow {
			group.Go(func() { again(deadline) })
		}
		group.Wait()
	}
	r.result.Evaluated = evaluated
}

// deadline returns when an evaluation that starts now must end.
func (r *review) deadline(ctx context.Context) time.Time {
	deadline := time.Now().Add(r.settings.Timeout)
	if end, ok := ctx.Deadline(); ok && end.Before(deadline) {
		return end
	}
	return deadline
}

// evaluate runs the tasks of one constraint, and reports whether it was in time.
func (r *review) evaluate(ctx context.Context, tasks []task, deadline time.Time) bool {
	var late error
	kept := 0
	for i := range tasks {
		t := &tasks[i]
		if t.blocked != nil || t.subject.underivable != nil {
			continue
		}
		if t.rego, t.cel, t.err = nil, nil, late; late == nil {
			r.evaluateOne(ctx, t, deadline)
		}
		if errors.Is(t.err, context.DeadlineExceeded) {
			late = t.err
		}
		if len(tasks) > 1 {
			if kept += t.size(); kept > maxViolationBytes {
				abandon(tasks, t)
				return true
			}
		}
	}
	return late == nil
}

// size returns the memory that a task's violations take as findings.
func (t *task) size() int {
	size := bytesPerFinding * (len(t.rego) + len(t.cel))
	for _, v := range t.rego {
		size += len(v.Message) + v.Details.Size(maxViolationBytes)
	}
	return size
}

// abandon replaces all that the tasks have found with one fault.
func abandon(tasks []task, last *task) {
	for i := range tasks {
		tasks[i].rego, tasks[i].cel, tasks[i].err = nil, nil, nil
	}
	last.err = fmt.Errorf("template %s: %w", last.constraint.Template.Name, errTooMuch)
}

func (r *review) evaluateOne(ctx context.Context, t *task, deadline time.Time) {
	defer func() {
		if cause := recover(); cause != nil {
			t.err = fmt.Errorf("template %s failed with an internal error: %v", t.constraint.Template.Name, cause)
		}
	}()
	limits := limit.Limits{Deadline: deadline, Pool: r.pool, Turns: r.turns(t.constraint)}
	if t.err = r.evaluateWithin(ctx, t, limits); errors.Is(t.err, limit.ErrCrowded) {
		t.err = limit.Retry(ctx, limits, t.constraint.Template.queue, func(limits limit.Limits) error { return r.evaluateWithin(ctx, t, limits) })
	}
}

// turns returns nil where there is no need to take any: the caller bounds the
// reviews itself, or the constraint is slow because it waits.
func (r *review) turns(c *Constraint) limit.Turns {
	if r.pool == nil || c.callsOut {
		return nil
	}
	return c.Template.turns
}

func (r *review) evaluateWithin(ctx context.Context, t *task, limits limit.Limits) (err error) {
	if t.constraint.cel != nil {
		t.cel, err = t.constraint.cel.Eval(ctx, t.subject.cel, limits)
	} else {
		t.rego, err = t.constraint.rego.Eval(ctx, r.regoInput(t.subject, limits))
	}
	return err
}

func (r *review) regoInput(s *subject, limits limit.Limits) rego.Input {
	return rego.Input{Review: s.input, Inventory: r.context.inventory.Value(), Limits: limits}
}
