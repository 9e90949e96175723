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

func TestATemplateTakesOneSeatOfTwo(t *testing.T) {
	pool, first, second := NewPool(), NewQueue(), NewQueue()
	get := func(queue Queue, evaluate func()) {
		t.Helper()
		if err := pool.Seat(t.Context(), time.Now().Add(time.Minute), queue, evaluate); err != nil {
			t.Error(err)
		}
	}
	miss := func(queue Queue, why string) {
		t.Helper()
		err := pool.Seat(t.Context(), time.Now().Add(10*time.Millisecond), queue, func() { t.Error("got a seat, though", why) })
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", why, err)
		}
	}
	third := NewQueue()
	get(first, func() {
		miss(first, "the template has one")
		get(second, func() { miss(third, "both are taken") })
		get(third, func() {})
	})
}
