package limit

import (
	"errors"
	"math"
	"sync/atomic"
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
// the policy: call Retry.
var ErrCrowded = errors.New("other evaluations hold the memory")

// Pool bounds the memory of evaluations that run side by side. The limit of each one
// does not: a policy that allocates without end does so in every request.
//
// Evaluations borrow from the pool as they grow. One that is refused drops all that it
// has built, and waits for room or for one of a few seats, in which only its own limit holds.
type Pool struct {
	lent  atomic.Int64
	seats chan struct{}
}

// NewPool returns a pool that has lent nothing.
func NewPool() *Pool { return &Pool{seats: make(chan struct{}, seats)} }

// borrow takes bytes if they are there. What does not fit must not be counted
// even for a moment, or it would turn others away.
func (p *Pool) borrow(bytes int) bool {
	for {
		lent := p.lent.Load()
		if int64(bytes) > PoolSize-lent {
			return false
		}
		if p.lent.CompareAndSwap(lent, lent+int64(bytes)) {
			return true
		}
	}
}

func (p *Pool) give(bytes int) { p.lent.Add(-int64(bytes)) }

// Loan is what one evaluation holds of a pool. Without a pool it has no bound.
type Loan struct {
	Pool *Pool
	// share was borrowed for the evaluation before it began, and bytes since.
	share, bytes int
}

// Loan returns the loan of an evaluation that begins now.
func (l Limits) Loan() Loan { return Loan{Pool: l.Pool, share: l.share} }

// Cover makes the loan enough for total bytes, and returns how many it is enough for.
func (l *Loan) Cover(total int) (int, error) {
	if l.Pool == nil {
		return math.MaxInt, nil
	}
	if more := total - l.share - l.bytes; more > unlent {
		if !l.Pool.borrow(more) {
			return 0, ErrCrowded
		}
		l.bytes += more
	}
	return unlent + l.share + l.bytes, nil
}

// Return gives back what Cover has borrowed.
func (l *Loan) Return() {
	if l.bytes > 0 {
		l.Pool.give(l.bytes)
		l.bytes = 0
	}
}
