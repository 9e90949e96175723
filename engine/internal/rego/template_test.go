package rego

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/test/need"
)

func mustCompile(t *testing.T, rules string, opts Options) *Template {
	t.Helper()
	template := need.Value(Compile(Source{Rego: "package p\n" + rules, Version: ast.RegoV1}, opts))(t)
	if fallback := template.Fallback(); (fallback != "") != opts.Interpret {
		t.Fatalf("fallback is %q with Interpret %t", fallback, opts.Interpret)
	}
	return template
}

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	return need.Value(value.ParseJSON(text))(t)
}

func TestFaultsNameTheirLine(t *testing.T) {
	const fine = "package p\nviolation[{\"msg\": \"m\"}] { true }\n"
	for _, c := range []struct {
		rego, lib string
		opts      Options
		wantLib   int
		wantLine  int
		want      string
	}{
		{rego: fine + "\nx := }", wantLib: -1, wantLine: 4, want: "rego_parse_error"},
		{rego: "", wantLib: -1, want: "empty module"},
		{rego: "\npackage p\ndeny { true }", wantLib: -1, wantLine: 2, want: "missing required rules: [violation]"},
		{rego: fine + "x { y > 1 }", wantLib: -1, wantLine: 3, want: "var y is unsafe"},
		{rego: fine + "x { lower(1) }", wantLib: -1, wantLine: 3, want: "have: (number)"},
		{rego: fine + "x { data.inventory.a }\ny { data.secrets.a }", wantLib: -1, wantLine: 4, want: "disallowed ref data.secrets.a"},
		{rego: fine + "x { data.inventory.a }", opts: Options{DisableInventory: true}, wantLib: -1, wantLine: 3, want: "disallowed ref"},
		{rego: "package p\nimport data.other\nviolation[1] { true }", wantLib: -1, wantLine: 2, want: "bad import"},
		{rego: "package p\nviolation[\"text\"] { true }", wantLib: -1, want: "violation must be a set of objects"},
		{rego: fine + "x { http.send({}) }", wantLib: -1, wantLine: 3, want: "undefined function http.send"},
		{rego: fine + "x { net.lookup_ip_addr(input.a) }", wantLib: -1, wantLine: 3, want: "undefined function net.lookup_ip_addr"},
		{rego: fine + "x { upper(input.a) }", opts: Options{DisabledBuiltins: []string{"upper"}}, wantLib: -1, wantLine: 3, want: "undefined function upper"},
		{rego: fine, lib: "package lib.a\n\nx := }", wantLine: 3, want: "rego_parse_error"},
		{rego: fine, lib: "package lib.a\n\nx { nothing(1) }", wantLine: 3, want: "undefined function nothing"},
		{rego: fine, lib: "package lib.a\n\nx { data.other }", wantLine: 3, want: "disallowed ref data.other"},
		{rego: fine, lib: "\npackage elsewhere", wantLine: 2, want: "not found in lib prefixes"},
	} {
		source := Source{Rego: c.rego}
		if c.lib != "" {
			source.Libs = []string{c.lib}
		}
		_, err := Compile(source, c.opts)
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.Lib != c.wantLib || fault.Line != c.wantLine || !strings.Contains(fault.Message, c.want) {
			t.Errorf("%q %q: got %#v, want %q in module %d at line %d", c.rego, c.lib, err, c.want, c.wantLib, c.wantLine)
		}
	}
}

func TestTheNetworkIsReachedOnlyWhenAllowed(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	const schema, send = `json.match_schema({}, {"$ref": input.parameters.url})[0]`, `http.send({"method": "GET", "url": input.parameters.url})`
	for _, c := range []struct {
		call string
		opts Options
	}{{schema, Options{}}, {schema, Options{Interpret: true}}, {schema, Options{AllowNetwork: true}}, {send, Options{AllowNetwork: true}}} {
		policy := mustCompile(t, deny(c.call), c.opts).Bind(value.NewObject(value.Pair("url", value.NewString(server.URL))))
		// The second evaluation shows that no answer is kept.
		for range 2 {
			requests.Store(0)
			if _, err := policy.Eval(t.Context(), evaluator.Input{}); err != nil || (requests.Load() > 0) != c.opts.AllowNetwork {
				t.Errorf("%s with %+v: %d requests, %v", c.call, c.opts, requests.Load(), err)
			}
		}
	}
}

func TestMentions(t *testing.T) {
	template := mustCompile(t, "user(review) := review.userInfo\n"+deny(`count(user(input.review)) > 0`), Options{})
	if !template.Calls("count") || template.Calls("external_data") || !template.Reads("userInfo") || template.Reads("oldObject") {
		t.Errorf("wrong mentions: %v", template.mentions)
	}
}

func TestFallbackIsVisibleAndRight(t *testing.T) {
	for reason, rules := range map[string]string{
		"chosen by a variable":         deny(`name := input.review.object; data.lib.texts[name] == "second"`),
		"an expression that iterates":  deny(`not walk(input.review, [["object"], "a"])`),
		"a key that is not a string":   "p[1] contains 2 if input.review.none\n" + deny(`p == {1: set()}`),
		"planned as a single function": "p[x].a := p[x].b if x := 1\np[x].b := 2 if x := 1\n" + deny(`p[1].a == 2`),
	} {
		lib := "package lib.texts\na := \"first\"\nb := \"second\""
		template, err := Compile(Source{Rego: "package p\n" + rules, Libs: []string{lib}, Version: ast.RegoV1}, Options{})
		if err != nil {
			t.Errorf("%s: %v", reason, err)
			continue
		}
		if !strings.Contains(template.Fallback(), reason) || !strings.HasPrefix(template.String(), "interpreted: ") {
			t.Errorf("fallback %q, want %q; compiled form %q", template.Fallback(), reason, template)
		}
		if got := outcome(template.Bind(value.Value{}).Eval(t.Context(), evaluator.Input{Review: reviewOf(value.NewString("b"))})); got != "m {}" {
			t.Errorf("%s: got %q", reason, got)
		}
	}
}

func TestConflictsQuoteNoValues(t *testing.T) {
	for rules, want := range map[string]string{
		"x := v if some v in input.review.object\n" + deny("x"):                     "complete rules must not produce multiple outputs",
		"f(list) := v if some v in list\n" + deny("f(input.review.object)"):         "functions must not produce multiple outputs for same inputs",
		`x[k] := v if { k := 1; some v in input.review.object }` + "\n" + deny("x"): "object keys must be unique",
	} {
		_, err := mustCompile(t, rules, Options{}).Bind(value.Value{}).Eval(t.Context(), evaluator.Input{Review: reviewOf(parse(t, `["secret", "other"]`))})
		if want = "template:2: eval_conflict_error: " + want; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyTheTracePrints(t *testing.T) {
	policy := mustCompile(t, `violation contains {"msg": "m"} if print("saw", input.review.object)`, Options{}).Bind(value.Value{})
	in := evaluator.Input{Review: reviewOf(value.NewInt(7))}
	trace, prints, err := policy.Trace(t.Context(), in)
	if err != nil || prints != "saw 7\n" || !strings.Contains(trace, "Enter data.template.violation") {
		t.Errorf("got %q, %q, %v", trace, prints, err)
	}
	if got := outcome(policy.Eval(t.Context(), in)); got != "m {}" {
		t.Errorf("got %q", got)
	}
}

// counter returns a function that gives back its argument, and counts its calls.
func counter(impure bool) (Options, *int) {
	calls := new(int)
	return Options{Functions: []Function{{
		Name: "counted", Decl: types.NewFunction(types.Args(types.A), types.A), Impure: impure,
		Call: func(_ *Call, args []value.Value) (value.Value, error) {
			*calls++
			return args[0], nil
		},
	}}}, calls
}

func TestResultsAreKeptWhileWhatTheyReadStays(t *testing.T) {
	opts, calls := counter(false)
	policy := mustCompile(t, `
		total := sum([counted(quota.cpu) | quota := data.inventory.namespace[_].Quota[_]])
		violation contains {"msg": "over", "details": total} if total + input.review.object > counted(input.parameters.max)`, opts).
		Bind(parse(t, `{"max": 5}`))
	inventory := parse(t, `{"namespace": {"a": {"Quota": {"q": {"cpu": 1}}}, "b": {"Quota": {"q": {"cpu": 2}}}}}`)
	for _, step := range []struct {
		path, change string
		object       int64
		want         string
		calls        int
	}{
		{"cluster/Node/n", `{}`, 3, "over 3", 3},
		{"cluster/Node/m", `{}`, 2, "", 0},
		{"namespace/a/Pod/p", `{}`, 3, "over 3", 0},
		{"namespace/a/Quota/q", `{"cpu": 1, "status": "new"}`, 3, "over 3", 0},
		{"namespace/a/Quota/q", `{"cpu": 4}`, 0, "over 6", 1},
		{"namespace/c/Quota/q", `{"cpu": 1}`, 0, "over 7", 1},
	} {
		*calls, inventory = 0, inventory.WithAt(strings.Split(step.path, "/"), parse(t, step.change))
		got := outcome(policy.Eval(t.Context(), evaluator.Input{Review: reviewOf(value.NewInt(step.object)), Inventory: inventory}))
		if got != step.want || *calls != step.calls {
			t.Errorf("after %s: got %q with %d calls, want %q with %d", step.path, got, *calls, step.want, step.calls)
		}
	}
}

func TestImpureFunctionsAreAskedOnceInEachEvaluation(t *testing.T) {
	for _, interpret := range []bool{false, true} {
		opts, calls := counter(true)
		opts.Interpret = interpret
		policy := mustCompile(t, `violation contains {"msg": counted("m")} if counted("m")`, opts).Bind(value.Value{})
		for i := 1; i <= 3; i++ {
			if got := outcome(policy.Eval(t.Context(), evaluator.Input{})); got != "m {}" || *calls != i {
				t.Errorf("evaluation %d: got %q after %d calls", i, got, *calls)
			}
		}
	}
}

func TestSearchesForEqualValuesAreNotQuadratic(t *testing.T) {
	const n = 1000
	items := make([]value.Value, n)
	for i := range items {
		items[i] = value.NewInt(int64(i % (n - 1)))
	}
	in := evaluator.Input{Review: reviewOf(value.NewArray(items...)), Inventory: value.NewArray(items...)}
	for source, wantAgain := range map[string]int{"input.review.object": 4 * n, "data.inventory": 0} {
		opts, calls := counter(false)
		policy := mustCompile(t, `violation contains {"msg": "twice", "details": same} if {
			some item in input.review.object
			same := [i | some i, other in `+source+`; counted(other) == item]
			count(same) > 1
		}`, opts).Bind(value.Value{})
		for _, limit := range []int{4 * n, wantAgain} {
			*calls = 0
			if got := outcome(policy.Eval(t.Context(), in)); got != "twice [0, 999]" || *calls > limit {
				t.Errorf("%s: got %q with %d calls, want at most %d", source, got, *calls, limit)
			}
		}
	}
}

func TestAProgramThatNothingIsBoundToIsFreed(t *testing.T) {
	t.Parallel()
	template := mustCompile(t, `violation contains {"msg": input.parameters}`, Options{})
	first := weak.Make(template.program())
	if runtime.GC(); first.Value() != nil {
		t.Error("the template keeps its program")
	}
	policy := template.Bind(value.NewString("again"))
	second := weak.Make(template.program())
	if runtime.GC(); second.Value() != template.program() {
		t.Error("a second constraint would not share the program of the first")
	}
	if got := outcome(policy.Eval(t.Context(), evaluator.Input{})); got != "again {}" {
		t.Errorf("got %s", got)
	}
}

func TestAnIndexHidesNoConflict(t *testing.T) {
	t.Parallel()
	policy := mustCompile(t, `f(x) := y if some y in x
		violation contains {"msg": name} if { some r in [input.review]; some name, x in data.inventory; f(x); x == r.absent }`, Options{}).Bind(value.Value{})
	in := evaluator.Input{Review: value.NewObject(), Inventory: value.NewObject(value.Pair("a", value.NewArray(value.NewInt(1), value.NewInt(2))))}
	if got := outcome(policy.Eval(t.Context(), in)); !strings.Contains(got, "multiple outputs") || got != outcome(policy.Interpreted.Eval(t.Context(), in)) {
		t.Errorf("got %q, want the interpreter's conflict", got)
	}
}
