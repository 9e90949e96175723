package plan

import (
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// compact drops the functions and registers that nothing uses any more. Every
// evaluation ends by resetting all registers, so each one costs a little.
func (p *Program) compact() {
	called := map[*Func]bool{p.Entry: true}
	for _, f := range slices.Backward(p.Funcs) {
		if called[f] {
			Walk(f.Blocks, func(s *Stmt) { called[s.Func] = true })
		}
	}
	p.Funcs = slices.DeleteFunc(p.Funcs, func(f *Func) bool { return !called[f] })

	initial, moved := make([]value.Value, Data+1), make([]Reg, len(p.Initial))
	move := func(r Reg) Reg {
		if r <= Data {
			return r
		}
		if moved[r] == None {
			moved[r], initial = Reg(len(initial)), append(initial, p.Initial[r])
		}
		return moved[r]
	}
	moveAll := func(regs []Reg) []Reg {
		out := make([]Reg, len(regs))
		for i, r := range regs {
			out[i] = move(r)
		}
		return out
	}
	for _, f := range slices.Backward(p.Funcs) {
		f.Params, f.Result = moveAll(f.Params), move(f.Result)
		Walk(f.Blocks, func(s *Stmt) { s.Args, s.Key, s.Dst = moveAll(s.Args), move(s.Key), move(s.Dst) })
	}
	p.Initial = initial
}
