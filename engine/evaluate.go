package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/basis"
	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	// firstTurn is how long a constraint may run before it has to go to its template's queue.
	firstTurn = 10 * time.Millisecond
	// briefTurn takes its place while that queue is backed up, and once a review has had maxTurns.
	briefTurn = time.Millisecond
	maxTurns  = 50 * time.Millisecond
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

	violations []evaluator.Violation
	err        error
}

// run evaluates tasks, among which those of one constraint are adjacent, and ends the job.
//
// Constraints run one after another. Against a deadline, one that runs away must not use
// up the time of the rest: so each gets a short turn, and those that outlast it begin again
// side by side. Those that wait on the network go there at once.
func (r *review) run(ctx context.Context, job *schedule.Job, tasks []task) {
	all, timed := tasks, !r.ticket.BeginBy.IsZero()
	evaluated := make([]Evaluation, 0, len(tasks))
	var long []longEvaluation
	start := time.Now()
	for now := start; len(tasks) > 0; {
		c, n := tasks[0].constraint, 1
		for n < len(tasks) && tasks[n].constraint == c {
			n++
		}
		turn := r.settings.Timeout
		if timed {
			if turn = min(turn, turnOf(c, now.Sub(start))); r.losesTurn(tasks[:n], now) {
				turn = 0
			}
		}
		short := r.evaluate(ctx, tasks[:n], schedule.Limits{Deadline: now.Add(turn), Job: job})
		spent := time.Since(now)
		evaluated = append(evaluated, Evaluation{Constraint: c, Duration: spent})
		if short != nil && timed {
			long = append(long, longEvaluation{Evaluation: &evaluated[len(evaluated)-1], tasks: tasks[:n]})
		}
		tasks, now = tasks[n:], now.Add(spent)
	}
	job.End()
	if len(long) > 0 {
		r.runLong(ctx, long, time.Since(start), slices.ContainsFunc(all, r.mayRatchet))
	}
	r.result.Evaluated = evaluated
}

// turnOf returns how long a constraint may run at first, in a review that has run for so long.
func turnOf(c *Constraint, elapsed time.Duration) time.Duration {
	switch {
	case c.callsOut:
		return 0
	case elapsed > maxTurns, c.Template.queue.BackedUp():
		return briefTurn
	}
	return firstTurn
}

// cutShort reports whether an evaluation might end otherwise if it were tried again.
func cutShort(err error) bool {
	return err != nil && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, schedule.ErrNoRoom))
}

// evaluate runs the tasks of one constraint. If they are cut short it returns why, as each that is left does.
func (r *review) evaluate(ctx context.Context, tasks []task, limits schedule.Limits) (short error) {
	kept := 0
	for i := range tasks {
		t := &tasks[i]
		if t.violations, t.err = nil, nil; t.blocked != nil || t.subject.underivable != nil {
			continue
		}
		if t.err = short; short == nil {
			t.err = r.evaluateOne(ctx, t, limits)
		}
		if cutShort(t.err) {
			short = t.err
		}
		if len(tasks) > 1 {
			if kept += t.size(); kept > maxViolationBytes {
				abandon(tasks, t)
				return nil
			}
		}
	}
	return short
}

// size returns the memory that a task's violations take as findings.
func (t *task) size() int {
	size := bytesPerFinding * len(t.violations)
	for _, v := range t.violations {
		size += len(v.Message) + v.Details.Size(maxViolationBytes)
	}
	return size
}

// abandon replaces all that the tasks have found with one fault.
func abandon(tasks []task, last *task) {
	for i := range tasks {
		tasks[i].violations, tasks[i].err = nil, nil
	}
	last.err = fmt.Errorf("template %s: %w", last.constraint.Template.Name, errTooMuch)
}

func (r *review) evaluateOne(ctx context.Context, t *task, limits schedule.Limits) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("template %s failed with an internal error: %v", t.constraint.Template.Name, cause)
		}
	}()
	if t.constraint.native != nil {
		t.violations, err = evaluateNative(ctx, t, limits)
		return err
	}
	t.violations, err = t.constraint.code.Eval(ctx, r.inputOf(t.constraint, t.subject, limits))
	return err
}

func (r *review) inputOf(c *Constraint, s *subject, limits schedule.Limits) evaluator.Input {
	layer := r.layerFor(c.Template, s)
	in := evaluator.Input{Review: s.input, Inventory: r.inventory.layer(layer), Limits: limits, Prepared: s.prepared, Recorder: basis.Recorder{Log: r.log, Layer: layer}}
	if c.FilesOnly {
		file := r.file
		if r.settings.KubeVersion != "" {
			file = file.With("kubeVersion", value.NewString(r.settings.KubeVersion))
		}
		in.Review, in.Prepared = s.input.With("file", file), nil
	}
	return in
}
