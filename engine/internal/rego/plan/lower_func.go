package plan

import (
	"maps"
	"strings"

	"github.com/open-policy-agent/opa/v1/ir"
	pb "github.com/open-policy-agent/opa/v1/ir/v1pb"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

func (l *lowerer) program(policy *pb.Policy, entry string) *Program {
	for _, f := range policy.GetFuncs().GetFuncs() {
		l.overrides = l.overrides || anyStmt(f.GetBlocks(), func(s *pb.Stmt) bool { return s.GetWithStmt() != nil })
	}
	for _, f := range policy.GetFuncs().GetFuncs() {
		lowered := l.function(f)
		l.funcs[f.GetName()] = lowered
		l.Funcs = append(l.Funcs, lowered)
		if strings.Join(f.GetPath(), "/") == "g0/"+entry {
			l.Entry = lowered
		}
	}
	if l.Entry == nil {
		unsupported("an entry point that is not one rule")
	}
	return l.Program
}

func (l *lowerer) function(src *pb.Func) *Func {
	// The plan prefixes a name with a generation, which is above 0 under a "with".
	f := &Func{Name: strings.TrimPrefix(src.GetName(), "g0."), Result: l.fresh()}
	scope := map[int32]local{int32(ir.Input): {reg: Input}, int32(ir.Data): {reg: Data, stored: true}}
	for _, param := range src.GetParams()[ir.Unused:] {
		f.Params = append(f.Params, l.fresh())
		scope[param] = local{reg: f.Params[len(f.Params)-1]}
	}
	// The last block only returns the result.
	blocks := src.GetBlocks()[:len(src.GetBlocks())-1]
	if _, kind := made(blocks[0].GetStmts()[0]); kind != value.Undefined {
		collect := &Stmt{Op: Collect, Kind: kind, Dst: f.Result}
		scope[src.GetResult()] = local{collect: collect}
		for _, b := range blocks[1:] {
			if b.GetStmts()[0].GetResetLocalStmt() == nil {
				unsupported(`"else" or "default" among the rules of a collection`)
			}
			collect.Blocks = append(collect.Blocks, l.body(scope, b.GetStmts()[1:]))
		}
		f.Blocks = []*Block{{Stmts: []*Stmt{collect}}}
		return f
	}
	result := local{reg: f.Result, variable: true}
	scope[src.GetResult()] = result
	for _, b := range blocks {
		switch first := b.GetStmts()[0].GetKind().(type) {
		case *pb.Stmt_ResetLocalStmt:
			// The plan gives each rule a result of its own, and a second block to
			// hand that on. Without "else" the rule can yield directly.
			scope[first.ResetLocalStmt.GetTarget()] = result
			f.Blocks = append(f.Blocks, l.body(scope, b.GetStmts()[1:]))
		case *pb.Stmt_IsDefinedStmt:
		case *pb.Stmt_BlockStmt:
			f.Blocks = append(f.Blocks, l.elseChain(scope, first.BlockStmt.GetBlocks()))
		default:
			f.Blocks = append(f.Blocks, l.body(scope, b.GetStmts()))
		}
	}
	return f
}

// body lowers one rule. The plan numbers the locals of each rule anew.
func (l *lowerer) body(scope map[int32]local, stmts []*pb.Stmt) *Block {
	l.locals = maps.Clone(scope)
	return l.within(Each, func() { l.stmts(stmts) })
}

func (l *lowerer) elseChain(scope map[int32]local, blocks []*pb.Block) *Block {
	first, own := blocks[0].GetStmts(), l.fresh()
	scope[first[0].GetResetLocalStmt().GetTarget()] = local{reg: own, variable: true}
	chain := &Stmt{Op: Each, Blocks: []*Block{l.body(scope, first[1:])}}
	for _, b := range blocks[1:] {
		chain.Blocks = append(chain.Blocks, l.body(scope, b.GetStmts()))
	}
	return &Block{Stmts: []*Stmt{{Op: Copy, Dst: own, Args: []Reg{None}}, chain}}
}

// anyStmt reports whether match holds for a statement at any depth of blocks.
func anyStmt(blocks []*pb.Block, match func(*pb.Stmt) bool) bool {
	for _, b := range blocks {
		for _, s := range b.GetStmts() {
			single := []*pb.Block{s.GetScanStmt().GetBlock(), s.GetNotStmt().GetBlock(), s.GetWithStmt().GetBlock()}
			if match(s) || anyStmt(s.GetBlockStmt().GetBlocks(), match) || anyStmt(single, match) {
				return true
			}
		}
	}
	return false
}
