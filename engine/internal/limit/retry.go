package limit

import (
	"context"
	"errors"
	"time"
)

const (
	// firstShare is what is set aside for an evaluation that starts again in the pool. It
	// grows fourfold with each attempt, and beyond largestShare only a seat will do.
	firstShare   = 4 << 20
	largestShare = PoolSize / 4
	// pollInterval is how often one that waits looks for room.
	pollInterval = 20 * time.Millisecond
)

// Queue is where the evaluations of one template wait for a seat. It lets one through
// at a time, so that a template cannot keep the seats from the others.
type Queue chan struct{}

// NewQueue returns an empty queue.
func NewQueue() Queue { return make(Queue, 1) }

// Retry repeats an evaluation that has ended with ErrCrowded under limits, until
// it has had the room that it needs or its time is over.
func Retry(ctx context.Context, limits Limits, queue Queue, evaluate func(Limits) error) error {
	ctx, cancel := context.WithDeadline(ctx, limits.Deadline)
	defer cancel()
	for limits.share = firstShare; ; limits.share *= 4 {
		if err := limits.attempt(ctx, queue, evaluate); !errors.Is(err, ErrCrowded) {
			return err
		}
	}
}

// attempt evaluates with a share of the pool or in a seat, whichever comes first.
func (l Limits) attempt(ctx context.Context, queue Queue, evaluate func(Limits) error) error {
	var poll <-chan time.Time
	if l.share <= largestShare {
		poll = time.Tick(pollInterval)
	}
	for {
		select {
		case queue <- struct{}{}:
			defer func() { <-queue }()
			return l.seated(ctx, evaluate)
		case <-poll:
			if l.Pool.borrow(l.share) {
				defer l.Pool.give(l.share)
				return evaluate(l)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l Limits) seated(ctx context.Context, evaluate func(Limits) error) error {
	select {
	case l.Pool.seats <- struct{}{}:
		defer func() { <-l.Pool.seats }()
		return evaluate(Limits{Deadline: l.Deadline, Turns: l.Turns})
	case <-ctx.Done():
		return ctx.Err()
	}
}
