package plan

import (
	"encoding/binary"
	"strconv"

	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// This file finds what templates can compute once for all: the rules and functions that read
// nothing but input.review and their arguments.

// manyBuiltins take longer to call than a result takes to look up.
const manyBuiltins = 3

// summary is what is known of such a function, with those that it calls.
type summary struct {
	fingerprint share.Fingerprint
	loops       bool
	builtins    int
}

// share sets Shared on the rules that loop over the review, and on the functions that work hard
// on one argument, as those do that parse a quantity. Others are as quick to run as to look up.
func (o *optimizer) share() {
	if o.overrides {
		return
	}
	known := map[*Func]summary{}
	for _, f := range o.Funcs {
		sum, onlyReview := summary{}, true
		Walk(f.Blocks, func(s *Stmt) {
			callee, ok := known[s.Func]
			if s.Op == Builtin {
				callee.builtins = 1
			}
			sum.loops, sum.builtins = sum.loops || s.Op == Scan || callee.loops, min(sum.builtins+callee.builtins, manyBuiltins)
			onlyReview = onlyReview && (ok || s.Op != Call) && o.readsOnlyReview(s)
		})
		if !onlyReview || f.effects.impure {
			continue
		}
		sum.fingerprint = o.fingerprint(f, known)
		known[f] = sum
		if (len(f.Params) == 0 && sum.loops && f.effects.review) || (len(f.Params) == 1 && sum.builtins == manyBuiltins) {
			f.Shared = &sum.fingerprint
		}
	}
}

func (o *optimizer) readsOnlyReview(s *Stmt) bool {
	for i, arg := range s.Args {
		if arg == Data {
			return false
		}
		if arg == Input {
			if path, ok := o.constantPath(s); i > 0 || !ok || len(path) == 0 || path[0].Str() != "review" {
				return false
			}
		}
	}
	return true
}

// fingerprint digests a function whose registers have been laid out.
func (p *Program) fingerprint(f *Func, known map[*Func]summary) share.Fingerprint {
	d := digest{Program: p, f: f, known: known, depths: map[*Block]int{}}
	d.regs(f.Result)
	d.regs(f.Params...)
	d.blocks(f.Blocks, 1)
	return share.NewFingerprint(d.bytes)
}

// digest writes out a function so that no other reads the same: every list begins with its length.
type digest struct {
	*Program
	f      *Func
	known  map[*Func]summary
	depths map[*Block]int
	bytes  []byte
}

func (d *digest) numbers(numbers ...int) {
	for _, n := range numbers {
		d.bytes = binary.AppendVarint(d.bytes, int64(n))
	}
}

func (d *digest) text(s string) {
	d.numbers(len(s))
	d.bytes = append(d.bytes, s...)
}

func (d *digest) value(v value.Value) {
	d.numbers(int(v.Kind()), v.Len())
	d.text(v.Str() + v.NumberText())
	d.bytes = strconv.AppendBool(d.bytes, v.IsTrue())
	for _, elem := range v.Elems() {
		d.value(elem)
	}
	for _, member := range v.Members() {
		d.value(member.Key)
		d.value(member.Value)
	}
}

func (d *digest) regs(regs ...Reg) {
	d.numbers(len(regs))
	for _, r := range regs {
		switch v, constant := d.constant(r); {
		case constant:
			d.numbers(-1)
			d.value(v)
		case r <= Data:
			d.numbers(int(r))
		default:
			d.numbers(int(r - d.f.From + Data + 1))
		}
	}
}

func (d *digest) blocks(blocks []*Block, depth int) {
	d.numbers(len(blocks))
	for _, b := range blocks {
		d.depths[b] = depth
		d.numbers(len(b.Stmts))
		for _, s := range b.Stmts {
			d.numbers(int(s.Op), int(s.Kind), d.depths[s.Target])
			d.bytes = strconv.AppendBool(strconv.AppendBool(d.bytes, s.Nested), s.Truthy)
			d.text(s.Name)
			d.value(value.NewArray(s.Path...))
			if s.Op == Call {
				callee := d.known[s.Func].fingerprint.Value()
				d.bytes = append(d.bytes, callee[:]...)
			}
			d.regs(s.Dst, s.Key)
			d.regs(s.Args...)
			d.blocks(s.Blocks, depth+1)
		}
	}
}
