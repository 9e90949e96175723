package plan

import (
	"slices"
	"strings"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// fuse joins a statement with the next where only that one reads its result.
func (o *optimizer) fuse(f *Func) {
	uses := map[Reg]int{}
	Walk(f.Blocks, func(s *Stmt) {
		for _, arg := range s.Args {
			uses[arg]++
		}
	})
	walkBlocks(f.Blocks, func(b *Block) {
		var out []*Stmt
		for _, s := range b.Stmts {
			s.single = uses[s.Dst] == 1
			if n := len(out); n > 0 && out[n-1].single && o.absorb(out[n-1], s) {
				continue
			}
			out = append(out, s)
		}
		b.Stmts = out
	})
}

// absorb reports whether it has changed first to do the work of second too.
func (o *optimizer) absorb(first, second *Stmt) bool {
	if !first.produces() || !slices.Contains(second.Args, first.Dst) {
		return false
	}
	switch {
	case first.Op == Get && second.Op == Get && first.Stored == second.Stored:
		first.Dst, first.single, first.Path = second.Dst, second.single, append(first.Path, second.Path...)
		return true
	case first.Op == Builtin && first.Name == "neq" && second.Op == NotEqual && o.Initial[second.Args[1]].IsFalse():
		*first = Stmt{Op: NotEqual, Args: first.Args}
		return true
	case first.Op == Builtin && first.Name == "equal" && second.Op == NotEqual && o.Initial[second.Args[1]].IsFalse():
		*first = Stmt{Op: Equal, Args: first.Args}
		return true
	case first.Op == Builtin && testedKind(first.Name) != value.Undefined && second.Op == NotEqual && o.Initial[second.Args[1]].IsFalse():
		*first = Stmt{Op: Is, Kind: testedKind(first.Name), Args: first.Args}
		return true
	case first.Op == Make && first.Kind == value.Array && second.Op == Builtin:
		first.Borrowed = second.Name == "sprintf" || second.Name == "concat"
	}
	return false
}

// testedKind returns the kind for which a built-in such as is_string asks.
func testedKind(builtin string) value.Kind {
	for kind := value.Null; kind <= value.Set; kind++ {
		if name, ok := strings.CutPrefix(builtin, "is_"); ok && name == kind.String() {
			return kind
		}
	}
	return value.Undefined
}

// fuseTruthTests lets a statement test its own result, which is how most conditions end.
func (o *optimizer) fuseTruthTests() {
	for _, f := range o.Funcs {
		walkBlocks(f.Blocks, func(b *Block) {
			var out []*Stmt
			for _, s := range b.Stmts {
				if n := len(out); n > 0 && s.Op == NotEqual && s.Args[0] == out[n-1].Dst && o.Initial[s.Args[1]].IsFalse() &&
					out[n-1].produces() && out[n-1].Op != Make && out[n-1].Op != Collect {
					out[n-1].Truthy = true
					continue
				}
				out = append(out, s)
			}
			b.Stmts = out
		})
	}
}
