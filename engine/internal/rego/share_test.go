package rego

import (
	"fmt"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

func TestTemplatesShareOnlyRulesThatAreTheSame(t *testing.T) {
	t.Parallel()
	review, err := value.ParseJSON(`{"object": {"a": [1, 2, false], "b": [3], "1": [4]}}`)
	if err != nil {
		t.Fatal(err)
	}
	in := evaluator.Input{Review: review, Prepared: &evaluator.Prepared{Share: true}}
	for _, rule := range []string{
		`p := [x | some x in input.review.object.a]`,
		`p := {x | some x in input.review.object.a}`,
		`p := [x | some x in input.review.object.b]`,
		`p := [x | some x, _ in input.review.object.a]`,
		`p := [x | some x in input.review.object.a; x]`,
		`p := [x | some x in input.review.object.a; x == 1]`,
		`p := [x | some x in input.review.object.a; x != 1]`,
		`p := [x | some x in input.review.object.a; x != "1"]`,
		`p := [x | some x in input.review.object.a; x in {1}]`,
		`p := [x | some x in input.review.object.a; x in {2}]`,
		`p := [x | some x in input.review.object["1"]]`,
		`p := [x | some x in input.review.object[1]]`,
		`p := [1.0 | input.review.object.b[_]]`,
		`p := [1 | input.review.object.b[_]]`,
		`p := [true | input.review.object.b[_]]`,
		`p := [false | input.review.object.b[_]]`,
		"p := [f(x) | some x in input.review.object.b]\nf(x) := x + 1",
		"p := [f(x) | some x in input.review.object.b]\nf(x) := x - 1",
		`p := [y | some x in input.review.object.b; y := x + input.parameters]`,
		`p := [y | some x in input.review.object.b; y := x + object.get(input, "parameters", 0)]`,
		"p := [y | some x in input.review.object.b; y := x + f(input)]\nf(all) := all.parameters",
		`p := [y | some x in input.review.object.b; y := x + data.inventory]`,
	} {
		template := mustCompile(t, rule+"\n"+`violation contains {"msg": sprintf("%v", [p])}`, Options{})
		for n := range int64(2) {
			in.Inventory = value.NewInt(n)
			policy := template.Bind(value.NewInt(n))
			if got, want := outcome(policy.Eval(t.Context(), in)), outcome(policy.Interpreted.Eval(t.Context(), in)); got != want {
				t.Errorf("%s, with %d: got %s, want %s", rule, n, got, want)
			}
		}
	}
}

func TestASharedRuleIsComputedOnce(t *testing.T) {
	t.Parallel()
	review := reviewOf(value.NewArray(value.NewInt(1)))
	in := evaluator.Input{Review: review, Prepared: &evaluator.Prepared{Share: true}}
	var results []value.Identity
	for _, name := range []string{"p", "q"} {
		source := fmt.Sprintf("%s := [x | some x in input.review.object]\nviolation contains {\"msg\": %[1]q, \"details\": %[1]s}", name)
		violations, err := mustCompile(t, source, Options{}).Bind(value.Value{}).Eval(t.Context(), in)
		if err != nil || len(violations) != 1 {
			t.Fatal(violations, err)
		}
		results = append(results, violations[0].Details.Identity())
	}
	if results[0] != results[1] {
		t.Error("the second template built the value again")
	}
}

func TestSharingChangesNoAnswer(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		g := newGenerator(seed)
		template, err := Compile(Source{Rego: g.policy(), Version: ast.RegoV1}, Options{})
		if err != nil {
			continue
		}
		review, shared := reviewOf(g.value(4)), &evaluator.Prepared{Share: true}
		for range 4 {
			policy := template.Bind(g.value(4))
			in := evaluator.Input{Review: review, Inventory: g.value(4), Limits: schedule.Limits{Deadline: time.Now().Add(time.Minute)}}
			want := outcome(policy.Eval(t.Context(), in))
			in.Prepared = shared
			if got := outcome(policy.Eval(t.Context(), in)); got != want {
				t.Fatalf("seed %d\n%s\ngot %s\nwant %s", seed, template, got, want)
			}
		}
	}
}

func TestTemplatesShareOnlyCallsThatAreTheSame(t *testing.T) {
	t.Parallel()
	var texts []value.Value
	for i := range 40 {
		texts = append(texts, value.NewString(fmt.Sprint("Ab", i%23)), value.NewInt(int64(i)))
	}
	for _, elems := range [][]value.Value{texts[:4], texts} {
		in := evaluator.Input{Review: reviewOf(value.NewArray(elems...)), Prepared: &evaluator.Prepared{Share: true}}
		for _, body := range []string{
			`upper(trim(lower(x), "a"))`, `upper(trim(lower(x), "b"))`, `lower(trim(upper(x), "a"))`, `to_number(trim(lower(x), "b"))`,
			`upper(trim(lower(x), input.parameters))`, `upper(trim(lower(x), data.inventory))`,
		} {
			template := mustCompile(t, "f(x) := "+body+"\n"+`violation contains {"msg": sprintf("%v", [[f(x) | some x in input.review.object]])}`, Options{})
			for _, letter := range []string{"a", "ab"} {
				in.Inventory = value.NewString(letter)
				policy := template.Bind(value.NewString(letter))
				if got, want := outcome(policy.Eval(t.Context(), in)), outcome(policy.Interpreted.Eval(t.Context(), in)); got != want {
					t.Errorf("%s, with %s: got %s, want %s", body, letter, got, want)
				}
			}
		}
	}
}

func TestACallThatIsNotSharedIsStillRemembered(t *testing.T) {
	t.Parallel()
	names := make([]value.Value, 2000)
	for i := range names {
		names[i] = value.NewString(fmt.Sprint("Name", i))
	}
	policy := mustCompile(t, `known(field) := {upper(trim_space(lower(name))) | some name in input.review[field]}
		violation contains {"msg": name} if { some name in input.review.object; not known("object")[upper(name)] }`, Options{}).Bind(value.Value{})
	in := evaluator.Input{Review: reviewOf(value.NewArray(names...)), Prepared: &evaluator.Prepared{Share: true}}
	if got := outcome(policy.Eval(t.Context(), in)); got != "" {
		t.Errorf("got %s, want no violation", got)
	}
}
