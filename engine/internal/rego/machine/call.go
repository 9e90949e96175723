package machine

import (
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// remembered is how many calls of a costly function an evaluation remembers. The
// rules of a template tend to ask the same questions of each container in turn.
const remembered = 8

type function struct {
	id     int
	params []plan.Reg
	result plan.Reg
	body   step
	// memory is the first register of a window with room for some calls, each
	// as its arguments and then its result.
	memory, room int
	// frame and windows are the registers that a call can change.
	frame, windows span
	// shared is set for a rule or a function that other templates may have too.
	shared *share.Fingerprint
}

// span is a run of adjacent registers.
type span struct{ from, to int }

// calls counts the calls of a function since its memory was last valid.
type calls struct {
	epoch uint64
	count int
	// ran says that the function's registers need clearing.
	ran bool
}

func (c *compiler) function(src *plan.Func) *function {
	windows := c.sizes.regs
	f := &function{
		id: claim(&c.sizes.funcs), params: src.Params, result: src.Result, body: c.body(src.Blocks),
		frame: span{int(src.From), int(src.To)}, shared: src.Shared,
	}
	plan.Walk(src.Blocks, func(s *plan.Stmt) {
		if len(f.params) > 0 && (s.Op == plan.Scan || (s.Op == plan.Call && len(s.Args) > 0)) {
			f.room = remembered
		}
	})
	f.memory, _ = c.window(f.room * (len(f.params) + 1))
	f.windows = span{windows, c.sizes.regs}
	return f
}

// use notes that f is about to have its registers written.
func (f *function) use(m *machine) {
	if seen := &m.calls[f.id]; !seen.ran {
		seen.ran, m.ran = true, append(m.ran, f)
	}
}

// run evaluates f on the arguments that are in its registers.
func (f *function) run(m *machine) value.Value {
	f.use(m)
	m.Tick(1)
	m.regs[f.result] = value.Value{}
	f.body(m)
	return m.regs[f.result]
}

// first evaluates a rule, whose value is in its register from then on.
func (f *function) first(m *machine) {
	if f.shared != nil && m.shared != nil {
		f.share(m)
	} else {
		f.run(m)
	}
	m.calls[f.id].epoch = m.epoch
}

// recall evaluates f unless it has lately been given the very same arguments.
func (f *function) recall(m *machine) value.Value {
	seen, regs, n := &m.calls[f.id], m.regs, len(f.params)
	if seen.epoch != m.epoch {
		seen.epoch, seen.count = m.epoch, 0
	}
search:
	for i := range min(seen.count, f.room) {
		call := regs[f.memory+i*(n+1):]
		for j, param := range f.params {
			if call[j].Identity() != regs[param].Identity() {
				continue search
			}
		}
		return call[n]
	}
	result, at := f.run(m), f.memory+seen.count%remembered*(n+1)
	m.gather(at, f.params)
	regs[at+n] = result
	seen.count++
	return result
}

//go:noinline
func (c *compiler) call(s *plan.Stmt, out outlet, next step) step {
	f, args := c.funcs[s.Func], s.Args
	if len(args) == 0 {
		return func(m *machine) outcome {
			if m.calls[f.id].epoch != m.epoch {
				f.first(m)
			}
			if !out.put(m, m.regs[f.result]) {
				return failed
			}
			return next(m)
		}
	}
	return func(m *machine) outcome {
		regs := m.regs
		for i, param := range f.params {
			regs[param] = regs[args[i]]
		}
		var result value.Value
		switch {
		case f.sharesCall(m):
			result = f.shareCall(m)
		case f.room > 0:
			result = f.recall(m)
		default:
			result = f.run(m)
		}
		if !out.put(m, result) {
			return failed
		}
		return next(m)
	}
}

func (c *compiler) builtin(s *plan.Stmt, out outlet, next step) step {
	fast, general := c.library.Func(s.Name)
	args, at := s.Args, c.scratch.from
	return func(m *machine) outcome {
		operands := m.gather(at, args)
		result, ok := fast(&m.Call, operands)
		if !ok {
			result = general(&m.Call, operands)
		}
		if !out.put(m, result) {
			return failed
		}
		return next(m)
	}
}

// gather copies registers into the window that begins at a register.
func (m *machine) gather(at int, args []plan.Reg) []value.Value {
	regs := m.regs
	window := regs[at : at+len(args) : at+len(args)]
	for i, arg := range args {
		window[i] = regs[arg]
	}
	return window
}
