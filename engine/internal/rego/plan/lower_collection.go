package plan

import (
	"slices"

	pb "github.com/open-policy-agent/opa/v1/ir/v1pb"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// The plan makes an empty collection and then changes it. Values here never
// change, so a literal becomes one Make, and a comprehension one Collect.

// made returns the local and kind of the collection that s makes, if it makes one.
func made(s *pb.Stmt) (int32, value.Kind) {
	switch s := s.GetKind().(type) {
	case *pb.Stmt_MakeArrayStmt:
		return s.MakeArrayStmt.GetTarget(), value.Array
	case *pb.Stmt_MakeObjectStmt:
		return s.MakeObjectStmt.GetTarget(), value.Object
	case *pb.Stmt_MakeSetStmt:
		return s.MakeSetStmt.GetTarget(), value.Set
	}
	return 0, value.Undefined
}

// inserted returns the collection that s adds to and what it adds, if it does.
func inserted(s *pb.Stmt) (int32, []*pb.Operand) {
	switch s := s.GetKind().(type) {
	case *pb.Stmt_ArrayAppendStmt:
		return s.ArrayAppendStmt.GetArray(), []*pb.Operand{s.ArrayAppendStmt.GetValue()}
	case *pb.Stmt_SetAddStmt:
		return s.SetAddStmt.GetSet(), []*pb.Operand{s.SetAddStmt.GetValue()}
	case *pb.Stmt_ObjectInsertStmt:
		return s.ObjectInsertStmt.GetObject(), []*pb.Operand{s.ObjectInsertStmt.GetKey(), s.ObjectInsertStmt.GetValue()}
	case *pb.Stmt_ObjectInsertOnceStmt:
		return s.ObjectInsertOnceStmt.GetObject(), []*pb.Operand{s.ObjectInsertOnceStmt.GetKey(), s.ObjectInsertOnceStmt.GetValue()}
	}
	return 0, nil
}

// collection starts the collection at target, and returns how many of the
// statements that follow it has lowered.
func (l *lowerer) collection(target int32, kind value.Kind, rest []*pb.Stmt) int {
	adds := func(s *pb.Stmt) bool {
		into, operands := inserted(s)
		return operands != nil && into == target
	}
	end, conditional := 0, false
	for i, s := range rest {
		if nested := anyStmt(s.GetBlockStmt().GetBlocks(), adds); nested || adds(s) {
			end, conditional = i+1, conditional || nested
		}
	}
	if !conditional {
		l.locals[target] = local{literal: &Stmt{Op: Make, Kind: kind}}
		return 0
	}
	collect := &Stmt{Op: Collect, Kind: kind, Dst: l.fresh()}
	l.locals[target] = local{collect: collect}
	if end == 1 {
		collect.Blocks = l.blocks(Each, rest[0].GetBlockStmt().GetBlocks()...)
	} else {
		collect.Blocks = []*Block{l.within(Each, func() { l.stmts(rest[:end]) })}
	}
	l.emit(collect)
	l.locals[target] = local{reg: collect.Dst}
	return end
}

// insertion lowers a statement that adds to a collection.
func (l *lowerer) insertion(s *pb.Stmt) bool {
	target, operands := inserted(s)
	if operands == nil {
		return false
	}
	switch into := l.locals[target]; {
	case into.literal != nil:
		into.literal.Args = append(into.literal.Args, l.operands(operands...)...)
	case into.collect == nil:
		unsupported("a change to a finished collection")
	case l.locals[operands[len(operands)-1].GetValue().GetLocal()].keys != nil:
		// The plan stores a level of a nested rule back in its parent.
	default:
		add := &Stmt{Op: Add, Dst: into.collect.Dst, Args: slices.Concat(into.keys, l.operands(operands...))}
		if s.GetSetAddStmt() != nil {
			add.Kind = value.Set
		}
		l.emit(add)
	}
	return true
}

// descend makes target stand for a level within the nested rule that dot reads.
func (l *lowerer) descend(target int32, dot *pb.DotStmt) {
	parent := l.locals[dot.GetSource().GetValue().GetLocal()]
	parent.collect.Nested = true
	l.locals[target] = local{collect: parent.collect, keys: slices.Concat(parent.keys, l.operands(dot.GetKey()))}
}

// finishLiteral returns a register with the collection, a constant if it can be.
func (l *lowerer) finishLiteral(literal *Stmt) Reg {
	if v := l.fold(literal); v.Defined() {
		return l.intern(v)
	}
	s := &Stmt{Op: Make, Kind: literal.Kind, Args: slices.Clone(literal.Args), Dst: l.fresh()}
	l.emit(s)
	return s.Dst
}

func (l *lowerer) fold(literal *Stmt) value.Value {
	// Folding runs under no limit, so it must not build on constants without end.
	const maxSize = 1 << 20
	elems := make([]value.Value, len(literal.Args))
	for i, arg := range literal.Args {
		if elems[i] = l.Initial[arg]; !elems[i].Defined() {
			return value.Value{}
		}
	}
	switch {
	case value.NewArray(elems...).Size(maxSize) > maxSize:
		return value.Value{}
	case literal.Kind == value.Array:
		return value.NewArray(elems...)
	case literal.Kind == value.Set:
		return value.NewSet(elems...)
	}
	var members []value.Member
	for pair := range slices.Chunk(elems, 2) {
		members = append(members, value.Member{Key: pair[0], Value: pair[1]})
	}
	if object := value.NewObject(members...); object.Len() == len(members) {
		return object
	}
	return value.Value{}
}
