package cel

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/test/need"
)

// reporting returns a template whose message is the variable b, which may use a.
func reporting(t *testing.T, environment *Environment, a, b string) *Template {
	t.Helper()
	return need.Value(environment.Compile(parse(t, fmt.Sprintf(`{"variables": [{"name": "a", "expression": %q}, {"name": "b", "expression": %q}],
		"validations": [{"expression": "false", "message": "failed", "messageExpression": "string(variables.b[0])"}]}`, a, b)), false))(t)
}

func TestTemplatesShareOnlyVariablesThatAreTheSame(t *testing.T) {
	environment := newEnvironment(t)
	alone := evaluator.Input{Review: value.NewObject(value.Pair("object", parse(t, pod)))}
	together := alone
	together.Prepared = &evaluator.Prepared{Share: true}
	messages := map[string]bool{}
	for _, a := range []string{"'x'", "'y'", "object.kind", "object.metadata.name", "variables.anyObject.kind", "variables.params.p", "string(params.spec.parameters.p)",
		"string(object.kind) + string(params.spec.parameters.p)", "string(object.kind) + string(dyn(variables).params.p)", "object.nothing", "dyn(1)", "dyn(1.0)"} {
		for _, b := range []string{
			"object.spec.args.map(e, e + variables.a)", "object.spec.args.map(e, variables.a + e)", "object.spec.args.map(e, variables.a / 2)",
			"object.spec.args.map(e, e + variables.params.p)", "object.spec.ports.map(e, e / 3)", "object.spec.ports.map(e, e / 3.0)",
		} {
			template := reporting(t, environment, "dyn("+a+")", b)
			for _, p := range []string{"1", "2"} {
				policy := template.Bind(parse(t, fmt.Sprintf(`{"spec": {"parameters": {"p": %q}}}`, p)))
				got, want := need.Value(policy.Eval(t.Context(), together))(t), need.Value(policy.Eval(t.Context(), alone))(t)
				if messages[want[0].Message] = true; !slices.EqualFunc(got, want, func(x, y evaluator.Violation) bool { return x.Message == y.Message }) {
					t.Errorf("%s, where a is %s and p is %s: got %v, want %v", b, a, p, got, want)
				}
			}
		}
	}
	if len(messages) < 15 {
		t.Errorf("the templates give only these answers: %v", messages)
	}
}

func TestASharedVariableIsComputedOnce(t *testing.T) {
	environment := newEnvironment(t)
	in := evaluator.Input{Review: value.NewObject(value.Pair("object", parse(t, pod))), Prepared: &evaluator.Prepared{Share: true}}
	var results []value.Identity
	for i, layout := range []string{"object.spec.args.map(e, e + variables.a)", "object.spec.args.map( e,\n e+variables.a )"} {
		policy := reporting(t, environment, "variables.params.p", layout).Bind(parse(t, fmt.Sprintf(`{"spec": {"parameters": {"p": "!", "other": %d}}}`, i)))
		results = append(results, value.NewString(need.Value(policy.Eval(t.Context(), in))(t)[0].Message).Identity())
	}
	if results[0] != results[1] {
		t.Error("the second template built the value again")
	}
}

func TestAVariableThatIsDeclaredTwiceHasItsLastValue(t *testing.T) {
	environment := newEnvironment(t)
	in := evaluator.Input{Review: value.NewObject(value.Pair("object", parse(t, pod))), Prepared: &evaluator.Prepared{Share: true}}
	// The second expression runs on cel-go.
	for _, b := range []string{"object.spec.args.map(e, variables.a)", "object.spec.args.map(e, 0.5 < 1.5 ? variables.a : '')"} {
		twice := need.Value(environment.Compile(parse(t, fmt.Sprintf(`{
			"variables": [{"name": "a", "expression": "'first'"}, {"name": "b", "expression": %q}, {"name": "a", "expression": "'last'"}],
			"validations": [{"expression": "false", "messageExpression": "string(variables.b[0])"}]}`, b)), false))(t)
		for i, template := range []*Template{twice, reporting(t, environment, "'first'", b)} {
			got := need.Value(template.Bind(value.NewObject()).Eval(t.Context(), in))(t)[0].Message
			if want := []string{"last", "first"}[i]; got != want {
				t.Errorf("%s: got %s, want %s", b, got, want)
			}
		}
	}
}
