package machine

import (
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// kept is a result, or an index, that outlives its evaluation. Evaluations that
// miss it at the same moment each compute it, so that none waits for another.
type kept struct {
	result value.Value
	index  *index
	// data is the last version of data for which it is known to hold.
	data value.Value
}

// recall returns what is kept under id, if it holds for the present data.
func (m *machine) recall(id int, reads *plan.Reads) *kept {
	k := m.kept[id].Load()
	if k == nil || reads == nil || k.data.Identity() == m.regs[plan.Data].Identity() {
		return k
	}
	if !reads.Same(k.data, m.regs[plan.Data]) {
		return nil
	}
	return m.remember(id, reads, *k)
}

func (m *machine) remember(id int, reads *plan.Reads, k kept) *kept {
	if reads != nil {
		k.data = m.regs[plan.Data]
	}
	m.kept[id].Store(&k)
	return &k
}

// keep runs compute, the statement s alone, only when its result is not known.
func (c *compiler) keep(s *plan.Stmt, compute, next step) step {
	id, reads, dst := claim(&c.sizes.kept), s.Reads, s.Dst
	return func(m *machine) outcome {
		k := m.recall(id, reads)
		if k == nil {
			var result value.Value
			if compute(m) == reached {
				result = m.regs[dst]
			}
			k = m.remember(id, reads, kept{result: result})
		}
		if !k.result.Defined() {
			return failed
		}
		m.regs[dst] = k.result
		return next(m)
	}
}
