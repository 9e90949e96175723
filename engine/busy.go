package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/workload"
)

const (
	// bytesPerSubject is about what reviewing an object takes besides the object.
	bytesPerSubject = 16 << 10
	// fewSubjects take no more than a few times the request's own memory, which is counted.
	fewSubjects = 4
	// maxWorkflows is how many are expanded at once, on a machine with more cores than memory.
	maxWorkflows = 4

	tooBusy = "it was not evaluated, because Wicket is overloaded"
)

// ErrBusy is the error of a review with a deadline that found no time or room beside the others. It may be tried again.
var ErrBusy = errors.New("too much is under review")

// shared is the scheduler, with the queues in which reviews begin.
type shared struct {
	*schedule.Scheduler
	// workflows is for objects that can imply hundreds of others, which cannot be interrupted.
	requests, workflows schedule.Queue
	// reserved holds the last value of input.review.wicket.reserved.
	reserved atomic.Value
	// crowded is nil unless the caller has limited room for the requests under review.
	crowded atomic.Pointer[func() bool]
}

func newShared(workers int) *shared {
	if most := runtime.GOMAXPROCS(0); workers <= 0 || workers > most {
		workers = most
	}
	return &shared{Scheduler: schedule.New(workers), workflows: schedule.Queue{Width: maxWorkflows}}
}

// newTicket sets the last eighth of the time that is left aside: nothing begins in it, and no template is entitled to it.
// An eighth of the request's whole time would leave a second review of it no time to wait for a worker.
func newTicket(received, end time.Time) schedule.Ticket {
	if received.IsZero() {
		received = time.Now()
	}
	return schedule.Ticket{Received: received, BeginBy: end.Add(-time.Until(end) / 8)}
}

// begin waits for a worker. The job is nil for a review that shares nothing.
func (r *review) begin(ctx context.Context, request *Request) (*schedule.Job, error) {
	if r.shared == nil {
		return nil, nil
	}
	queue := &r.shared.requests
	if workload.Multiplies(request.subject().value) {
		queue = &r.shared.workflows
	}
	return r.shared.begin(ctx, queue, r.ticket)
}

func (s *shared) begin(ctx context.Context, queue *schedule.Queue, ticket schedule.Ticket) (*schedule.Job, error) {
	job, err := s.Begin(ctx, queue, ticket)
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrBusy
	}
	return job, err
}

// keep counts what an object implies, which a limit on requests or on their bytes does not bound.
func (r *review) keep(subjects []*subject) (release func(), err error) {
	if r.shared == nil || len(subjects) <= fewSubjects {
		return func() {}, nil
	}
	size := 0
	for _, s := range subjects[1:] {
		size += bytesPerSubject + s.input.Field("object").Size(max(0, schedule.MaxShare-size))
	}
	release, ok := r.shared.Keep(size)
	if !ok {
		return nil, fmt.Errorf("%w: large workflows hold the memory", ErrBusy)
	}
	return release, nil
}

// settleUndecided turns the findings that stand for an unfinished evaluation into skips.
// It fails if the verdict depends on one.
func (r *review) settleUndecided() error {
	var undecided []Finding
	r.result.Findings = slices.DeleteFunc(r.result.Findings, func(f Finding) bool {
		if f.undecided {
			undecided = append(undecided, f)
		}
		return f.undecided
	})
	denied := r.result.Denied()
	var awaited []string
	for _, f := range undecided {
		c := f.Constraint
		if f.Action == Deny && !denied {
			awaited = append(awaited, c.Kind+"/"+c.Name)
		}
		if !r.skipped[Skip{c, tooBusy}] && f.Action != DryRun {
			r.result.Findings = append(r.result.Findings, Finding{Constraint: c, Action: Notice, Message: tooBusy})
		}
		r.skip(c, tooBusy)
	}
	if len(awaited) > 0 {
		return fmt.Errorf("%w: there was no time left for %s", ErrBusy, strings.Join(slices.Compact(awaited), ", "))
	}
	return nil
}
