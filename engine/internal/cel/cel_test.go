package cel

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/test/need"
)

const pod = `{"kind": "Pod", "metadata": {"name": "web", "labels": {"a": "1", "b": "2"}, "annotations": {}},
	"spec": {"big": 9007199254740993, "ratio": 1.5, "none": null, "on": true, "only": {"a": true}, "ports": [80, 443], "args": ["x", "y"],
	"containers": [{"name": "a", "image": "nginx:1", "cpu": "500m"}, {"name": "b", "image": "redis"}]}}`

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	return need.Value(value.ParseJSON(text))(t)
}

func newEnvironment(t *testing.T) *Environment {
	t.Helper()
	return need.Value(NewEnvironment())(t)
}

// The API server's own programs, on plain Go values, define each answer and each error text.
func TestAgreesWithTheAPIServersPrograms(t *testing.T) {
	environment, object := newEnvironment(t), parse(t, pod)
	paths := []string{"", ".metadata.labels", ".metadata.annotations", ".metadata.name", ".spec.big", ".spec.ratio", ".spec.none",
		".spec.on", ".spec.only", ".spec.ports", ".spec.args", ".spec.containers", ".spec.absent", ".spec.containers[0].cpu"}
	forms := []string{
		"X", "size(X)", "has(X.a)", "X.a", "X['b']", "X[1]", "X[5]", "X[-1]", "X[1u]", "X[1.0]", "'a' in X", "'x' in X", "443 in X", "443.0 in X",
		"X == X", "X == null", "X != object.spec.args", "X == {'a': '1', 'b': '2'}", "{'a': '1', 'b': '2'} == X", "X == [80, 443]", "[80.0, 443.0] == X",
		"X + X", "X + [dyn(1)]", "[dyn(1)] + X", "X > 1", "type(X)", "string(X)", "int(X)", "dyn(X)", "X.join(',')", "X.isSorted()", "X.sum()", "X.indexOf('y')",
		"X.all(e, e != 'z')", "X.exists_one(e, e == 'a')", "X.filter(e, e == 80)", "X.all(k, v, k != v)", "X.transformMap(k, v, v)",
		"X.?a.orValue('no')", "X[?0].or(optional.of(dyn(1))).value()", "X.?a.hasValue()", "optional.ofNonZeroValue(X).hasValue()",
		"sets.contains(X, ['x'])", "sets.intersects(X, X)", "X.distinct()", "X.reverse()", "X.slice(0, 1)", "X.flatten()",
		"X.matches('^w')", "X.find('[a-e]+')", "X.findAll('[a-z]')", "X.split('e')", "X.replace('e', 'ee')", "'%s'.format([X])",
		"quantity(X).isLessThan(quantity('1'))", "X.a == '1' || true",
		"has(X.a.b)", "(true ? X : X).a", "has((true ? X : X).a)", "true ? has(X.a) : false", "[X].map(object, object.a)", "X.map(c, has(c.cpu) ? c.cpu : c.name)",
		"object.metadata.labels[X]", "object.spec.args[X]", "X + []", "(X + X).map(e, e)", "X.?a.b", "has(X.?a.b)",
		"X.exists(e, e == 443 || e.name == 'b')", "X.exists(e, e.cpu == 'none')", "X.all(e, e.cpu == 'none')", "X.all(e, e)", "X.exists(e, dyn(false))",
		"X.map(e, e.cpu)", "X.map(e, has(e.cpu), e.cpu)", "X.filter(e, e.name.matches('^b'))[0].image", "X.map(e, 1)", "X.map(e, [e][0])", "X.map(e, {'k': e}.k)",
		"X.map(e, X.filter(f, f != e).map(e, [e, e]))", "X.filter(e, false) + X.filter(e, true)", "X.filter(e, false) == []", "X.map(e, e in [80, 1] ? X : e)",
		"X.map(object, .object.kind)", "X.map(e, int(e))", "X.map(e, e.?cpu.orValue('0'))", "X.map(e, X[0])", "X.sortBy(e, string(e))", "X.map(e, string(1))",
		"X.map(e, object.metadata.labels[e.name])", "X.filter(e, object.spec.only[e.name + ''])", "object.spec.args[size(X)].split('').map(e, e)",
		"X.map(e, (true ? e : X).name)", "X.map(e, [X.map(f, f)][0])", "X.exists(e, object.spec.only[?string(e)].orValue(false))",
	}
	for _, form := range forms {
		for _, path := range paths {
			// The stock programs walk a map in a random order.
			if (path == "" || path == ".metadata.labels") && strings.Contains(form, "(e, ") {
				continue
			}
			text := strings.ReplaceAll(form, "X", "object"+path)
			if agree(t, environment, text, object) == refused {
				t.Errorf("%s does not compile", text)
			}
		}
	}
}

func TestViolations(t *testing.T) {
	const failing = `"validations": [{"expression": "object.nothing == 1"}]`
	environment := newEnvironment(t)
	for _, test := range []struct {
		name, source, operation string
		want                    []string
	}{
		{name: "messages fall back in turn", source: `"validations": [
			{"expression": "false", "message": "m", "messageExpression": "' of ' + string(object.metadata.name)"},
			{"expression": "false", "message": " blank ", "messageExpression": "' '"},
			{"expression": "false", "message": "multiline", "messageExpression": "'a\\nb'"},
			{"expression": "false", "message": "failed", "messageExpression": "string(object.nothing)"},
			{"expression": "false", "message": "untyped", "messageExpression": "object.metadata.name"},
			{"expression": " 1 > 2 "}, {"expression": "true"}]`,
			want: []string{"of web", "blank", "multiline", "failed", "untyped", "failed expression: 1 > 2"}},
		{name: "an error fails", source: failing, want: []string{"expression 'object.nothing == 1' resulted in error: no such key: nothing"}},
		{name: "an error quotes no list or map", source: `"validations": [{"expression": "(object.spec.args + object.spec.containers).join() == 'x'"},
			{"expression": "(object.spec.args + [object.spec.ports]).join() == 'x'"}]`, want: []string{
			"expression '(object.spec.args + object.spec.containers).join() == 'x'' resulted in error: join: invalid input: {...}",
			"expression '(object.spec.args + [object.spec.ports]).join() == 'x'' resulted in error: join: invalid input: [...]"}},
		{name: "an error is ignored", source: `"failurePolicy": "Ignore", ` + failing},
		{name: "a false condition skips", source: `"matchCondition": [{"expression": "object.x == 1"}, {"expression": "false"}], ` + failing},
		{name: "the plural works too", source: `"matchConditions": [{"expression": "false"}], ` + failing},
		{name: "a failing condition", source: `"matchCondition": [{"expression": "object.x == 1"}], ` + failing,
			want: []string{"expression 'object.x == 1' resulted in error: no such key: x"}},
		{name: "a failing variable", source: `"variables": [{"name": "v", "expression": "variables.params.x"}, {"name": "unused", "expression": "1/0"}],
			"validations": [{"expression": "variables.v == 1"}]`,
			want: []string{`expression 'variables.v == 1' resulted in error: composited variable "v" fails to evaluate: no such key: x`}},
		{name: "parameters and the constraint", source: `"variables": [{"name": "c", "expression": "params.kind + variables.params.p"},
			{"name": "both", "expression": "variables.c + variables.anyObject.kind"}],
			"validations": [{"expression": "!has(variables.c)", "messageExpression": "string(variables.both)"}]`, want: []string{"KqPod"}},
		{name: "DELETE has only the old object", operation: "DELETE", source: `"validations": [
			{"expression": "object == null && oldObject.kind == 'Pod' && variables.anyObject == oldObject"},
			{"expression": "request.operation == 'DELETE' && !request.dryRun && !has(request.name) && dyn(namespaceObject) == null"}]`},
		{name: "endless loops run out of budget", source: `"validations": [
			{"expression": "[lists.range(2000)].all(l, l.all(a, l.all(b, l.all(c, true)))) || true"}]`, want: []string{errOutOfBudget.Error()}},
		{name: "endless growth runs out of budget", source: `"validations": [{"expression": "[string(object.kind)]` +
			strings.Repeat(".map(s, s+s+s+s)", 20) + `.size() > 0"}]`, want: []string{errOutOfBudget.Error()}},
	} {
		t.Run(test.name, func(t *testing.T) {
			template := need.Value(environment.Compile(parse(t, "{"+test.source+"}"), false))(t)
			review := parse(t, fmt.Sprintf(`{"operation": %q, "object": %s, "oldObject": %[2]s, "namespaceObject": {}}`, test.operation, pod))
			violations, err := template.Bind(parse(t, `{"kind": "K", "spec": {"parameters": {"p": "q"}}}`)).Eval(t.Context(), evaluator.Input{Review: review})
			var got []string
			for _, v := range violations {
				got = append(got, v.Message)
			}
			if err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestRequestsShareConstants(t *testing.T) {
	template, err := newEnvironment(t).Compile(parse(t, `{"variables": [{"name": "sums", "expression": "{'k': [optional.of(['a'] + ['b'])]}"}],
		"validations": [{"expression": "variables.sums.k[0].value().join() == 'ab' && '%s'.format([variables.sums.k[0].value()]) != ''"}]}`), false)
	need.NoError(t, err)
	policy := template.Bind(value.Value{})
	sums, ok := policy.constants[template.slots["sums"]].boxed.(traits.Mapper)
	if !ok {
		t.Fatal("the variable was not computed at load")
	}
	// A sum of lists is a type of its own, which writes to itself when it is read.
	sum := sums.Get(types.String("k")).(traits.Lister).Get(types.IntZero).(*types.Optional).GetValue()
	if plain := types.NewRefValList(types.DefaultTypeAdapter, nil); reflect.TypeOf(sum) != reflect.TypeOf(plain) {
		t.Errorf("requests share a %T, want a %T", sum, plain)
	}
	var requests sync.WaitGroup
	for range 8 {
		requests.Go(func() {
			if violations, err := policy.Eval(t.Context(), evaluator.Input{Review: value.Value{}}); err != nil || len(violations) > 0 {
				t.Errorf("got %v, %v", violations, err)
			}
		})
	}
	requests.Wait()
}

func TestEvaluationStops(t *testing.T) {
	template := need.Value(newEnvironment(t).Compile(parse(t, `{"failurePolicy": "Ignore", "validations": [{"expression": "lists.range(1000).all(a, true)"}]}`), false))(t)
	policy := template.Bind(value.Value{})
	if _, err := policy.Eval(t.Context(), evaluator.Input{Limits: schedule.Limits{Deadline: time.Unix(1, 0)}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the deadline: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := policy.Eval(ctx, evaluator.Input{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancellation: got %v", err)
	}
}

func TestASumLeavesItsOperandsAlone(t *testing.T) {
	const sums = "[bytes(string(object.kind))].all(b, [b + b'x', b + b'y'] == [b'Podx', b'Pody'])"
	if got := violationsOf(t, newEnvironment(t), sums, value.NewObject(value.Pair("object", parse(t, pod)))); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}
