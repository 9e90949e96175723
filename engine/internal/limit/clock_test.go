package limit

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestLongEvaluationsTakeTurns(t *testing.T) {
	turns := make(Turns, 1)
	begin := func(left time.Duration) *Clock {
		return &Clock{Context: t.Context(), Deadline: time.Now().Add(left), turns: turns}
	}
	runUntil := func(c *Clock, done func() bool) (err error) {
		for err == nil && !done() {
			err = c.Check()
		}
		return err
	}
	first := begin(time.Hour)
	if err := runUntil(first, turns.Busy); err != nil {
		t.Fatal(err)
	}
	if err := begin(time.Hour).Check(); err != nil {
		t.Errorf("one that has just begun: %v", err)
	}
	late := begin(20 * time.Millisecond)
	if err := runUntil(late, func() bool { return late.hasTurn }); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while the turn is taken: got %v", err)
	}

	finished := make(chan error, 1)
	go func() {
		second := begin(time.Minute)
		err := runUntil(second, func() bool { return second.hasTurn })
		second.Stop()
		finished <- err
	}()
	if err := errors.Join(runUntil(first, func() bool { return len(finished) > 0 }), <-finished); err != nil {
		t.Errorf("beside one that never ends: %v", err)
	}
	if first.Stop(); turns.Busy() {
		t.Error("the turn was not given up")
	}
}
