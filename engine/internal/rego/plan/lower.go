package plan

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ir"
	pb "github.com/open-policy-agent/opa/v1/ir/v1pb"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// lowerer translates OPA's statements. Assignments and constants leave none
// behind: they only change what a local of the plan stands for.
type lowerer struct {
	*Program
	strings   []*pb.StringConst
	funcs     map[string]*Func
	constants map[string]Reg
	labels    labels

	locals map[int32]local
	// open lists the blocks around the current statement, outermost first.
	open []openBlock
}

type openBlock struct {
	*Block
	owner Op
}

// local is what a local of the plan stands for.
type local struct {
	reg Reg
	// variable marks a register that several statements write. Unless it is a
	// result, home is the index in open of the block that cleared it.
	variable bool
	home     int
	// stored marks data, and what is reached from it within one reference.
	stored bool
	// literal is a Make that is still being given its elements.
	literal *Stmt
	// collect is a Collect under way, and keys lead to this local within it.
	collect *Stmt
	keys    []Reg
}

// unsupported gives up on a policy. Build turns it into its error.
func unsupported(what string) { panic("the compiler does not take " + what) }

func newLowerer(policy *pb.Policy) *lowerer {
	return &lowerer{
		Program:   &Program{Initial: make([]value.Value, Data+1)},
		strings:   policy.GetStatic().GetStrings(),
		funcs:     map[string]*Func{},
		constants: map[string]Reg{},
	}
}

func (l *lowerer) intern(v value.Value) Reg {
	key := v.Kind().String() + v.Str() + v.NumberText()
	shared := v.Kind() == value.String || v.Kind() == value.Number
	if r, ok := l.constants[key]; ok && shared {
		return r
	}
	r := l.fresh()
	l.Initial[r], l.constants[key] = v, r
	return r
}

// text copies a string, which would keep the whole of its source alive.
func (l *lowerer) text(index int32) string { return strings.Clone(l.strings[index].GetValue()) }

func (l *lowerer) emit(s *Stmt) {
	b := l.open[len(l.open)-1]
	b.Stmts = append(b.Stmts, s)
}

// define emits s with a new register for the local target.
func (l *lowerer) define(target int32, s *Stmt) {
	s.Dst = l.fresh()
	l.emit(s)
	l.locals[target] = local{reg: s.Dst, stored: s.Stored}
}

func (l *lowerer) read(n int32) Reg {
	loc := l.locals[n]
	switch {
	case loc.literal != nil:
		return l.finishLiteral(loc.literal)
	case loc.reg == None:
		unsupported("a variable that is read before it is bound")
	}
	return loc.reg
}

func (l *lowerer) operands(operands ...*pb.Operand) []Reg {
	regs := make([]Reg, len(operands))
	for i, operand := range operands {
		switch v := operand.GetValue().GetKind().(type) {
		case *pb.Val_Local:
			regs[i] = l.read(v.Local)
		case *pb.Val_StringIndex:
			regs[i] = l.intern(value.NewString(l.text(v.StringIndex)))
		case *pb.Val_Bool:
			regs[i] = l.intern(value.NewBool(v.Bool))
		}
	}
	return regs
}

// within returns the block of the statements that fill emits.
func (l *lowerer) within(owner Op, fill func()) *Block {
	b := &Block{}
	l.open = append(l.open, openBlock{b, owner})
	fill()
	l.open = l.open[:len(l.open)-1]
	return b
}

func (l *lowerer) blocks(owner Op, blocks ...*pb.Block) []*Block {
	out := make([]*Block, len(blocks))
	for i, b := range blocks {
		out[i] = l.within(owner, func() { l.stmts(b.GetStmts()) })
	}
	return out
}

func (l *lowerer) stmts(stmts []*pb.Stmt) {
	for i := 0; i < len(stmts); i++ {
		if target, kind := made(stmts[i]); kind != value.Undefined {
			i += l.collection(target, kind, stmts[i+1:])
		} else if s := stmts[i]; !l.binding(s) && !l.test(s) && !l.insertion(s) {
			l.control(s)
		}
	}
}

// binding lowers a statement that gives a local its value.
func (l *lowerer) binding(stmt *pb.Stmt) bool {
	bind := func(target int32, v value.Value) { l.locals[target] = local{reg: l.intern(v)} }
	switch s := stmt.GetKind().(type) {
	case *pb.Stmt_MakeNullStmt:
		bind(s.MakeNullStmt.GetTarget(), value.NewNull())
	case *pb.Stmt_MakeNumberIntStmt:
		bind(s.MakeNumberIntStmt.GetTarget(), value.NewInt(s.MakeNumberIntStmt.GetValue()))
	case *pb.Stmt_AssignIntStmt:
		bind(s.AssignIntStmt.GetTarget(), value.NewInt(s.AssignIntStmt.GetValue()))
	case *pb.Stmt_MakeNumberRefStmt:
		bind(s.MakeNumberRefStmt.GetTarget(), value.NewNumber(l.text(s.MakeNumberRefStmt.GetIndex())))
	case *pb.Stmt_AssignVarStmt:
		l.assign(s.AssignVarStmt.GetTarget(), l.operands(s.AssignVarStmt.GetSource())[0])
	case *pb.Stmt_AssignVarOnceStmt:
		l.emit(&Stmt{Op: Yield, Dst: l.read(s.AssignVarOnceStmt.GetTarget()), Args: l.operands(s.AssignVarOnceStmt.GetSource())})
	case *pb.Stmt_ResetLocalStmt:
		l.reset(s.ResetLocalStmt.GetTarget())
	case *pb.Stmt_DotStmt:
		l.dot(s.DotStmt)
	case *pb.Stmt_LenStmt:
		l.define(s.LenStmt.GetTarget(), &Stmt{Op: Builtin, Name: "count", Args: l.operands(s.LenStmt.GetSource())})
	case *pb.Stmt_CallStmt:
		l.call(s.CallStmt)
	case *pb.Stmt_ObjectMergeStmt:
		merge := &Stmt{Op: Merge, Dst: l.fresh(), Args: []Reg{l.read(s.ObjectMergeStmt.GetA()), l.read(s.ObjectMergeStmt.GetB())}}
		l.emit(merge)
		l.locals[s.ObjectMergeStmt.GetTarget()] = local{reg: merge.Dst, variable: true, home: len(l.open)}
	default:
		return false
	}
	return true
}

func (l *lowerer) reset(target int32) {
	flag := local{reg: l.fresh(), variable: true, home: len(l.open) - 1}
	l.locals[target] = flag
	l.emit(&Stmt{Op: Copy, Dst: flag.reg, Args: []Reg{None}})
}

func (l *lowerer) assign(target int32, source Reg) {
	switch loc := l.locals[target]; {
	case loc.variable:
		l.emit(&Stmt{Op: Copy, Dst: loc.reg, Args: []Reg{source}})
		l.leaveSearch(loc.home)
	case l.overrides && (source == Input || source == Data):
		l.define(target, &Stmt{Op: Copy, Args: []Reg{source}})
	default:
		l.locals[target] = local{reg: source}
	}
}

// leaveSearch ends the search that has just raised a flag, since one solution is
// enough. If the search is the loop of an "every", it has found a counterexample.
func (l *lowerer) leaveSearch(home int) {
	if home+1 >= len(l.open) {
		return
	}
	if search := l.open[home+1]; search.owner == Scan {
		l.emit(l.labels.exit(l.open[home].Block))
	} else {
		l.emit(l.labels.exit(search.Block))
	}
}

func (l *lowerer) dot(s *pb.DotStmt) {
	args := l.operands(s.GetSource(), s.GetKey())
	get := &Stmt{Op: Lookup, Args: args}
	if source, ok := s.GetSource().GetValue().GetKind().(*pb.Val_Local); ok {
		get.Stored = l.locals[source.Local].stored
	}
	if key, ok := l.constant(args[1]); ok {
		get.Op, get.Args, get.Path = Get, args[:1], []value.Value{key}
	}
	l.define(s.GetTarget(), get)
}

func (l *lowerer) call(s *pb.CallStmt) {
	if f := l.funcs[s.GetFunction()]; f != nil {
		l.define(s.GetResult(), &Stmt{Op: Call, Func: f, Args: l.operands(s.GetArgs()[ir.Unused:]...)})
		return
	}
	l.define(s.GetResult(), &Stmt{Op: Builtin, Name: s.GetFunction(), Args: l.operands(s.GetArgs()...)})
}

// test lowers a statement that only passes or fails.
func (l *lowerer) test(stmt *pb.Stmt) bool {
	switch s := stmt.GetKind().(type) {
	case *pb.Stmt_EqualStmt:
		l.emit(&Stmt{Op: Equal, Args: l.operands(s.EqualStmt.GetA(), s.EqualStmt.GetB())})
	case *pb.Stmt_NotEqualStmt:
		l.emit(&Stmt{Op: NotEqual, Args: l.operands(s.NotEqualStmt.GetA(), s.NotEqualStmt.GetB())})
	case *pb.Stmt_IsArrayStmt:
		l.emit(&Stmt{Op: Is, Kind: value.Array, Args: l.operands(s.IsArrayStmt.GetSource())})
	case *pb.Stmt_IsObjectStmt:
		l.emit(&Stmt{Op: Is, Kind: value.Object, Args: l.operands(s.IsObjectStmt.GetSource())})
	case *pb.Stmt_IsSetStmt:
		l.emit(&Stmt{Op: Is, Kind: value.Set, Args: l.operands(s.IsSetStmt.GetSource())})
	case *pb.Stmt_IsDefinedStmt:
		l.emit(&Stmt{Op: Defined, Args: []Reg{l.read(s.IsDefinedStmt.GetSource())}})
	case *pb.Stmt_IsUndefinedStmt:
		l.emit(&Stmt{Op: Undefined, Args: []Reg{l.read(s.IsUndefinedStmt.GetSource())}})
	default:
		return false
	}
	return true
}

func (l *lowerer) control(stmt *pb.Stmt) {
	switch s := stmt.GetKind().(type) {
	case *pb.Stmt_NopStmt:
	case *pb.Stmt_BreakStmt:
		l.emit(l.labels.exit(l.open[len(l.open)-1-int(s.BreakStmt.GetIndex())].Block))
	case *pb.Stmt_BlockStmt:
		if !l.fallible(s.BlockStmt) {
			l.emit(&Stmt{Op: Each, Blocks: l.blocks(Each, s.BlockStmt.GetBlocks()...)})
		}
	case *pb.Stmt_ScanStmt:
		source := s.ScanStmt.GetSource()
		scan := &Stmt{Op: Scan, Args: []Reg{l.read(source)}, Key: l.fresh(), Dst: l.fresh()}
		l.locals[s.ScanStmt.GetKey()] = local{reg: scan.Key}
		l.locals[s.ScanStmt.GetValue()] = local{reg: scan.Dst, stored: l.locals[source].stored}
		scan.Blocks = l.blocks(Scan, s.ScanStmt.GetBlock())
		l.emit(scan)
	case *pb.Stmt_NotStmt:
		l.not(s.NotStmt.GetBlock().GetStmts())
	case *pb.Stmt_WithStmt:
		l.with(s.WithStmt)
	case *pb.Stmt_CallDynamicStmt:
		unsupported("a rule that is chosen by a variable")
	default:
		unsupported("the statement " + stmt.String())
	}
}

// fallible recognises how the plan says "these steps, or else that": to read
// stored data or fail, and to find or create a level of a nested rule.
func (l *lowerer) fallible(s *pb.BlockStmt) bool {
	if len(s.GetBlocks()) != 1 || len(s.GetBlocks()[0].GetStmts()) != 2 {
		return false
	}
	outer := s.GetBlocks()[0].GetStmts()
	inner, orElse := outer[0].GetBlockStmt().GetBlocks(), outer[1]
	if len(inner) != 1 {
		return false
	}
	steps := inner[0].GetStmts()
	if len(steps) == 0 || steps[len(steps)-1].GetBreakStmt().GetIndex() != 1 {
		return false
	}
	if target, kind := made(orElse); kind != value.Undefined {
		l.descend(target, steps[0].GetDotStmt())
		return true
	}
	if orElse.GetBreakStmt().GetIndex() == 1 {
		l.stmts(steps[:len(steps)-1])
		return true
	}
	return false
}

func (l *lowerer) not(stmts []*pb.Stmt) {
	body := l.within(Not, func() {
		last := len(stmts) - 1
		if last < 0 || stmts[last].GetIsDefinedStmt() == nil || stmts[last].GetIsDefinedStmt().GetSource() == int32(ir.Input) {
			l.stmts(stmts)
			return
		}
		// A negated body raises a flag at each solution, and ends by testing it.
		l.reset(stmts[last].GetIsDefinedStmt().GetSource())
		l.emit(&Stmt{Op: Each, Blocks: []*Block{l.within(Each, func() { l.stmts(stmts[:last]) })}})
		l.stmts(stmts[last:])
	})
	// The plan takes the end of a loop for success, whatever the loop found.
	if slices.ContainsFunc(body.Stmts, func(s *Stmt) bool { return s.Op == Scan }) {
		unsupported("the negation of an expression that iterates")
	}
	l.emit(&Stmt{Op: Not, Blocks: []*Block{body}})
}

func (l *lowerer) with(s *pb.WithStmt) {
	with := &Stmt{Op: With, Dst: l.read(s.GetLocal()), Args: l.operands(s.GetValue())}
	if root := with.Args[0]; (root == Input || root == Data) && l.open[len(l.open)-1].owner == With {
		unsupported("a whole document as the value of a second \"with\"")
	}
	for _, key := range s.GetPath() {
		with.Path = append(with.Path, value.NewString(l.text(key)))
	}
	with.Blocks = l.blocks(With, s.GetBlock())
	l.emit(with)
}
