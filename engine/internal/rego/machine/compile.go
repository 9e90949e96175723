package machine

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/rego/builtin"
	"github.com/wicket-policy/wicket/engine/internal/rego/plan"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

type compiler struct {
	*Program
	library *builtin.Library
	initial []value.Value
	funcs   map[*plan.Func]*function
	// collects and joins are the Collects and Joins around the current statement.
	collects map[plan.Reg]collector
	joins    []*join
	// levels has the registers that can hold a level of the inventory.
	levels map[plan.Reg]int
	// tables has the loop that keeps the rows of a Collect, while its statements are compiled.
	tables map[plan.Reg]*table
	// alone has, for the kept statements of the current function, how to run each by itself.
	alone map[*plan.Stmt]follower
}

// Compile makes closures of a plan, none of which keeps a statement alive, with the built-ins of library. derived may be nil.
func Compile(src *plan.Program, library *builtin.Library, derived *builtin.Cache) *Program {
	c := compiler{
		Program: &Program{constants: slices.Clone(src.Initial[:src.Entry.From]), sizes: sizes{regs: len(src.Initial)}, derived: derived},
		library: library, initial: src.Initial,
		funcs: map[*plan.Func]*function{}, collects: map[plan.Reg]collector{},
		tables: map[plan.Reg]*table{}, alone: map[*plan.Stmt]follower{},
	}
	c.levels, c.reads, c.overrides = levelsOf(src), src.Entry.Reads, src.Overrides()
	widest := 0
	for _, f := range src.Funcs {
		plan.Walk(f.Blocks, func(s *plan.Stmt) { widest = max(widest, len(s.Args)) })
	}
	c.scratch.from, c.scratch.to = c.window(widest)
	for _, f := range src.Funcs {
		c.funcs[f] = c.function(f)
		c.follow(f)
	}
	c.entry = c.funcs[src.Entry]
	c.pool.New = c.newMachine
	return c.Program
}

func claim(count *int) int {
	*count++
	return *count - 1
}

// window claims n adjacent registers, in which to hand values over as a slice.
func (c *compiler) window(n int) (from, to int) {
	c.sizes.regs += n
	return c.sizes.regs - n, c.sizes.regs
}

// outlet is where a statement leaves its result.
type outlet struct {
	dst plan.Reg
	// truthy makes a false result fail, and negated turns the statement into its own "not".
	truthy, negated bool
}

func outletOf(s *plan.Stmt) outlet { return outlet{dst: s.Dst, truthy: s.Truthy} }

// put reports whether the statement has succeeded.
func (o outlet) put(m *machine, result value.Value) bool {
	if !result.Defined() || (o.truthy && result.IsFalse()) {
		return o.negated
	}
	m.regs[o.dst] = result
	return !o.negated
}

func end(*machine) outcome { return reached }

func (c *compiler) block(b *plan.Block) (step, outcome) {
	next := end
	for _, s := range slices.Backward(b.Stmts) {
		if s.Kept && s.Op != plan.Join {
			next = c.recorded(s, c.keep(s, c.stmt(s, end), next), next)
		} else {
			next = c.recorded(s, c.stmt(s, next), next)
		}
	}
	return next, outcome(b.Label)
}

// simple compiles the statements that can be negated at no cost. For any other it returns nil.
func (c *compiler) simple(s *plan.Stmt, negated bool, next step) step {
	out := outletOf(s)
	out.negated = negated
	switch s.Op {
	case plan.Get:
		return get(s, out, next)
	case plan.Lookup:
		return lookup(s, out, next)
	case plan.Call:
		return c.call(s, out, next)
	case plan.Builtin:
		return c.builtin(s, out, next)
	case plan.Equal, plan.NotEqual:
		return c.compare(s, (s.Op == plan.Equal) != negated, next)
	case plan.Is, plan.Defined, plan.Undefined:
		return isKind(s, (s.Op != plan.Defined) != negated, next)
	default:
		return nil
	}
}

func (c *compiler) stmt(s *plan.Stmt, next step) step {
	if simple := c.simple(s, false, next); simple != nil {
		return simple
	}
	switch s.Op {
	case plan.Make:
		return c.literal(s, next)
	case plan.Collect:
		return c.collect(s, next)
	case plan.Add:
		return c.add(s, next)
	case plan.Not:
		return c.not(s, next)
	case plan.Scan:
		if s.Rows != nil {
			return c.keptScan(s, next)
		}
		return c.scan(s, next)
	case plan.Join:
		return c.join(s, next)
	case plan.Emit:
		return c.joins[len(c.joins)-1].emit(s, c.scratch.from)
	case plan.Each:
		return c.each(s.Blocks, next)
	case plan.With:
		return c.with(s, next)
	case plan.Exit:
		label := outcome(s.Target.Label)
		return func(*machine) outcome { return label }
	default:
		return assign(s, next)
	}
}
