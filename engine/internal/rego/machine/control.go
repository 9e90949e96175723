package machine

import (
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// alternative is one of several blocks that run in turn.
type alternative struct {
	run   step
	label outcome
	// Unless subject is None, the block begins by testing that it holds text. That is how
	// Rego spells a table, so the test is made here, where it takes no call.
	subject plan.Reg
	text    string
}

func (c *compiler) alternative(b *plan.Block) (a alternative) {
	if len(b.Stmts) > 0 && b.Stmts[0].Op == plan.Equal {
		for i, arg := range b.Stmts[0].Args {
			if constant := c.initial[arg]; constant.Kind() == value.String {
				a.subject, a.text = b.Stmts[0].Args[1-i], constant.Str()
			}
		}
	}
	if a.subject != plan.None {
		b = &plan.Block{Stmts: b.Stmts[1:], Label: b.Label}
	}
	a.run, a.label = c.block(b)
	return a
}

func (c *compiler) each(blocks []*plan.Block, next step) step {
	if len(blocks) == 1 {
		run, label := c.block(blocks[0])
		return func(m *machine) outcome {
			if o := run(m); o.passes(label) {
				return o
			}
			return next(m)
		}
	}
	all := make([]alternative, len(blocks))
	for i, b := range blocks {
		all[i] = c.alternative(b)
	}
	return func(m *machine) outcome {
		for i := range all {
			a := &all[i]
			if a.subject != plan.None && !m.regs[a.subject].IsString(a.text) {
				continue
			}
			if o := a.run(m); o.passes(a.label) {
				return o
			}
		}
		return next(m)
	}
}

// body is each for the blocks of a function, after which nothing comes.
func (c *compiler) body(blocks []*plan.Block) step {
	if len(blocks) != 1 {
		return c.each(blocks, end)
	}
	only, _ := c.block(blocks[0])
	return only
}

func (c *compiler) not(s *plan.Stmt, next step) step {
	if only := s.Blocks[0].Stmts; len(only) == 1 && !only[0].Kept && !c.records(only[0]) {
		if negated := c.simple(only[0], true, next); negated != nil {
			return negated
		}
	}
	body, label := c.block(s.Blocks[0])
	return func(m *machine) outcome {
		switch o := body(m); {
		case o == reached:
			return failed
		case o.passes(label):
			return o
		}
		return next(m)
	}
}

func (c *compiler) scan(s *plan.Stmt, next step) step {
	source, key, dst := s.Args[0], s.Key, s.Dst
	body, label := c.block(s.Blocks[0])
	return func(m *machine) outcome {
		regs := m.regs
		collection := regs[source]
		switch collection.Kind() {
		case value.Object:
			for _, member := range collection.Members() {
				m.Tick(1)
				regs[key], regs[dst] = member.Key, member.Value
				if o := body(m); o.passes(label) {
					return o
				}
			}
		case value.Array:
			for i, elem := range collection.Elems() {
				m.Tick(1)
				regs[key], regs[dst] = value.NewInt(int64(i)), elem
				if o := body(m); o.passes(label) {
					return o
				}
			}
		case value.Set:
			for _, elem := range collection.Elems() {
				m.Tick(1)
				regs[key], regs[dst] = elem, elem
				if o := body(m); o.passes(label) {
					return o
				}
			}
		default:
		}
		return next(m)
	}
}

func (c *compiler) with(s *plan.Stmt, next step) step {
	root, source := s.Dst, s.Args[0]
	path := make([]string, len(s.Path))
	for i, key := range s.Path {
		path[i] = key.Str()
	}
	body, label := c.block(s.Blocks[0])
	return func(m *machine) outcome {
		saved, epoch := m.regs[root], m.epoch
		for i := range path {
			m.Charge(2 * value.Overhead * saved.At(path[:i]...).Len())
		}
		m.regs[root] = saved.WithAt(path, m.regs[source])
		m.newEpoch()
		o := body(m)
		m.regs[root], m.epoch = saved, epoch
		switch {
		case o == reached:
			return next(m)
		case o.passes(label):
			return o
		}
		return failed
	}
}
