package limit

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"
)

const (
	// PoolSize is how many bytes a Pool lends in all.
	PoolSize = 64 << 20
	// unlent is what an evaluation may build without a loan, and the step by which a loan grows.
	// Nearly all stay below it, and so never meet the others.
	unlent = 128 << 10
	// seats is how many evaluations may run at once outside the pool.
	seats = 2
)

// ErrCrowded ends an evaluation for which the pool has no room. It is no fault of
// the policy: the evaluation should start again in a seat.
var ErrCrowded = errors.New("other evaluations hold the memory")

// Pool bounds the memory of evaluations that run side by side. The limit of each one
// does not: a policy that allocates without end does so in every request.
//
// Evaluations borrow from the pool as they grow. One that is refused drops all that it
// has built, and waits for one of a few seats, in which only its own limit holds.
type Pool struct {
	lent  atomic.Int64
	seats chan struct{}
}

// NewPool returns a pool that has lent nothing.
func NewPool() *Pool { return &Pool{seats: make(chan struct{}, seats)} }

// Queue is where the evaluations of one template wait for a seat. It lets one through
// at a time, so that a template cannot keep the seats from the others.
type Queue chan struct{}

// NewQueue returns an empty queue.
func NewQueue() Queue { return make(Queue, 1) }

// Seat waits for a seat, and calls evaluate in it.
func (p *Pool) Seat(ctx context.Context, deadline time.Time, queue Queue, evaluate func()) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for _, places := range []chan struct{}{queue, p.seats} {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	evaluate()
	return nil
}

// Loan is what one evaluation holds of a pool. Without a pool it has no bound.
type Loan struct {
	Pool  *Pool
	bytes int
}

// Cover makes the loan enough for total bytes, and returns how many it is enough for.
func (l *Loan) Cover(total int) (int, error) {
	if l.Pool == nil {
		return math.MaxInt, nil
	}
	if total > unlent+l.bytes {
		more := total - l.bytes
		// What cannot fit must not be counted even for a moment, or it would turn others away.
		for {
			lent := l.Pool.lent.Load()
			if int64(more) > PoolSize-lent {
				return 0, ErrCrowded
			}
			if l.Pool.lent.CompareAndSwap(lent, lent+int64(more)) {
				break
			}
		}
		l.bytes = total
	}
	return unlent + l.bytes, nil
}

// Return gives all back.
func (l *Loan) Return() {
	if l.bytes > 0 {
		l.Pool.lent.Add(-int64(l.bytes))
		l.bytes = 0
	}
}
