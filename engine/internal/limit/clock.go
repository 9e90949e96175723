// Package limit holds evaluations, of Rego and of CEL, to their time, and shares
// processors and memory among those that run side by side.
package limit

import (
	"context"
	"runtime"
	"time"
)

const (
	// headStart is how long an evaluation runs before it first makes way for others.
	headStart = 2 * time.Millisecond
	// slice is how long it runs each time after that.
	slice = 500 * time.Microsecond
)

// Limits are those of one evaluation. The zero value has none.
type Limits struct {
	// Deadline ends the evaluation as its context would, at less cost.
	Deadline time.Time
	// Pool lends it memory.
	Pool *Pool
	// Turns is where it waits for a processor once it has run for long.
	Turns Turns
	// share is what the pool has set aside for it.
	share int
}

// Clock returns the clock of an evaluation that begins now.
func (l Limits) Clock(ctx context.Context) Clock {
	return Clock{Context: ctx, Deadline: l.Deadline, turns: l.Turns}
}

// Turns lets the long evaluations of one template run a few at a time, in rotation.
// Go alone would give each its 10 ms, so behind a runaway in a few hundred
// requests every step of a sound one would wait for seconds.
type Turns chan struct{}

// NewTurns returns turns for as many evaluations as there are processors.
func NewTurns() Turns { return make(Turns, runtime.GOMAXPROCS(0)) }

// Busy reports whether a long evaluation would have to wait.
func (t Turns) Busy() bool { return t != nil && len(t) == cap(t) }

// Clock tells one evaluation when to stop, and when to make way.
type Clock struct {
	Context  context.Context
	Deadline time.Time
	turns    Turns
	// yieldAt is the time left at which the evaluation next makes way.
	yieldAt time.Duration
	hasTurn bool
}

// Check returns the reason why the evaluation must stop, if there is one.
// It may wait for the evaluation's turn, which Stop must then give up.
func (c *Clock) Check() error {
	if err := c.Context.Err(); err != nil || c.Deadline.IsZero() {
		return err
	}
	switch left := time.Until(c.Deadline); {
	case left <= 0:
		return context.DeadlineExceeded
	case c.yieldAt == 0:
		c.yieldAt = left - headStart
	case left < c.yieldAt:
		if err := c.yield(left); err != nil {
			return err
		}
		c.yieldAt = time.Until(c.Deadline) - slice
	}
	return nil
}

func (c *Clock) yield(left time.Duration) error {
	c.Stop()
	if c.turns != nil {
		select {
		case c.turns <- struct{}{}:
			c.hasTurn = true
		case <-c.Context.Done():
			return c.Context.Err()
		case <-time.After(left):
			return context.DeadlineExceeded
		}
	}
	// A goroutine that a channel wakes runs ahead of all others.
	runtime.Gosched()
	return nil
}

// Stop gives up the evaluation's turn, if it has one.
func (c *Clock) Stop() {
	if c.hasTurn {
		c.hasTurn = false
		<-c.turns
	}
}
