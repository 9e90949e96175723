package plan

import "slices"

// This file turns a search for equal values into a Join:
//
//	other := data.inventory.namespace[_][_].Ingress[_]
//	not identical(other, input.review)
//	other.spec.rules[_].host == host
//
// The loops and what depends only on them become the first block, which the
// machine can run once to make an index by the compared value. What also depends
// on the world outside moves behind the comparison. The order of solutions stays.

// join reports whether it has rewritten any loop of f.
func (o *optimizer) join(f *Func) bool {
	changed := false
	indexed := map[*Stmt]bool{}
	walkBlocks(f.Blocks, func(b *Block) {
		for i, s := range b.Stmts {
			if s.Op != Scan || indexed[s] {
				continue
			}
			j := joiner{
				optimizer: o, source: s.Args[0], kept: o.origins[s.Args[0]].stable || s.Args[0] == Data,
				inner: map[Reg]bool{}, late: map[Reg]bool{},
			}
			if joined := j.rewrite(s); joined != nil {
				b.Stmts[i], changed = joined, true
				for _, loop := range j.loops {
					indexed[loop] = true
				}
			}
		}
	})
	return changed
}

// joiner sorts the statements of a nest of loops, up to the comparison.
type joiner struct {
	*optimizer
	source Reg
	// kept is set if the index can outlive the evaluation.
	kept bool
	// loops are the new nest. The registers that it writes are inner.
	loops []*Stmt
	inner map[Reg]bool
	// before and after hold what moves out of the nest. after writes late.
	before, after []*Stmt
	late          map[Reg]bool
	// conflicts is set once the nest holds a statement that may raise a conflict, which one moved before it could hide.
	conflicts bool
}

// rewrite returns what replaces scan, or nil. It leaves scan as it was then.
func (j *joiner) rewrite(scan *Stmt) *Stmt {
	j.inner[scan.Dst], j.inner[scan.Key] = true, true
	loop := *scan
	loop.Blocks = []*Block{{}}
	if len(j.loops) > 0 {
		j.stay(&loop)
	}
	j.loops = append(j.loops, &loop)

	body := scan.Blocks[0]
	for i, s := range body.Stmts {
		if key, probe, ok := j.comparison(s); ok {
			// Exits to the end of this iteration still name this block.
			body.Stmts = slices.Concat(j.after, body.Stmts[i+1:])
			return j.finish(key, probe, body)
		}
		if s.Op == Scan && i == len(body.Stmts)-1 && j.inner[s.Args[0]] {
			return j.rewrite(s)
		}
		if !j.place(s) {
			break
		}
	}
	return nil
}

func (j *joiner) stay(s *Stmt) {
	b := j.loops[len(j.loops)-1].Blocks[0]
	b.Stmts = append(b.Stmts, s)
}

func (j *joiner) comparison(s *Stmt) (key, probe Reg, ok bool) {
	for i, key := range s.Args {
		if s.Op != Equal {
			break
		}
		probe := s.Args[1-i]
		_, constant := j.constant(probe)
		if j.inner[key] && !j.inner[probe] && !j.late[probe] && !constant && !j.origins[probe].stable {
			return key, probe, true
		}
	}
	return None, None, false
}

// place moves s to where it belongs, and reports whether it may be moved there.
func (j *joiner) place(s *Stmt) bool {
	r := j.effectsOfStmt(s)
	if r.impure || r.escapes || s.Op > Not {
		return false
	}
	var inner, late, outer bool
	for _, reg := range r.free {
		inner, late = inner || j.inner[reg], late || j.late[reg]
		outer = outer || (!j.inner[reg] && !j.origins[reg].stable && reg != j.source)
	}
	// Without an index to keep, it does not pay to run something dear for
	// elements that an earlier statement would have turned away.
	cheap := j.kept || (s.Op != Call && len(s.Blocks) == 0)
	switch {
	case !inner && !late && cheap && !j.conflicts:
		j.before = append(j.before, s)
	case !late && !outer && (!r.review || !j.kept) && (cheap || len(j.after) == 0):
		j.stay(s)
		j.inner[s.Dst], j.conflicts = s.produces(), j.conflicts || r.conflicts
	case r.conflicts:
		// Behind the comparison it would not raise every error that it should.
		return false
	default:
		j.after = append(j.after, s)
		j.late[s.Dst] = s.produces()
	}
	return true
}

func (j *joiner) finish(key, probe Reg, rest *Block) *Stmt {
	emit := &Stmt{Op: Emit, Args: []Reg{key}}
	for _, reg := range j.effectsOf([]*Block{rest}).free {
		if j.inner[reg] && !slices.Contains(emit.Args[1:], reg) {
			emit.Args = append(emit.Args, reg)
		}
	}
	j.stay(emit)
	// An index would keep what these statements lend.
	Walk(j.loops[0].Blocks, func(s *Stmt) { s.Borrowed = s.Borrowed && !slices.Contains(emit.Args, s.Dst) })
	join := &Stmt{Op: Join, Kept: j.kept, Args: []Reg{j.source, probe}, Blocks: []*Block{{Stmts: j.loops[:1:1]}, rest}}
	if len(j.before) == 0 {
		return join
	}
	return &Stmt{Op: Each, Blocks: []*Block{{Stmts: append(j.before, join)}}}
}
