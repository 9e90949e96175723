package cel

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// closure is an expression compiled over Wicket's own values, which hold what JSON can. It never
// words an error: for that, and for anything else that it cannot answer, it declines by returning the
// zero Value, and cel-go evaluates the whole expression. So only its answers have to be right.
type closure func(*activation) value.Value

// lowerer turns a checked expression into closures.
type lowerer struct {
	*Environment
	template *Template
	tree     *ast.AST
	// locals are the variables of the loops around the current node, outermost first.
	locals []local
	// unsupported names the first construct that has no closure.
	unsupported string
}

// local is a loop's variable, and its place in an activation. The place is -1 if it may not be read.
type local struct {
	name  string
	place int
}

// lower returns nil, and the reason, for an expression that only cel-go can run.
func lower(e *Environment, t *Template, tree *ast.AST) (closure, string) {
	l := &lowerer{Environment: e, template: t, tree: tree}
	if run := l.expr(tree.Expr()); l.unsupported == "" {
		return run, ""
	}
	return nil, l.unsupported
}

func (l *lowerer) refuse(what string) closure {
	if l.unsupported == "" {
		l.unsupported = what
	}
	return nil
}

// plain reports whether the checker allows that each expression has a value that JSON can hold.
func (l *lowerer) plain(all ...ast.Expr) bool {
	return !slices.ContainsFunc(all, func(e ast.Expr) bool {
		switch t := l.tree.GetType(e.ID()); t.Kind() {
		case types.DynKind, types.AnyKind, types.NullTypeKind, types.BoolKind, types.IntKind, types.StringKind,
			types.ListKind, types.MapKind, types.TypeParamKind:
			return false
		case types.StructKind:
			// The others are the types of request, namespaceObject and their parts.
			return slices.ContainsFunc([]*types.Type{apiservercel.QuantityType, apiservercel.URLType, apiservercel.SemverType, apiservercel.FormatType}, t.IsExactType)
		default:
			return true
		}
	})
}

func (l *lowerer) expr(e ast.Expr) closure {
	if v := constant(e); v.Defined() {
		return func(*activation) value.Value { return v }
	}
	if !l.plain(e) {
		return l.refuse("a value of type " + l.tree.GetType(e.ID()).String())
	}
	switch e.Kind() {
	case ast.IdentKind:
		return l.ident(e.AsIdent())
	case ast.SelectKind:
		return l.selection(e)
	case ast.ListKind:
		return l.list(e.AsList())
	case ast.MapKind:
		return l.object(e.AsMap())
	case ast.ComprehensionKind:
		return l.loop(e.AsComprehension())
	case ast.CallKind:
		return l.call(e)
	default:
		return l.refuse("a message")
	}
}

func (l *lowerer) exprs(all []ast.Expr) []closure {
	out := make([]closure, len(all))
	for i, e := range all {
		out[i] = l.expr(e)
	}
	return out
}

// constant returns the value of a literal, or of a list of them.
func constant(e ast.Expr) value.Value {
	if e.Kind() == ast.LiteralKind {
		return unwrap(e.AsLiteral())
	}
	if e.Kind() != ast.ListKind || len(e.AsList().OptionalIndices()) > 0 {
		return value.Value{}
	}
	elems := make([]value.Value, e.AsList().Size())
	for i, element := range e.AsList().Elements() {
		if elems[i] = constant(element); !elems[i].Defined() {
			return value.Value{}
		}
	}
	return value.NewArray(elems...)
}

func (l *lowerer) local(name string) (local, bool) {
	for _, bound := range slices.Backward(l.locals) {
		if bound.name == name {
			return bound, true
		}
	}
	return local{}, false
}

func (l *lowerer) ident(name string) closure {
	if bound, ok := l.local(name); ok {
		if bound.place < 0 {
			return l.refuse("a loop's own result")
		}
		return func(a *activation) value.Value { return a.locals[bound.place] }
	}
	switch name {
	case admissioncel.ObjectVarName:
		return func(a *activation) value.Value { return a.input.object }
	case admissioncel.OldObjectVarName:
		return func(a *activation) value.Value { return a.input.oldObject }
	case admissioncel.RequestVarName:
		return func(a *activation) value.Value { return a.input.request }
	case admissioncel.NamespaceVarName:
		return func(a *activation) value.Value { return a.input.namespace }
	case admissioncel.ParamsVarName:
		return func(a *activation) value.Value { return a.policy.constraint }
	}
	return l.refuse("the name " + name)
}

// slot returns the variable that e selects from `variables`.
func (l *lowerer) slot(e ast.Expr) (int, bool) {
	if e.Kind() != ast.SelectKind || e.AsSelect().Operand().AsIdent() != admissioncel.VariableVarName {
		return 0, false
	}
	_, shadowed := l.local(admissioncel.VariableVarName)
	slot, ok := l.template.slots[e.AsSelect().FieldName()]
	return slot, ok && !shadowed
}

// selection compiles a chain such as container.securityContext.privileged, or has() of one.
func (l *lowerer) selection(e ast.Expr) closure {
	testOnly := e.AsSelect().IsTestOnly()
	if slot, ok := l.slot(e); ok {
		if testOnly {
			return func(a *activation) value.Value { return answer(a.plain(slot).Defined(), true) }
		}
		return func(a *activation) value.Value { return a.plain(slot) }
	}
	c, root := &chain{fields: []string{e.AsSelect().FieldName()}, local: -1, slot: -1}, e.AsSelect().Operand()
	for root.Kind() == ast.SelectKind && !root.AsSelect().IsTestOnly() {
		if slot, isVariable := l.slot(root); isVariable {
			c.slot = slot
			break
		}
		c.fields, root = slices.Insert(c.fields, 0, root.AsSelect().FieldName()), root.AsSelect().Operand()
	}
	if bound, ok := l.local(root.AsIdent()); ok {
		c.local = bound.place
	}
	if c.from = l.expr(root); testOnly {
		last := c.fields[len(c.fields)-1]
		c.fields = c.fields[:len(c.fields)-1]
		return func(a *activation) value.Value {
			parent := c.follow(a)
			return answer(parent.Kind() == value.Object, parent.Field(last).Defined())
		}
	}
	return func(a *activation) value.Value { return c.follow(a) }
}

// chain is a path of fields. Most begin at the variable of a loop or of the template, which takes no closure to read.
type chain struct {
	local, slot int
	from        closure
	fields      []string
}

func (c *chain) follow(a *activation) (v value.Value) {
	switch {
	case c.local >= 0:
		v = a.locals[c.local]
	case c.slot >= 0:
		v = a.plain(c.slot)
	default:
		v = c.from(a)
	}
	return v.At(c.fields...)
}

// answer returns truth if it is known, and otherwise declines.
func answer(known, truth bool) value.Value {
	if !known {
		return value.Value{}
	}
	return value.NewBool(truth)
}

func (l *lowerer) list(e ast.ListExpr) closure {
	if len(e.OptionalIndices()) > 0 {
		return l.refuse("an optional element")
	}
	elements := l.exprs(e.Elements())
	return func(a *activation) value.Value {
		a.meter.charge(1 + len(elements))
		elems := make([]value.Value, len(elements))
		for i, element := range elements {
			if elems[i] = element(a); !elems[i].Defined() {
				return value.Value{}
			}
		}
		return value.NewArray(elems...)
	}
}

func (l *lowerer) object(e ast.MapExpr) closure {
	type entry struct{ key, value closure }
	var entries []entry
	for _, written := range e.Entries() {
		if written.AsMapEntry().IsOptional() {
			return l.refuse("an optional entry")
		}
		entries = append(entries, entry{l.expr(written.AsMapEntry().Key()), l.expr(written.AsMapEntry().Value())})
	}
	return func(a *activation) value.Value {
		a.meter.charge(1 + unitsPerEntry*len(entries))
		members := make([]value.Member, len(entries))
		for i, entry := range entries {
			members[i] = value.Member{Key: entry.key(a), Value: entry.value(a)}
			if members[i].Key.Kind() != value.String || !members[i].Value.Defined() {
				return value.Value{}
			}
			a.meter.read(members[i].Key.Len() / bytesPerUnit)
		}
		if object := value.NewObject(members...); object.Len() == len(entries) {
			return object
		}
		return value.Value{}
	}
}

// none is an optional without a value, while it passes between the closures of one chain. JSON has no sets.
func none() value.Value { return value.SortedSet(nil) }

// optional compiles a chain such as pod.?spec.containers[?0], whose closure gives the value or none.
func (l *lowerer) optional(e ast.Expr) closure {
	var holder, key ast.Expr
	name, args := e.AsCall().FunctionName(), operands(e)
	switch {
	case e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly():
		holder, key = e.AsSelect().Operand(), ast.NewExprFactory().NewLiteral(0, types.String(e.AsSelect().FieldName()))
	case name == operators.OptSelect, name == operators.OptIndex, name == operators.Index:
		holder, key = args[0], args[1]
	case name == "or":
		first, second := l.optional(args[0]), l.optional(args[1])
		return func(a *activation) value.Value {
			if v := first(a); v.Kind() != value.Set {
				return v
			}
			return second(a)
		}
	default:
		return l.refuse("this use of an optional")
	}
	var from closure
	switch {
	case !l.plain(holder):
		from = l.optional(holder)
	case name == operators.OptSelect, name == operators.OptIndex:
		from = l.expr(holder)
	default:
		return l.refuse("an optional that is kept in a list, a map or a variable")
	}
	by := l.expr(key)
	return func(a *activation) value.Value {
		v, k := from(a), by(a)
		i, isIndex := k.SmallInt()
		switch {
		case v.Kind() == value.Object && k.Kind() == value.String:
			v = v.Field(k.Str())
		case v.Kind() == value.Array && isIndex:
			v = v.Index(int(i))
		case v.Kind() != value.Set || (!isIndex && k.Kind() != value.String):
			return value.Value{}
		}
		if !v.Defined() {
			return none()
		}
		return v
	}
}
