package value

import "github.com/open-policy-agent/opa/v1/ast"

// Term returns v in OPA's representation, or nil when v is undefined.
func (v Value) Term() *ast.Term {
	switch v.Kind() {
	case Null:
		return ast.NullTerm()
	case Bool:
		return ast.BooleanTerm(v.IsTrue())
	case Number:
		return ast.NewTerm(ast.Number(v.NumberText()))
	case String:
		return ast.StringTerm(v.text())
	case Array:
		return ast.ArrayTerm(terms(v.Elems())...)
	case Set:
		return ast.SetTerm(terms(v.Elems())...)
	case Object:
		pairs := make([][2]*ast.Term, v.Len())
		for i, m := range v.Members() {
			pairs[i] = [2]*ast.Term{m.Key.Term(), m.Value.Term()}
		}
		return ast.ObjectTerm(pairs...)
	default:
		return nil
	}
}

func terms(elems []Value) []*ast.Term {
	out := make([]*ast.Term, len(elems))
	for i, elem := range elems {
		out[i] = elem.Term()
	}
	return out
}

// FromAST converts one of OPA's values. What is not data, such as a variable,
// is undefined.
func FromAST(x ast.Value) Value {
	switch x := x.(type) {
	case ast.Null:
		return NewNull()
	case ast.Boolean:
		return NewBool(bool(x))
	case ast.Number:
		return NewNumber(string(x))
	case ast.String:
		return NewString(string(x))
	case *ast.Array:
		elems := make([]Value, x.Len())
		for i := range elems {
			elems[i] = FromAST(x.Elem(i).Value)
		}
		return NewArray(elems...)
	case ast.Set:
		elems := make([]Value, 0, x.Len())
		x.Foreach(func(t *ast.Term) { elems = append(elems, FromAST(t.Value)) })
		return NewSet(elems...)
	case ast.Object:
		members := make([]Member, 0, x.Len())
		x.Foreach(func(k, v *ast.Term) { members = append(members, Member{FromAST(k.Value), FromAST(v.Value)}) })
		return NewObject(members...)
	default:
		return Value{}
	}
}
