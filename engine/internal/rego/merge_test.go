package rego

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/test/need"
)

func TestRulesThatBeginAlikeRunTheirBeginningOnce(t *testing.T) {
	t.Parallel()
	in := evaluator.Input{Review: need.Value(value.ParseJSON(`{"object": [{"name": "a", "cpu": 1}, {"name": "bb"}, {"name": "free"}, {}]}`))(t)}
	for _, test := range []struct {
		source, step string
		times        int
	}{
		{`violation contains {"msg": "cpu", "details": c} if { some c in input.review.object; not startswith(c.name, "f"); not c.cpu }
		  violation contains {"msg": "memory", "details": d} if { some d in input.review.object; not startswith(d.name, "f"); not d.memory }`, "startswith", 1},
		{`violation contains {"msg": c.name} if { some c in input.review.object; count(c.name) > 1; count(c.name) < 3 }`, "count", 1},
		{`violation contains {"msg": "a", "details": c} if { some c in input.review.object; startswith(c.name, "a") }
		  violation contains {"msg": "b", "details": c} if { some c in input.review.object; startswith(c.name, "b") }`, "startswith", 2},
		{`violation contains {"msg": "whole", "details": x} if x := json.marshal([1, input.review.object[0].cpu])
		  violation contains {"msg": "fraction", "details": x} if x := json.marshal([1.0, input.review.object[0].cpu])`, "json.marshal", 2},
		{`size(s) := "small" if { s == "a" } else := "large"
		  size(s) := "large" if s == "bb"
		  violation contains {"msg": size(c.name), "details": c} if some c in input.review.object`, `== "`, 2},
	} {
		template := mustCompile(t, test.source, Options{})
		if got := strings.Count(template.String(), test.step); got != test.times {
			t.Errorf("%s stands %d times, want %d:\n%s", test.step, got, test.times, template)
		}
		policy := template.Bind(value.Value{})
		if got, want := outcome(policy.Eval(t.Context(), in)), outcome(policy.Interpreted.Eval(t.Context(), in)); got != want || got == "" {
			t.Errorf("%s\ngot %s\nwant %s", test.source, got, want)
		}
	}
}

func TestOnlySoMuchOfALongBeginningIsMerged(t *testing.T) {
	t.Parallel()
	var steps strings.Builder
	for i := range 200 {
		fmt.Fprintf(&steps, "input.review.object != %d; ", i)
	}
	template := mustCompile(t, fmt.Sprintf(`violation contains {"msg": "a"} if { %s input.review.object == "a" }
		violation contains {"msg": "b"} if { %[1]s input.review.object == "b" }`, &steps), Options{})
	if text := template.String(); strings.Count(text, "!= 0\n") != 1 || strings.Count(text, "!= 199\n") != 2 {
		t.Errorf("want the first test once and the last twice:\n%s", text)
	}
	if got := outcome(template.Bind(value.Value{}).Eval(t.Context(), evaluator.Input{Review: reviewOf(value.NewString("b"))})); got != "b {}" {
		t.Errorf("got %s", got)
	}
}

func TestLayersOfRulesDoNotMultiplyTheTimeToCompile(t *testing.T) {
	t.Parallel()
	var layers strings.Builder
	for i := range 60 {
		fmt.Fprintf(&layers, "r%d if { r%d; r%[2]d == true }\n", i+1, i)
	}
	template := mustCompile(t, layers.String()+"r0 := data.inventory\n"+`violation contains {"msg": "a"} if { input.review.object; r60 }`, Options{})
	in := evaluator.Input{Review: reviewOf(value.NewObject()), Inventory: value.NewBool(true)}
	if got := outcome(template.Bind(value.Value{}).Eval(t.Context(), in)); got != "a {}" {
		t.Errorf("got %s", got)
	}
}
