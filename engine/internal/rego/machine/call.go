package machine

import (
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

type function struct {
	id     int
	params []plan.Reg
	result plan.Reg
	body   step
}

// run evaluates f on the arguments that are in its registers.
func (f *function) run(m *machine) value.Value {
	m.Tick(1)
	m.regs[f.result] = value.Value{}
	f.body(m)
	m.computed[f.id] = m.epoch
	return m.regs[f.result]
}

// call does not evaluate again what the callee's registers still hold. So a rule
// runs once in an evaluation, and a function once for a run of equal calls.
func (c *compiler) call(s *plan.Stmt, next step) step {
	f, args, dst := c.funcs[s.Func], s.Args, s.Dst
	return func(m *machine) outcome {
		regs, known := m.regs, m.computed[f.id] == m.epoch
		for i, param := range f.params {
			if arg := regs[args[i]]; arg.Identity() != regs[param].Identity() {
				regs[param], known = arg, false
			}
		}
		result := regs[f.result]
		if !known {
			result = f.run(m)
		}
		if !result.Defined() {
			return failed
		}
		regs[dst] = result
		return next(m)
	}
}

func (c *compiler) builtin(s *plan.Stmt, next step) step {
	f, args, dst := c.library.Func(s.Name), s.Args, s.Dst
	from, to := c.window(len(args))
	return func(m *machine) outcome {
		result := f(&m.Call, m.gather(from, to, args))
		if !result.Defined() {
			return failed
		}
		m.regs[dst] = result
		return next(m)
	}
}

// gather copies registers into a window.
func (m *machine) gather(from, to int, args []plan.Reg) []value.Value {
	window := m.regs[from:to:to]
	for i, arg := range args {
		window[i] = m.regs[arg]
	}
	return window
}
