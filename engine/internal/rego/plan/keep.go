package plan

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// This file finds the statements whose results can be kept from one review to
// the next: those that depend on nothing but input.parameters and data.

// origin says where the value of a register comes from.
type origin struct {
	// stable is set if it is the same in every review, given the same reads.
	stable bool
	reads  *Reads
	// stored is set if it is the part of data at path. How much of that part
	// matters is known only from the statements that use it.
	stored bool
	path   []value.Value
}

// keep marks the statements to keep, and returns what blocks read of data.
func (o *optimizer) keep(blocks []*Block) *Reads {
	var all *Reads
	for _, b := range blocks {
		for _, s := range b.Stmts {
			all = union(all, o.keepStmt(s))
		}
	}
	return all
}

func (o *optimizer) keepStmt(s *Stmt) *Reads {
	if s.Op == Join {
		s.Reads = o.keep(s.Blocks[:1])
		return union(union(s.Reads, o.readsOf(s.Args[1])), o.keep(s.Blocks[1:]))
	}
	result, args := o.descent(s), s.Args
	if result.stored {
		args = args[1:]
	}
	for _, arg := range args {
		result.reads = union(result.reads, o.readsOf(arg))
	}
	if s.Op == Scan {
		o.origins[s.Dst] = result
	}
	if s.Op == Call {
		result.reads = union(result.reads, s.Func.Reads)
	}
	result.reads = union(result.reads, o.keep(s.Blocks))
	if s.produces() {
		result.stable = o.stable(o.effectsOfStmt(s))
		o.origins[s.Dst] = result
		// A step into data is as cheap to take as to check.
		s.Kept, s.Reads = result.stable && !result.stored, result.reads
		s.Borrowed = s.Borrowed && !s.Kept
	}
	return result.reads
}

// descent returns the origin of the result of s if s only steps further into data.
func (o *optimizer) descent(s *Stmt) origin {
	steps, ok := o.constantPath(s)
	if s.Op == Lookup || s.Op == Scan {
		steps, ok = []value.Value{{}}, true
	}
	if !ok || !o.origins[s.Args[0]].stored {
		return origin{}
	}
	from := o.origins[s.Args[0]]
	path := slices.Concat(from.path, steps)
	return origin{stored: true, path: path, reads: union(from.reads, readsAt(path, false))}
}

// readsOf returns what a statement reads of data by using all of a register.
func (o *optimizer) readsOf(r Reg) *Reads {
	from := o.origins[r]
	if from.stored {
		return union(from.reads, readsAt(from.path, true))
	}
	return from.reads
}

func (o *optimizer) stable(r region) bool {
	return !r.impure && !r.review && !r.escapes &&
		!slices.ContainsFunc(r.free, func(reg Reg) bool { return !o.origins[reg].stable })
}
