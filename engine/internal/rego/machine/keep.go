package machine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/wicket-policy/wicket/engine/internal/rego/builtin"
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// kept is a result, or the rows of a table, that outlives its evaluation. It never changes.
// Evaluations that miss it at the same moment each compute it, so that none waits for another.
type kept struct {
	result value.Value
	rows   *rows
	// data is the last version of data for which it is known to hold.
	data value.Value
}

// slot is where one statement keeps something.
type slot struct {
	// former is what latest replaced. It serves the reviews that began before the change.
	latest, former atomic.Pointer[kept]
	upkeep         builtin.Upkeep
}

// known returns what has been found to hold for this very data.
func (s *slot) known(data value.Value) *kept {
	s.upkeep.Asked()
	if k := s.latest.Load(); k == nil || k.data.Identity() == data.Identity() {
		return k
	}
	if k := s.former.Load(); k != nil && k.data.Identity() == data.Identity() {
		return k
	}
	return nil
}

// recall returns what is kept, if it holds for data.
func (s *slot) recall(data value.Value, reads *plan.Reads) *kept {
	if reads == nil {
		return s.latest.Load()
	}
	if k := s.known(data); k != nil {
		return k
	}
	k := s.latest.Load()
	if k == nil || !reads.Same(k.data, data) {
		return nil
	}
	return s.confirm(k, data)
}

// confirm notes that k also holds for data.
func (s *slot) confirm(k *kept, data value.Value) *kept {
	next := &kept{result: k.result, rows: k.rows, data: data}
	s.latest.CompareAndSwap(k, next)
	s.former.Store(k)
	return next
}

func (s *slot) remember(k kept) *kept {
	s.former.Store(s.latest.Swap(&k))
	return &k
}

// keep runs compute, the statement s alone, only when its result is not known.
func (c *compiler) keep(s *plan.Stmt, compute, next step) step {
	id := claim(&c.sizes.kept)
	c.alone[s] = follower{slot: id, run: recalling(id, s, compute, end)}
	return recalling(id, s, compute, next)
}

//go:noinline
func recalling(id int, s *plan.Stmt, compute, next step) step {
	reads, dst := s.Reads, s.Dst
	return func(m *machine) outcome {
		k := m.kept[id].recall(m.regs[plan.Data], reads)
		if k == nil {
			var fresh kept
			if compute(m) == reached {
				fresh.result = m.regs[dst]
			}
			if reads != nil {
				fresh.data = m.regs[plan.Data]
			}
			k = m.kept[id].remember(fresh)
		}
		if !k.result.Defined() {
			return failed
		}
		m.regs[dst] = k.result
		return next(m)
	}
}

// follower brings one slot up to date outside any review.
type follower struct {
	slot     int
	function *function
	// needs give run its operands.
	needs []step
	run   step
}

// follow lists the followers of a function that has just been compiled.
func (c *compiler) follow(src *plan.Func) {
	plan.Walk(src.Blocks, func(s *plan.Stmt) {
		if !s.Alone {
			return
		}
		f := c.alone[s]
		f.function = c.funcs[src]
		for _, need := range s.Needs {
			if need.Kept {
				f.needs = append(f.needs, c.alone[need].run)
			} else {
				f.needs = append(f.needs, c.stmt(need, end))
			}
		}
		c.followed = append(c.followed, f)
	})
	clear(c.alone)
}

// CatchUp brings what reviews have kept up to date with data, so that the next review does not have to.
// input needs only its parameters.
func (in *Instance) CatchUp(deadline time.Time, input, data value.Value) {
	for _, f := range in.program.followed {
		s := &in.kept[f.slot]
		if k := s.latest.Load(); k != nil && k.data.Identity() != data.Identity() {
			if time.Now().After(deadline) {
				return
			}
			s.upkeep.Do(func() { in.update(f, deadline, input, data) })
		}
	}
}

func (in *Instance) update(f follower, deadline time.Time, input, data value.Value) {
	m := in.program.pool.Get().(*machine)
	defer in.program.release(m)
	in.begin(context.Background(), m, schedule.Limits{Deadline: deadline}, input, data)
	f.function.use(m)
	for _, need := range f.needs {
		if need(m) != reached {
			return
		}
	}
	f.run(m)
}
