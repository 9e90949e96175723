package driver_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/clienttest/cts"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers"
	stock "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego/schema"
	clienterrors "github.com/open-policy-agent/frameworks/constraint/pkg/client/errors"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/reviews"
	"github.com/open-policy-agent/frameworks/constraint/pkg/core/templates"
	"github.com/open-policy-agent/frameworks/constraint/pkg/handler/handlertest"

	"github.com/wicket-policy/wicket/engine/driver"
	"github.com/wicket-policy/wicket/test/need"
)

func template(source schema.Source) *templates.ConstraintTemplate {
	return cts.New(cts.OptCRDSchema(cts.PropMap{"wantData": cts.PropTyped("string")}), cts.OptTargets(templates.Target{
		Target: handlertest.TargetName,
		Code:   []templates.Code{{Engine: schema.Name, Source: &templates.Anything{Value: source.ToUnstructured()}}},
	}))
}

func newClient(t *testing.T, d drivers.Driver) *client.Client {
	t.Helper()
	return need.Value(client.NewClient(client.Targets(&handlertest.Handler{}), client.Driver(d), client.EnforcementPoints("audit.gatekeeper.sh")))(t)
}

// story takes a client through the life of a template, and tells what it saw.
func story(t *testing.T, c *client.Client, source schema.Source) []string {
	t.Helper()
	ctx := t.Context()
	if _, err := c.AddTemplate(ctx, template(source)); err != nil {
		return []string{fmt.Sprint("refused: compile ", errors.Is(err, clienterrors.ErrCompile), ", invalid ", errors.Is(err, clienterrors.ErrInvalidConstraintTemplate))}
	}
	var seen []string
	then := func(_ any, err error) {
		t.Helper()
		need.NoError(t, err)
		for _, opts := range [][]reviews.ReviewOpt{nil, {reviews.Namespace(map[string]any{"name": "ns"})}} {
			responses, err := c.Review(ctx, handlertest.NewReview("", "new", "x"), opts...)
			var results []string
			for _, r := range responses.Results() {
				// What follows this code depends on the version of OPA.
				msg := strings.SplitAfter(r.Msg, "eval_conflict_error")[0]
				results = append(results, fmt.Sprintf("%s %s: %s %#v", r.EnforcementAction, r.Constraint.GetName(), msg, r.Metadata))
			}
			slices.Sort(results)
			seen = append(seen, fmt.Sprint("failed ", err != nil, " ", results))
		}
	}
	other := &handlertest.Object{Name: "other", Data: "x"}
	first := cts.MakeConstraint(t, cts.MockTemplate, "first", cts.WantData("y"))
	then(c.AddConstraint(ctx, first))
	then(c.AddConstraint(ctx, cts.MakeConstraint(t, cts.MockTemplate, "second", cts.EnforcementAction("warn"))))
	then(c.AddData(ctx, other))
	source.Rego = strings.ReplaceAll(source.Rego, `"m"`, `"changed"`)
	then(c.AddTemplate(ctx, template(source)))
	then(c.RemoveData(ctx, other))
	then(c.RemoveConstraint(ctx, first))
	then(c.RemoveTemplate(ctx, template(source)))
	return seen
}

func TestBehavesAsTheStockDriver(t *testing.T) {
	const lib = "package lib.a.b\nsame(x) { x.data == input.review.object.data }"
	for _, c := range []struct {
		want, rules, version string
		libs                 []string
	}{
		{want: "wants y", rules: `violation[{"msg": sprintf("wants %v", [input.parameters.wantData])}] { true }`},
		{want: "namespaceObject", rules: `violation[{"msg": "m", "details": input}] { print("erased") }`},
		{want: "changed", version: "v1", rules: `violation contains {"msg": "m", "details": {"s": {2, 1.50}, 1: null}} if "x" in input.review.object`},
		{want: "other", libs: []string{lib}, rules: "import data.lib.a.b\n" + `violation[{"msg": x.name}] { walk(data.inventory, [_, x]); b.same(x) }`},
		{want: "cluster", rules: `violation[{"msg": sprintf("%v", [data.inventory])}] { true }`},
		{want: "first: m", rules: `violation[{"msg": "m", "dropped": n}] { n := [1, 2][_] }`},
		{want: "failed false []", rules: `violation[v] { v := input.review.object[_] }`},
		{want: "failed false []", rules: `violation[{"msg": "m"}] = false { true }`},
		{want: "first: m", rules: `violation := {{"msg": "m"}}`},
		{want: "failed true", rules: `violation[{"msg": input.review.object}] { true }`},
		{want: "template:2: eval_conflict_error", rules: "x = v { v := input.review.object[_] }\n" + `violation[{"msg": x}] { true }`},
		{want: `libs["lib_0"]:2: eval_conflict_error`, libs: []string{"package lib.a\nf(x) = v { v := x[_] }"}, rules: "import data.lib.a\n" + `violation[{"msg": a.f(input.review.object)}] { true }`},
		{want: "invalid true", rules: `violation contains {"msg": "m"} if true`},
		{want: "invalid true", version: "v1", rules: `violation[{"msg": "m"}] { true }`},
		{want: "invalid true", rules: `allow { true }`},
		{want: "invalid true", rules: `violation[{"msg": data.constraints}] { true }`},
		{want: "invalid true", rules: "import input.review\n" + `violation[{"msg": "m"}] { review }`},
		{want: "invalid true", libs: []string{"package lib\nx := 1"}, rules: `violation[{"msg": "m"}] { true }`},
		{want: "compile true", rules: `violation[{"msg": unsafe}] { true }`},
		{want: "compile true", rules: `violation[{"message": "m"}] { true }`},
		{want: "compile true", rules: `violation["m"] { true }`},
		{want: "compile true", rules: `violation(x) { true }`},
		{want: "compile true", rules: `violation { true }`},
	} {
		source := schema.Source{Rego: "package p\n" + c.rules, Libs: c.libs, Version: c.version}
		baseline := need.Value(stock.New())(t)
		want, got := story(t, newClient(t, baseline), source), story(t, newClient(t, driver.New()), source)
		if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(strings.Join(got, "\n"), c.want) {
			t.Errorf("%s\nwant %q in %q\n(-stock +Wicket):\n%s", c.rules, c.want, got, diff)
		}
	}
}

func TestTracesStatisticsAndDump(t *testing.T) {
	d := driver.New()
	c := newClient(t, d)
	_, errTemplate := c.AddTemplate(t.Context(), template(schema.Source{Rego: `package p
		violation[{"msg": "m"}] { k8s.quantity.valid("1Gi") }`}))
	_, errConstraint := c.AddConstraint(t.Context(), cts.MakeConstraint(t, cts.MockTemplate, "first"))
	responses, errReview := c.Review(t.Context(), handlertest.NewReview("", "new", "x"), reviews.Tracing(true), reviews.Stats(true))
	dump, errDump := c.Dump(t.Context())
	need.NoError(t, errors.Join(errTemplate, errConstraint, errReview, errDump))
	if trace := responses.TraceDump(); len(responses.Results()) != 1 || !strings.Contains(trace, "Enter data.template.violation") {
		t.Errorf("got %v with the trace %s", responses.Results(), trace)
	}
	if !strings.Contains(dump, `k8s.quantity.valid("1Gi")`) || len(responses.StatsEntries) != 1 {
		t.Fatalf("got the statistics %v and the dump %s", responses.StatsEntries, dump)
	}
	for _, stat := range responses.StatsEntries[0].Stats {
		if _, err := d.GetDescriptionForStat(stat.Name); err != nil {
			t.Error(err)
		}
	}
}

func TestAddingAConstraintCompilesNothing(t *testing.T) {
	d := driver.New()
	need.NoError(t, d.AddTemplate(t.Context(), template(schema.Source{Rego: `package p
		violation[{"msg": input.parameters.wantData}] { true }`})))
	constraint := cts.MakeConstraint(t, cts.MockTemplate, "first")
	allocations := testing.AllocsPerRun(1, func() {
		runtime.GC()
		need.NoError(t, d.AddConstraint(t.Context(), constraint))
		need.NoError(t, d.RemoveConstraint(t.Context(), constraint))
	})
	if allocations > 200 {
		t.Errorf("it took %v allocations, while reviews waited", allocations)
	}
}
