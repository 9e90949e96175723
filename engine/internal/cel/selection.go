package cel

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// selection is a chain such as container.securityContext.privileged, or has() of
// one. Policies consist mostly of these. cel-go would wrap each object on the way
// and ask it for the next; a selection walks the value tree and wraps only the end.
//
// Anything but objects all the way, with every field there, is left to cel-go's own
// node, which also words the errors.
type selection struct {
	stock  interpreter.InterpretableV2
	root   string
	fields []string
	// slot is the variable that the first field names if root is `variables`, or -1.
	slot     int
	testOnly bool
}

// selectionsOf returns the decorator that replaces an expression's longest chains.
func selectionsOf(tree *ast.AST, slots map[string]int) interpreter.InterpretableDecoratorV2 {
	chains, inner := map[int64]selection{}, map[int64]bool{}
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.SelectKind || inner[e.ID()] {
			return
		}
		s, link := selection{slot: -1, testOnly: e.AsSelect().IsTestOnly()}, e
		for ; link.Kind() == ast.SelectKind && (link == e || !link.AsSelect().IsTestOnly()); link = link.AsSelect().Operand() {
			s.fields, inner[link.ID()] = append(s.fields, link.AsSelect().FieldName()), true
		}
		if link.Kind() == ast.IdentKind {
			s.root = link.AsIdent()
			slices.Reverse(s.fields)
			if slot, ok := slots[s.fields[0]]; ok {
				s.slot = slot
			}
			chains[e.ID()] = s
		}
	}))
	return func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		s, ok := chains[node.ID()]
		if !ok {
			return node, nil
		}
		// The planner may come back with a node of its own that wraps this one.
		delete(chains, node.ID())
		s.stock = node
		return &s, nil
	}
}

func (s *selection) ID() int64 { return s.stock.ID() }

func (s *selection) Eval(a interpreter.Activation) ref.Val { return s.Exec(interpreter.AsFrame(a)) }

func (s *selection) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	root, _ := frame.ResolveName(s.root)
	fields := s.fields
	if all, ok := root.(*variables); ok && s.slot >= 0 {
		v := (*activation)(all).variable(s.slot)
		if len(fields) == 1 && !s.testOnly {
			return v
		}
		root, fields = v, fields[1:]
	}
	o, ok := root.(*object)
	if !ok || len(fields) == 0 {
		return s.stock.Exec(frame)
	}
	last := len(fields) - 1
	parent := o.v.At(fields[:last]...)
	switch field := parent.Field(fields[last]); {
	case s.testOnly && parent.Kind() == value.Object:
		return types.Bool(field.Defined())
	case field.Defined():
		return wrap(field)
	}
	return s.stock.Exec(frame)
}
