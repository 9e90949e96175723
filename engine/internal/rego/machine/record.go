package machine

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/basis"
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// This file makes the statements that can meet a level of the inventory leave a trail. All others stay as they are.

// levelsOf returns the registers that can hold data or a level of the inventory, each with the least depth of that.
func levelsOf(src *plan.Program) map[plan.Reg]int {
	depths := map[plan.Reg]int{plan.Data: 0}
	changed := src.Entry.Reads != nil
	flow := func(from, to plan.Reg, steps int) {
		depth, ok := depths[from]
		if known, seen := depths[to]; ok && depth+steps <= basis.MaxDepth && (!seen || depth+steps < known) {
			depths[to], changed = depth+steps, true
		}
	}
	for changed {
		changed = false
		for _, f := range src.Funcs {
			plan.Walk(f.Blocks, func(s *plan.Stmt) {
				switch {
				case s.Op == plan.Get:
					flow(s.Args[0], s.Dst, len(s.Path))
				case s.Op == plan.Lookup:
					flow(s.Args[0], s.Dst, 1)
				case s.Op == plan.Yield, s.Op == plan.Copy, isObjectGet(s):
					flow(s.Args[0], s.Dst, 0)
				case s.Op == plan.Call:
					for i, arg := range s.Args {
						flow(arg, s.Func.Params[i], 0)
					}
					flow(s.Func.Result, s.Dst, 0)
				}
			})
		}
	}
	return depths
}

func isObjectGet(s *plan.Stmt) bool { return s.Op == plan.Builtin && s.Name == "object.get" }

// recorded returns plain, which is s and then next, in a form that leaves a trail if one is wanted.
func (c *compiler) recorded(s *plan.Stmt, plain, next step) step {
	instead := c.recording(s, plain, next)
	if instead == nil {
		return plain
	}
	return func(m *machine) outcome {
		if m.trail.on() {
			return instead(m)
		}
		return plain(m)
	}
}

// records reports whether a statement may have something to record.
func (c *compiler) records(s *plan.Stmt) bool { return s.Reads != nil || c.note(s) != nil }

// recording returns nil for a statement that has nothing to record.
func (c *compiler) recording(s *plan.Stmt, plain, next step) step {
	switch calls := s.Op == plan.Call && s.Func.Reads != nil; {
	case calls && !s.Kept && s.Func.Surveys():
		return c.asking(s, next)
	case calls && s.Kept && s.Func.Names:
		// What is kept would count as read in full, though the caller may use little of it.
		return c.call(s, outletOf(s), next)
	}
	note := c.note(s)
	if s.Kept && s.Reads != nil {
		kept, joins, args := basis.Read{Use: basis.Reach, Code: s.Reads}, s.Op == plan.Join, s.Args
		return func(m *machine) outcome {
			if m.trail.add(kept); joins {
				m.use(m.regs[args[1]])
			}
			return plain(m)
		}
	}
	if note == nil {
		return nil
	}
	return func(m *machine) outcome {
		note(m)
		return plain(m)
	}
}

func (c *compiler) asking(s *plan.Stmt, next step) step {
	f, reads, args, out, at := c.funcs[s.Func], s.Func.Reads, s.Args, outletOf(s), c.scratch.from
	return func(m *machine) outcome {
		if !out.put(m, m.ask(question{m.trail.instance, f, reads}, m.gather(at, args))) {
			return failed
		}
		return next(m)
	}
}

// note returns what records a statement's use of its operands, or nil if none can be a level.
func (c *compiler) note(s *plan.Stmt) func(*machine) {
	args, path, lookup := s.Args, s.Path, s.Op == plan.Lookup
	if !slices.ContainsFunc(args, func(r plan.Reg) bool { _, ok := c.levels[r]; return ok }) {
		return nil
	}
	switch {
	case s.Op == plan.Call, s.Op == plan.Copy, s.Op == plan.Is, s.Op == plan.Defined, s.Op == plan.Undefined:
		return nil
	case s.Op == plan.Get:
		return func(m *machine) { m.descend(m.regs[args[0]], path) }
	case s.Op == plan.Lookup, isObjectGet(s):
		return func(m *machine) {
			keys := m.regs[args[1] : args[1]+1]
			if !lookup && keys[0].Kind() == value.Array {
				keys = keys[0].Elems()
			}
			m.descend(m.regs[args[0]], keys)
			for _, arg := range args[1:] {
				m.use(m.regs[arg])
			}
		}
	}
	return c.noteUse(s)
}

func (c *compiler) noteUse(s *plan.Stmt) func(*machine) {
	dst, args := s.Dst, s.Args
	switch s.Op {
	case plan.Yield:
		return func(m *machine) {
			if earlier := m.regs[dst]; earlier.Defined() {
				m.use(earlier)
				m.use(m.regs[args[0]])
			}
		}
	case plan.Equal, plan.NotEqual:
		// A level is an object whatever it holds, so it never equals a constant of another kind.
		if slices.ContainsFunc(s.Args, func(r plan.Reg) bool { return c.initial[r].Defined() && c.initial[r].Kind() != value.Object }) {
			return nil
		}
	default:
	}
	return func(m *machine) {
		for _, arg := range args {
			m.use(m.regs[arg])
		}
	}
}
