package cel

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/interpreter"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// Template is the planned code of a ConstraintTemplate.
type Template struct {
	variables      []variable
	slots          map[string]int
	conditions     []*expression
	validations    []validation
	ignoreFailures bool
	readsRequest   bool
	// locals counts the variables of all loops.
	locals      int
	activations sync.Pool
	// text holds every expression.
	text strings.Builder
}

// The variables that every template has come first.
const (
	anyObjectSlot = iota
	paramsSlot
)

type variable struct {
	name string
	// code is nil for the variables that every template has.
	code *expression
	// constant says that the value depends on the constraint alone.
	constant bool
	typeName string
	formula  *formula
}

type validation struct {
	check *expression
	// message is nil when fallback is always used.
	message  *expression
	fallback string
	// unused says why the messageExpression was passed over, once it has been.
	unused *atomic.Pointer[string]
}

type expression struct {
	// field is where in the source the text stands.
	field   string
	text    string
	tree    *celgo.Ast
	program interpreter.InterpretableV2
	// closure is tried first. It is nil if the expression has something that is unsupported.
	closure     closure
	unsupported string
}

var errResultType = errors.New("wrong result type")

// Compile checks and plans a template's source. ignoreFailures is the failure
// policy of a source that sets none.
func (e *Environment) Compile(code value.Value, ignoreFailures bool) (*Template, error) {
	src, err := readSource(code)
	if err != nil {
		return nil, err
	}
	s, err := e.newScope()
	if err != nil {
		return nil, fmt.Errorf("extend the CEL environment: %w", err)
	}
	t := &Template{
		slots:          map[string]int{},
		ignoreFailures: src.FailurePolicy == "Ignore" || (src.FailurePolicy == "" && ignoreFailures),
	}
	c := compiler{scope: s, template: t}
	c.declare(variable{name: anyObjectVariable}, celgo.DynType)
	c.declare(variable{name: paramsVariable, constant: true}, celgo.DynType)
	if err := c.variables(src.Variables); err != nil {
		return nil, err
	}
	err = errors.Join(
		c.conditions("matchCondition", src.MatchCondition),
		c.conditions("matchConditions", src.MatchConditions),
		c.validations(src),
	)
	if err != nil {
		return nil, err
	}
	return t, nil
}

type compiler struct {
	scope    *scope
	template *Template
}

func (c compiler) declare(v variable, t *celgo.Type) {
	c.scope.declare(v.name, t)
	v.typeName = t.String()
	c.template.slots[v.name] = len(c.template.variables)
	c.template.variables = append(c.template.variables, v)
}

func (c compiler) variables(list []namedExpression) error {
	last := make(map[string]int, len(list))
	for i, v := range list {
		last[v.Name] = i
	}
	for i, v := range list {
		at := fieldpath.New("variables").Index(i)
		if err := checkName(v.Name, at, paramsVariable, anyObjectVariable); err != nil {
			return err
		}
		code, err := c.compile(c.scope.withParams, v.Expression, nil, at.Key("expression"))
		if err != nil {
			return err
		}
		c.declare(variable{name: v.Name, code: code, constant: c.template.isConstant(code), formula: c.template.formulaOf(code)}, code.tree.OutputType())
		if last[v.Name] != i {
			// A name means its last declaration. Until that has a slot, only cel-go can look it up.
			delete(c.template.slots, v.Name)
		}
	}
	return nil
}

func (c compiler) conditions(key string, list []namedExpression) error {
	for i, condition := range list {
		at := fieldpath.New(key).Index(i)
		if err := checkName(condition.Name, at); err != nil {
			return err
		}
		code, err := c.compile(c.scope.plain, condition.Expression, celgo.BoolType, at.Key("expression"))
		if err != nil {
			return err
		}
		c.template.conditions = append(c.template.conditions, code)
	}
	return nil
}

func (c compiler) validations(src source) error {
	for i, v := range src.Validations {
		at := fieldpath.New("validations").Index(i)
		check, err := c.compile(c.scope.plain, v.Expression, celgo.BoolType, at.Key("expression"))
		if err != nil {
			return err
		}
		out := validation{
			check:    check,
			unused:   new(atomic.Pointer[string]),
			fallback: cmp.Or(strings.TrimSpace(v.Message), "failed expression: "+strings.TrimSpace(v.Expression)),
		}
		if v.MessageExpression != "" {
			out.message, err = c.compile(c.scope.plain, v.MessageExpression, celgo.StringType, at.Key("messageExpression"))
			// A message that is not provably a string is no reason to stop enforcing a
			// template that works in Gatekeeper, which uses the fallback.
			if errors.Is(err, errResultType) {
				out.unused.Store(new("it is never used (" + err.Error() + "): put it in string(...)"))
			} else if err != nil {
				return err
			}
		}
		c.template.validations = append(c.template.validations, out)
	}
	return nil
}

func (c compiler) compile(env *celgo.Env, text string, want *celgo.Type, at fieldpath.Path) (*expression, error) {
	c.template.text.WriteString(text + "\n")
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, &Error{Field: at, Line: max(first.Location.Line(), 1), Err: errors.New(first.Message)}
	}
	if got := tree.OutputType(); want != nil && !got.IsExactType(want) {
		return nil, &Error{Field: at, Line: 1, Err: fmt.Errorf("%w: must evaluate to %v but got %v", errResultType, want, got)}
	}
	// The API server's programs track cost at every node, which takes longer than
	// the evaluation itself. These are planned without that, and metered instead.
	program, err := c.scope.planner.NewInterpretable(tree.NativeRep(),
		interpreter.CustomDecoratorV2(planOptionalOr),
		interpreter.Optimize(),
		interpreter.CustomDecoratorV2(meterOf(tree.NativeRep(), c.scope.environment.functions)),
		interpreter.CompileRegexConstants(interpreter.MatchesRegexOptimization,
			library.FindRegexOptimization, library.FindAllRegexOptimization),
	)
	if err != nil {
		return nil, &Error{Field: at, Line: 1, Err: err}
	}
	code := &expression{field: at.String(), text: text, tree: tree, program: program}
	code.closure, code.unsupported = lower(c.scope.environment, c.template, tree.NativeRep())
	for _, r := range code.references() {
		c.template.readsRequest = c.template.readsRequest || r.root == admissioncel.OldObjectVarName ||
			(r.root == admissioncel.RequestVarName && r.field == "userInfo")
	}
	return code, nil
}

// reference is a use of an identifier, with the field selected from it, if any.
type reference struct{ root, field string }

func (e *expression) references() []reference {
	var found []reference
	for _, ident := range ast.MatchDescendants(ast.NavigateAST(e.tree.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		r := reference{root: strings.TrimPrefix(ident.AsIdent(), ".")}
		if parent, ok := ident.Parent(); ok && parent.Kind() == ast.SelectKind {
			r.field = parent.AsSelect().FieldName()
		}
		found = append(found, r)
	}
	return found
}

func (t *Template) isConstant(code *expression) bool {
	for _, r := range code.references() {
		switch r.root {
		case admissioncel.ObjectVarName, admissioncel.OldObjectVarName, admissioncel.RequestVarName, admissioncel.NamespaceVarName:
			return false
		case admissioncel.VariableVarName:
			if slot, ok := t.slots[r.field]; !ok || !t.variables[slot].constant {
				return false
			}
		}
	}
	return true
}

// ReadsRequest reports whether the template reads the user or the old object.
func (t *Template) ReadsRequest() bool { return t.readsRequest }

// Names reports whether a word stands in any expression.
func (t *Template) Names(word string) bool { return strings.Contains(t.text.String(), word) }

// String lists the planned expressions, and when each variable is computed.
func (t *Template) String() string {
	var b strings.Builder
	line := func(label string, code *expression) {
		fmt.Fprintf(&b, "%s: %s\n", label, strings.Join(strings.Fields(code.text), " "))
		if code.closure == nil {
			fmt.Fprintf(&b, "  interpreted: the compiler does not take %s\n", code.unsupported)
		}
	}
	for _, v := range t.variables[paramsSlot+1:] {
		when := "on first use"
		if v.constant {
			when = "at load"
		}
		line(fmt.Sprintf("variable %s (%s, computed %s)", v.name, v.typeName, when), v.code)
	}
	for _, condition := range t.conditions {
		line("condition", condition)
	}
	for _, v := range t.validations {
		line("validation", v.check)
	}
	return b.String()
}
