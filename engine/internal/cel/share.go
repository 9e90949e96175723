package cel

import (
	"fmt"

	"github.com/google/cel-go/common/ast"
	"google.golang.org/protobuf/proto"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/wicket-policy/wicket/engine/internal/share"
)

// CEL has no libraries, so templates copy variables from each other: the containers of a Pod, and
// those that are exempt. This file lets a review compute such a variable once.

// formula is what a variable's value depends on, besides the request.
type formula struct {
	// code stands for the expression, whatever its layout.
	code share.Fingerprint
	// reads has the slots of the variables that it names.
	reads []int
	loops bool
}

// formulaOf returns nil for an expression that may read anything of its constraint.
func (t *Template) formulaOf(code *expression) *formula {
	tree := code.tree.NativeRep()
	message, errConvert := ast.ExprToProto(tree.Expr())
	encoded, errEncode := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if errConvert != nil || errEncode != nil {
		return nil
	}
	f := &formula{
		code:  share.NewFingerprint(encoded),
		loops: len(ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.ComprehensionKind))) > 0,
	}
	for _, r := range code.references() {
		slot, known := t.slots[r.field]
		if r.root == admissioncel.ParamsVarName || (r.root == admissioncel.VariableVarName && !known) {
			return nil
		} else if r.root == admissioncel.VariableVarName {
			f.reads = append(f.reads, slot)
		}
	}
	return f
}

// fingerprints returns, by slot, those of the variables that are worth sharing: the ones that loop.
func (p *Policy) fingerprints() []*share.Fingerprint {
	all, worthwhile := make([]*share.Fingerprint, len(p.constants)), make([]*share.Fingerprint, len(p.constants))
	all[anyObjectSlot] = new(share.NewFingerprint([]byte(anyObjectVariable)))
	for i, v := range p.template.variables {
		if constant := p.constants[i].plain; constant.Defined() && constant.Size(share.MaxBytes) <= share.MaxBytes {
			// The type chooses among overloads.
			all[i] = new(share.NewFingerprint(fmt.Appendf(nil, "constant %s %s", v.typeName, constant)))
		} else if v.formula != nil && !v.constant {
			if all[i] = v.formula.fingerprint(all); v.formula.loops {
				worthwhile[i] = all[i]
			}
		}
	}
	return worthwhile
}

func (f *formula) fingerprint(variables []*share.Fingerprint) *share.Fingerprint {
	text := fmt.Appendf(nil, "variable %x", f.code.Value())
	for _, slot := range f.reads {
		if variables[slot] == nil {
			return nil
		}
		text = fmt.Appendf(text, " %x", variables[slot].Value())
	}
	return new(share.NewFingerprint(text))
}

// computeShared takes the value of a variable from an earlier evaluation, or leaves it for later ones.
func (a *activation) computeShared(i int, code share.Fingerprint) {
	if v, ok := a.shared.Find(code); ok {
		a.slots[i].plain = v
		return
	}
	if a.compute(i); a.slots[i].plain.Defined() && a.meter.used*memoryPerUnit <= share.MaxBytes {
		a.shared.Add(code, a.slots[i].plain)
	}
}
