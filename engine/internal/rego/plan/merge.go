package plan

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// The rules of a template tend to begin alike, with the same loop over containers and the same
// exemption. This file runs such a beginning once for all its rules, and drops a statement that
// repeats an earlier one. It leaves alone what reads data, whose shape follow.go relies on.

const (
	// maxMerged is how many statements of a beginning are merged. Each takes a pass over all that follow.
	maxMerged = 64
	// maxRecalled is how far back a repeated statement is looked for.
	maxRecalled = 32
)

type merger struct {
	*optimizer
	// variables are the registers that are written more than once.
	variables map[Reg]bool
}

func (o *optimizer) merge(f *Func) {
	m := merger{o, map[Reg]bool{}}
	Walk(f.Blocks, func(s *Stmt) {
		m.variables[s.Dst] = m.variables[s.Dst] || s.Op == Yield || s.Op == Copy || s.Op == Merge
	})
	rules := &f.Blocks
	if only := f.Blocks[0].Stmts; len(f.Blocks) == 1 && len(only) == 1 && only[0].Op == Collect && only[0].Dst == f.Result && !only[0].Kept {
		rules = &only[0].Blocks
	}
	*rules = m.rules(*rules, 0)
	m.dropRepeats(f.Blocks, nil, map[Reg]Reg{})
}

// rules merges neighbours among blocks that all run, and whose outcome nothing looks at.
// merged counts the statements that they share already.
func (m merger) rules(blocks []*Block, merged int) []*Block {
	for _, b := range blocks {
		for n := len(b.Stmts); n > 0 && wrapsOne(b.Stmts[n-1]); n = len(b.Stmts) {
			b.Stmts = slices.Concat(b.Stmts[:n-1], b.Stmts[n-1].Blocks[0].Stmts)
		}
	}
	var out []*Block
	for len(blocks) > 0 {
		n := 1
		for merged < maxMerged && n < len(blocks) && m.beginAlike(blocks[n-1], blocks[n]) {
			n++
		}
		if out = append(out, blocks[0]); n > 1 {
			m.join(blocks[:n], merged)
		}
		blocks = blocks[n:]
	}
	return out
}

func wrapsOne(s *Stmt) bool { return s.Op == Each && len(s.Blocks) == 1 && s.Blocks[0].Label == 0 }

func (m merger) beginAlike(a, b *Block) bool {
	if len(a.Stmts) == 0 || len(b.Stmts) == 0 || a.Label > 0 || b.Label > 0 {
		return false
	}
	if x, y := a.Stmts[0], b.Stmts[0]; x.Op == Scan && y.Op == Scan {
		return x.Args[0] == y.Args[0] && x.Args[0] != Data && !m.variables[x.Args[0]] && m.interleaves(a) && m.interleaves(b)
	}
	return m.same(a.Stmts[0], b.Stmts[0], map[Reg]Reg{})
}

// interleaves reports whether a block is one loop that does not depend on what other rules have yielded so far.
func (m merger) interleaves(b *Block) bool {
	return len(b.Stmts) == 1 && !slices.ContainsFunc(m.effectsOf([]*Block{b}).free, func(r Reg) bool { return m.variables[r] })
}

// join makes the first of blocks do the work of all.
func (m merger) join(blocks []*Block, merged int) {
	first := blocks[0].Stmts[0]
	rests := make([]*Block, len(blocks))
	for i, b := range blocks {
		own := b.Stmts[0]
		if rests[i] = (&Block{Stmts: b.Stmts[1:]}); own.Op == Scan {
			rests[i] = own.Blocks[0]
		}
		renamed := map[Reg]Reg{own.Dst: first.Dst, own.Key: first.Key}
		Walk(rests[i:i+1], func(s *Stmt) { s.rename(renamed) })
	}
	rest := &Block{Stmts: []*Stmt{{Op: Each, Blocks: m.rules(rests, merged+1)}}}
	if wrapsOne(rest.Stmts[0]) {
		rest = rest.Stmts[0].Blocks[0]
	}
	if first.Op == Scan {
		first.Blocks = []*Block{rest}
	} else {
		blocks[0].Stmts = slices.Concat([]*Stmt{first}, rest.Stmts)
	}
}

// rename changes the registers that s reads. Statements may share their Args.
func (s *Stmt) rename(renamed map[Reg]Reg) {
	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		if to, ok := renamed[arg]; ok {
			s.Args[i] = to
		}
	}
}

// same reports whether b always succeeds or fails as a does, with the same result.
// twins maps the registers that b writes on the way to those of a.
func (m merger) same(a, b *Stmt, twins map[Reg]Reg) bool {
	switch a.Op {
	case Get, Lookup, Call, Builtin, Equal, NotEqual, Is, Not:
	default:
		return false
	}
	if a.Op != b.Op || a.Kind != b.Kind || a.Name != b.Name || a.Func != b.Func || a.Stored != b.Stored || a.Reads != nil || b.Reads != nil ||
		(a.Op == Builtin && m.impure(a.Name)) || (a.Op == Call && a.Func.effects.impure) ||
		!slices.EqualFunc(a.Path, b.Path, sameConstant) ||
		!slices.EqualFunc(a.Args, b.Args, func(x, y Reg) bool { return m.sameOperand(x, y, twins) }) {
		return false
	}
	twins[b.Dst] = a.Dst
	return a.Op != Not || slices.EqualFunc(a.Blocks[0].Stmts, b.Blocks[0].Stmts, func(x, y *Stmt) bool { return m.same(x, y, twins) })
}

func (m merger) sameOperand(x, y Reg, twins map[Reg]Reg) bool {
	if twin, ok := twins[y]; ok {
		y = twin
	}
	return (x == y && !m.variables[x]) || (m.Initial[x].Defined() && sameConstant(m.Initial[x], m.Initial[y]))
}

// sameConstant is stricter than equality: 1 and 1.0 print differently, also within a collection.
func sameConstant(a, b value.Value) bool {
	return value.Equal(a, b) && a.NumberText() == b.NumberText() && (a.Kind() < value.Array || a.Len() == 0)
}

// dropRepeats is given the statements that have succeeded whenever blocks run.
func (m merger) dropRepeats(blocks []*Block, passed []*Stmt, renamed map[Reg]Reg) {
	for _, b := range blocks {
		known, out := slices.Clone(passed), make([]*Stmt, 0, len(b.Stmts))
		for _, s := range b.Stmts {
			s.rename(renamed)
			known = known[max(0, len(known)-maxRecalled):]
			if i := slices.IndexFunc(known, func(earlier *Stmt) bool { return earlier.Op == s.Op && m.same(earlier, s, map[Reg]Reg{}) }); i >= 0 {
				renamed[s.Dst] = known[i].Dst
				continue
			}
			if s.Kept || s.Op == Join {
				Walk(s.Blocks, func(inner *Stmt) { inner.rename(renamed) })
			} else {
				m.dropRepeats(s.Blocks, known, renamed)
			}
			known, out = append(known, s), append(out, s)
		}
		b.Stmts = out
	}
}
