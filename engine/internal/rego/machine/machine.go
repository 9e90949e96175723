// Package machine runs a plan.Program as Go closures.
//
// Each statement becomes a closure that does its work on the registers and then
// calls the closure of the next. All the state of an evaluation is in a machine,
// which is pooled, so a statement allocates only the value that it builds.
//
// Where Go inlines a function that makes a closure, it inlines nothing into that closure, which
// then takes twice as long. So the small ones are marked go:noinline, here and in builtin and cel.
package machine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/wicket-policy/wicket/engine/internal/rego/builtin"
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// step runs a statement and those after it in its block.
type step func(*machine) outcome

// outcome is how a block ended. One above zero is the label of a block to leave.
type outcome int

const (
	failed  outcome = 0
	reached outcome = -1
)

// passes reports whether the outcome leads out of more than the block with label.
func (o outcome) passes(label outcome) bool { return o > 0 && o != label }

type machine struct {
	builtin.Call
	regs []value.Value
	// epoch names the present input and data.
	epoch, epochs uint64
	calls         []calls
	// ran lists the functions whose registers need clearing, which in a large template are few.
	ran []*function
	// lists are where Collects gather, and searches are the state of Joins.
	lists    []list
	searches []search
	kept     []slot
	// filling is the table that the innermost kept loop is adding to.
	filling *filling
	shared  *share.Values
	trail   trail
}

// Program is a plan as closures. It is safe for concurrent use.
type Program struct {
	entry *function
	// constants are the first registers.
	constants []value.Value
	sizes     sizes
	// scratch is the window of the statements that are done with theirs at once.
	scratch span
	pool    sync.Pool
	derived *builtin.Cache
	// followed lists what is kept and can be brought up to date outside any review.
	followed []follower
	// reads is the most that an evaluation reads of data. overrides says that it may replace data.
	reads     *plan.Reads
	overrides bool
}

// sizes counts the parts of a machine that statements have claimed.
type sizes struct{ regs, funcs, lists, searches, kept int }

// Instance is a Program for one value of input.parameters, and holds the results
// that are kept between evaluations. It is safe for concurrent use.
type Instance struct {
	program *Program
	kept    []slot
	// parameters is input without its review. It is set by the first RunRecorded.
	parameters atomic.Pointer[value.Value]
}

// NewInstance returns an instance that has kept nothing yet.
func (p *Program) NewInstance() *Instance {
	return &Instance{program: p, kept: make([]slot, p.sizes.kept)}
}

func (p *Program) newMachine() any {
	regs := make([]value.Value, p.sizes.regs)
	copy(regs, p.constants)
	return &machine{
		regs:     regs,
		calls:    make([]calls, p.sizes.funcs),
		lists:    make([]list, p.sizes.lists),
		searches: make([]search, p.sizes.searches),
	}
}

// Run returns the value of the entry rule. The parameters in input must be the
// same in every call, and its review in all that are given the same shared values, which may be nil.
// builtin.ErrInterpret means that the interpreter must decide.
func (in *Instance) Run(ctx context.Context, limits schedule.Limits, input, data value.Value, shared *share.Values) (result value.Value, err error) {
	p := in.program
	m := p.pool.Get().(*machine)
	defer p.release(m)
	defer builtin.Recover(&err)

	in.begin(ctx, m, limits, input, data)
	m.shared = shared
	result = p.entry.run(m)
	m.Bound(result)
	return result, nil
}

func (in *Instance) begin(ctx context.Context, m *machine, limits schedule.Limits, input, data value.Value) {
	m.Begin(ctx, limits, in.program.derived)
	m.Check()
	m.newEpoch()
	m.regs[plan.Input], m.regs[plan.Data], m.kept = input, data, in.kept
}

func (m *machine) newEpoch() {
	m.epochs++
	m.epoch = m.epochs
}

// release returns m to the pool with nothing in it that keeps a request alive.
func (p *Program) release(m *machine) {
	m.End()
	m.regs[plan.Input], m.regs[plan.Data] = value.Value{}, value.Value{}
	clear(m.regs[p.scratch.from:p.scratch.to])
	for _, f := range m.ran {
		clear(m.regs[f.frame.from:f.frame.to])
		clear(m.regs[f.windows.from:f.windows.to])
		m.calls[f.id].ran = false
	}
	m.ran = m.ran[:0]
	for i := range m.lists {
		if l := &m.lists[i]; len(l.values) > 0 {
			l.reset()
		}
	}
	clear(m.searches)
	m.kept, m.shared, m.filling = nil, nil, nil
	p.pool.Put(m)
}
