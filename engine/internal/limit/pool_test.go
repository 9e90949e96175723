package limit

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestAFullPoolTurnsAwayOnlyThoseThatBorrow(t *testing.T) {
	pool := NewPool()
	greedy, small, large := Loan{Pool: pool}, Loan{Pool: pool}, Loan{Pool: pool}
	for _, step := range []struct {
		loan  *Loan
		total int
		want  error
	}{
		{&greedy, PoolSize / 2, nil}, {&greedy, PoolSize, nil}, {&greedy, 2 * PoolSize, ErrCrowded},
		{&small, unlent, nil}, {&large, unlent + 1, ErrCrowded}, {&Loan{}, 2 * PoolSize, nil},
	} {
		if room, err := step.loan.Cover(step.total); !errors.Is(err, step.want) || (err == nil && room < step.total) {
			t.Errorf("for %d bytes: got room for %d, %v; want %v", step.total, room, err, step.want)
		}
	}
	greedy.Return()
	if _, err := large.Cover(PoolSize); err != nil {
		t.Errorf("once all is returned: %v", err)
	}
}

// retry calls evaluate as Retry lets it, and returns whether that was in a seat.
func retry(t *testing.T, pool *Pool, queue Queue, patience time.Duration, evaluate func(Limits) error) (seated bool, err error) {
	err = Retry(t.Context(), Limits{Pool: pool, Deadline: time.Now().Add(patience)}, queue, func(l Limits) error {
		seated = l.Pool == nil
		return evaluate(l)
	})
	return seated, err
}

func TestATemplateTakesOneSeatOfTwo(t *testing.T) {
	pool, first, second, third := NewPool(), NewQueue(), NewQueue(), NewQueue()
	pool.borrow(PoolSize)
	get := func(queue Queue, meanwhile func()) {
		t.Helper()
		if seated, err := retry(t, pool, queue, time.Minute, func(Limits) error { meanwhile(); return nil }); !seated || err != nil {
			t.Errorf("seated: %t, %v", seated, err)
		}
	}
	miss := func(queue Queue, why string) {
		t.Helper()
		if _, err := retry(t, pool, queue, 3*pollInterval, func(Limits) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", why, err)
		}
	}
	get(first, func() {
		miss(first, "the template has one")
		get(second, func() { miss(third, "both are taken") })
		get(third, func() {})
	})
}

func TestRoomInThePoolServesWhileTheSeatIsTaken(t *testing.T) {
	pool, queue := NewPool(), NewQueue()
	queue <- struct{}{}
	pool.borrow(PoolSize - largestShare)
	seated, err := retry(t, pool, queue, time.Minute, func(l Limits) error {
		if l.share < largestShare {
			return ErrCrowded
		}
		loan := l.Loan()
		defer loan.Return()
		_, err := loan.Cover(largestShare)
		return err
	})
	if seated || err != nil || pool.lent.Load() != PoolSize-largestShare {
		t.Errorf("seated: %t, %v, with %d bytes lent afterwards", seated, err, pool.lent.Load())
	}
}
