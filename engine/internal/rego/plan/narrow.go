package plan

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// The plan computes a whole set before it looks for members that fit a pattern,
// where the interpreter hands the pattern's constants to the set's rules:
//
//	violation contains msg if problems[{"field": "containers", "msg": msg}]
//	problems contains {"field": field, "msg": …} if { c := spec[field][_]; … }
//
// This file does the same. It calls a copy of the set's function, in which the
// loop over the keys of spec has become a step to one of them.

// maxCopies bounds how much a program grows by such copies.
const maxCopies = 16

func (o *optimizer) narrow(f *Func) {
	walkBlocks(f.Blocks, func(b *Block) {
		for i := 1; i < len(b.Stmts) && o.copies < maxCopies; i++ {
			call, scan := b.Stmts[i-1], b.Stmts[i]
			if call.Op != Call || len(call.Args) > 0 || scan.Op != Scan || scan.Args[0] != call.Dst || !call.single {
				continue
			}
			if key, constant := o.pattern(scan); constant != None {
				if narrowed := o.narrowed(call.Func, key, constant); narrowed != nil {
					call.Func = narrowed
				}
			}
		}
	})
}

// pattern returns a key of the scanned members, and the string that it must hold.
func (o *optimizer) pattern(scan *Stmt) (key value.Value, constant Reg) {
	stmts := scan.Blocks[0].Stmts
	for i, s := range stmts {
		// Members may be left out only if nothing can come of them before the test.
		if s.Op != Is && s.Op != Get && s.Op != Equal && s.Name != "count" {
			break
		}
		if s.Op != Get || s.Args[0] != scan.Key || len(s.Path) != 1 || i+1 == len(stmts) {
			continue
		}
		if test := stmts[i+1]; test.Op == Equal && test.Args[0] == s.Dst && o.Initial[test.Args[1]].Kind() == value.String {
			return s.Path[0], test.Args[1]
		}
	}
	return value.Value{}, None
}

// narrowed returns a function for a subset of the set f that has every member
// whose key holds constant, or nil if that would save no loop.
func (o *optimizer) narrowed(f *Func, key value.Value, constant Reg) *Func {
	if len(f.Blocks) != 1 || len(f.Blocks[0].Stmts) != 1 {
		return nil
	}
	collect := f.Blocks[0].Stmts[0]
	if collect.Op != Collect || collect.Kind != value.Set || collect.Dst != f.Result {
		return nil
	}
	c := copier{Program: o.Program, regs: map[Reg]Reg{}, blocks: map[*Block]*Block{}}
	for _, rule := range collect.Blocks {
		if loop := o.loopThatBinds(rule, f.Result, key); loop != nil {
			c.regs[loop.Key] = constant
		}
	}
	if len(c.regs) == 0 {
		return nil
	}
	narrowed := &Func{Name: f.Name + "{" + key.String() + ": " + o.Initial[constant].String() + "}", Blocks: c.copyBlocks(f.Blocks)}
	narrowed.Result = c.regs[f.Result]
	narrowed.effects = f.effects
	narrowed.Reads = o.keep(narrowed.Blocks)
	o.copies++
	o.done = append(o.done, narrowed)
	return narrowed
}

// loopThatBinds returns the loop whose key a rule puts under key in its members.
func (o *optimizer) loopThatBinds(rule *Block, set Reg, key value.Value) *Stmt {
	var adds []*Stmt
	writers, joins := map[Reg]*Stmt{}, false
	Walk([]*Block{rule}, func(s *Stmt) {
		joins = joins || s.Op == Join
		switch {
		case s.Op == Add && s.Dst == set:
			adds = append(adds, s)
		case s.Op == Make:
			writers[s.Dst] = s
		case s.Op == Scan:
			writers[s.Key] = s
		}
	})
	if joins || len(adds) != 1 {
		return nil
	}
	member := writers[adds[0].Args[0]]
	if member == nil || member.Op != Make || member.Kind != value.Object {
		return nil
	}
	for pair := range slices.Chunk(member.Args, 2) {
		if loop := writers[pair[1]]; value.Equal(o.Initial[pair[0]], key) && loop != nil && loop.Op == Scan {
			return loop
		}
	}
	return nil
}

// copier copies statements onto new registers. A loop whose key it maps to a
// constant becomes a Get.
type copier struct {
	*Program
	regs   map[Reg]Reg
	blocks map[*Block]*Block
}

func (c *copier) copyBlocks(blocks []*Block) []*Block {
	out := make([]*Block, len(blocks))
	for i, b := range blocks {
		out[i] = &Block{Label: b.Label}
		c.blocks[b] = out[i]
		for _, s := range b.Stmts {
			out[i].Stmts = append(out[i].Stmts, c.copyStmt(s))
		}
	}
	return out
}

func (c *copier) copyStmt(s *Stmt) *Stmt {
	out := *s
	out.Dst, out.Key, out.Target, out.Args = c.reg(s.Dst), c.reg(s.Key), c.blocks[s.Target], nil
	for _, arg := range s.Args {
		out.Args = append(out.Args, c.reg(arg))
	}
	out.Blocks = c.copyBlocks(s.Blocks)
	if key, ok := c.constant(out.Key); ok {
		body := out.Blocks[0]
		body.Stmts = slices.Insert(body.Stmts, 0, &Stmt{Op: Get, Dst: out.Dst, Args: out.Args, Path: []value.Value{key}})
		return &Stmt{Op: Each, Blocks: out.Blocks}
	}
	return &out
}

func (c *copier) reg(r Reg) Reg {
	if _, constant := c.constant(r); constant || r <= Data {
		return r
	}
	if _, ok := c.regs[r]; !ok {
		c.regs[r] = c.fresh()
	}
	return c.regs[r]
}
