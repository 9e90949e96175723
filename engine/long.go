package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/schedule"
)

// longEvaluation is a constraint whose tasks have outlasted their first turn.
type longEvaluation struct {
	*Evaluation
	tasks []task
	// own is the time that its last attempt has had, without any waiting.
	own time.Duration
}

// runLong evaluates constraints side by side, in a review that has used some time already.
// What is cut short has timed out if its template has had all its time, and else had to wait too long.
func (r *review) runLong(ctx context.Context, long []longEvaluation, used time.Duration, mayRatchet bool) {
	ticket := r.ticket
	if end, _ := ctx.Deadline(); mayRatchet {
		// A ratchet with no time to review the old object could not excuse anything.
		end = end.Add(-end.Sub(ticket.Received) / 4)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, end)
		defer cancel()
		ticket = newTicket(ticket.Received, end)
	}
	allowed := ticket.BeginBy.Sub(ticket.Received)
	allowed = min(allowed-min(used, allowed/4), r.settings.Timeout)

	var group sync.WaitGroup
	for i := range long {
		group.Go(func() { r.evaluateLong(ctx, &long[i], ticket, allowed) })
	}
	group.Wait()
	// The constraints of one template wait for each other, which is the template's own doing.
	computed := map[*Template]time.Duration{}
	for _, l := range long {
		if !l.Constraint.callsOut {
			computed[l.Constraint.Template] += l.own
		}
	}
	for _, l := range long {
		timedOut := r.shared == nil || (l.own > 0 && max(l.own, computed[l.Constraint.Template]) >= allowed)
		for i := range l.tasks {
			if t := &l.tasks[i]; errors.Is(t.err, schedule.ErrNoRoom) || (cutShort(t.err) && !timedOut) {
				t.err = ErrBusy
			}
		}
	}
}

// evaluateLong waits in the template's queue, and again with more memory for as long as it lacks some.
func (r *review) evaluateLong(ctx context.Context, l *longEvaluation, ticket schedule.Ticket, allowed time.Duration) {
	for !r.losesPlace(l.tasks) {
		var limits schedule.Limits
		var err error
		if r.shared != nil {
			if limits.Job, err = r.shared.Begin(ctx, l.Constraint.Template.queue, ticket); err != nil {
				return
			}
		}
		limits.Deadline = time.Now().Add(allowed)
		err = r.evaluate(ctx, l.tasks, limits)
		limits.Job.End()
		l.own = allowed - time.Until(limits.End())
		l.Duration += l.own
		if !errors.Is(err, schedule.ErrNoRoom) {
			return
		}
		ticket.Memory = limits.Job.Wanted()
	}
}
