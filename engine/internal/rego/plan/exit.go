package plan

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// The plan looks for every solution of every rule. This file stops a search once
// more solutions cannot change the value, and only where that hides no conflict
// error that the interpreter would raise.

// yields describes what one block of a function gives as its result.
type yields struct {
	// constant is defined if the block can give no other value.
	constant value.Value
	// repeats is set if it can give a value more than once.
	repeats bool
	// fallback marks a default rule.
	fallback bool
}

func (o *optimizer) yieldsOf(f *Func, b *Block) yields {
	var y yields
	var sources []Reg
	Walk([]*Block{b}, func(s *Stmt) {
		if s.Op == Yield {
			sources = append(sources, s.Args[0])
		}
		if s.Op == Scan {
			Walk(s.Blocks, func(inner *Stmt) { y.repeats = y.repeats || inner.Op == Yield })
		}
	})
	if len(sources) == 1 {
		y.constant = o.Initial[sources[0]]
	}
	y.fallback = len(b.Stmts) > 0 && b.Stmts[0].Op == Undefined && b.Stmts[0].Args[0] == f.Result
	return y
}

func (y yields) agrees(other yields) bool {
	return y.fallback || other.fallback || (y.constant.Defined() && value.Equal(y.constant, other.constant))
}

func (o *optimizer) exitEarly(f *Func) {
	all := make([]yields, len(f.Blocks))
	unanimous := true
	for i, b := range f.Blocks {
		all[i] = o.yieldsOf(f, b)
		unanimous = unanimous && all[i].agrees(all[0]) && (i == 0 || !all[0].fallback)
	}
	for i, rule := range f.Blocks {
		if all[i].fallback || !all[i].constant.Defined() {
			continue
		}
		safe := !o.effectsOf([]*Block{rule}).conflicts
		if all[i].repeats && (unanimous || safe) {
			walkBlocks([]*Block{rule}, func(b *Block) {
				if n := len(b.Stmts); n > 0 && b.Stmts[n-1].Op == Yield {
					b.Stmts = append(b.Stmts, o.labels.exit(rule))
				}
			})
		}
		// The interpreter may try the rules in another order.
		if i > 0 && unanimous && safe {
			rule.Stmts = slices.Insert(rule.Stmts, 0, &Stmt{Op: Undefined, Args: []Reg{f.Result}})
		}
	}
}

// mayDisagree reports whether f could yield two different values.
func (o *optimizer) mayDisagree(f *Func) bool {
	all, guards := make([]yields, len(f.Blocks)), make([][]guard, len(f.Blocks))
	for i, b := range f.Blocks {
		all[i], guards[i] = o.yieldsOf(f, b), o.guardsOf(b)
		if all[i].repeats && !all[i].constant.Defined() {
			return true
		}
		for j := range i {
			if !all[i].agrees(all[j]) && !exclusive(guards[i], guards[j]) {
				return true
			}
		}
	}
	return false
}

// guard is a comparison with a constant that a rule must pass.
type guard struct {
	subject  place
	equal    bool
	constant value.Value
}

// place is a path from a register.
type place struct {
	root Reg
	path []value.Value
}

func (o *optimizer) guardsOf(b *Block) []guard {
	var guards []guard
	places := map[Reg]place{}
	placeOf := func(r Reg) place {
		if p, ok := places[r]; ok {
			return p
		}
		return place{root: r}
	}
	for _, s := range b.Stmts {
		switch s.Op {
		case Get:
			from := placeOf(s.Args[0])
			places[s.Dst] = place{from.root, slices.Concat(from.path, s.Path)}
		case Equal, NotEqual:
			for i, arg := range s.Args {
				if constant, ok := o.constant(arg); ok {
					guards = append(guards, guard{placeOf(s.Args[1-i]), s.Op == Equal, constant})
				}
			}
		case Each, Scan, With:
			// A result may be yielded in there, before the statements that follow.
			return guards
		}
	}
	return guards
}

// exclusive reports whether no arguments can pass both lists of guards.
func exclusive(these, those []guard) bool {
	for _, a := range these {
		for _, b := range those {
			if a.subject.root != b.subject.root || !slices.EqualFunc(a.subject.path, b.subject.path, value.Equal) {
				continue
			}
			if same := value.Equal(a.constant, b.constant); (a.equal && b.equal && !same) || (a.equal != b.equal && same) {
				return true
			}
		}
	}
	return false
}
