package rego

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// followers are rules for found, in which NS is data.inventory.namespace and HOST comes from the review.
func followers() []string {
	return []string{
		`found := [[ns, name, o.n] | o := NS[ns][api].Ingress[name]; startswith(api, "v"); o.rules[_].host == HOST]`,
		`found := [[ns, name, i] | NS[ns][_].Ingress[name].rules[i].host == HOST]`,
		`found := [name | NS[ns].v1.Ingress[name].n == count(HOST); data.inventory.cluster[ns]]`,
		`found := [name | data.inventory.cluster[ns]; NS[ns].v1.Ingress[name].n == count(HOST)]`,
		`found := [[ns, name] | some ns, held in NS; count(held) > 1; held[_].Ingress[name].rules[_].host == HOST]`,
		`found := [ns | all := NS; some ns, held in all; count(all) > 2; held[_].Ingress[_].rules[_].host == HOST]`,
		`found := [name | NS[_][_][input.parameters.kind][name].rules[_].host == HOST]`,
		`all := NS
		found := [name | all[_][_].Ingress[name].rules[_].host == HOST]`,
		`all := [o | o := NS[_][_].Ingress[_]]
		found := [o.n | some o in all; o.rules[_].host == HOST]`,
		`found := {h | h := NS[_][_].Ingress[_].rules[_].host}`,
		`found := [[ns, h] | h := NS[ns][_].Ingress[_].rules[_].host]`,
		`found := {concat("/", [ns, api, name]): o.n | o := NS[ns][api].Ingress[name]}`,
		`found := {name: o.n | o := NS[_].v1.Ingress[name]}`,
		`found[h] contains ns if h := NS[ns][_].Ingress[_].rules[_].host`,
		`found contains ns if NS[ns][_].Ingress[_].n == 1
		found contains ns if data.inventory.cluster[ns]`,
		`size(ns) := count(NS[ns])
		found := [[name, size(ns)] | NS[ns][_].Ingress[name]]`,
		`found := [[ns, count([1 | held[_].Ingress[_]])] | some ns, held in NS; not data.inventory.cluster[ns]]`,
		`found := [[a, b] | x := NS[_].v1.Ingress[a]; NS[_].v2.Ingress[b].n == x.n]`,
		`found := [[ns, k] | some ns, held in NS; not held.v2; some k, o in held.v1.Ingress; o.n == count(HOST)]`,
		`found := {[ns, k] | some ns, held in NS; some k, o in object.get(held, ["v1", "Ingress"], {"none": 1})}`,
		`found := {ns | some ns, held in NS; every o in held.v1.Ingress { o.n > 0 }}`,
		`found := {[ns, n] | NS[ns].v1.Ingress["0"].n = n}`,
		`found := {ns: {k | held.v1.Ingress[k].n == 1} | some ns, held in NS}`,
		`found := {k | o := NS[ns].v1.Ingress[k]; o.n == most}
		default most := 0
		most := max({o.n | o := NS[_].v2.Ingress[_]})`,
		`found := [k | o := pick.v1.Ingress[k]; o.rules[_].host == HOST]
		pick := NS.a if data.inventory.cluster.a else := NS.b`,
		`found := [k | x := data.inventory; x.namespace[ns].v1.Ingress[k]; x.cluster[ns]]`,
		`found := [f(NS.a), f(NS.b)]
		f(held) := [k | held[_].Ingress[k].rules[_].host == HOST]`,
		`found := [k | NS[_].v1.Ingress[k]; all with data.inventory.cluster as {"a": true}]
		all if data.inventory.cluster.a`,
	}
}

// churn changes, adds or removes something at any level, now and then with a value of the wrong shape.
func churn(t *testing.T, r *rand.Rand, inventory value.Value) value.Value {
	t.Helper()
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	path := []string{"namespace", pick("a", "b", "c", "d"), pick("v1", "v1", "v2", "x"), pick("Ingress", "Ingress", "Ingress", "Other"), pick("p", "q", "r")}
	object := parse(t, fmt.Sprintf(`{"n": %d, "rules": [{"host": %q}, {"host": %q}]}`, r.IntN(3), pick("h", "hh"), pick("h", "hh", "other")))
	switch r.IntN(16) {
	case 0:
		return inventory.WithAt(path[:1+r.IntN(5)], value.Value{})
	case 1, 2:
		return inventory.WithAt(path, value.Value{})
	case 3:
		return inventory.WithAt(path[:1+r.IntN(5)], parse(t, pick(`false`, `{}`, `"text"`, "["+object.String()+"]")))
	case 4:
		return inventory.WithAt([]string{"cluster", path[1]}, value.NewBool(r.IntN(2) == 0))
	case 5:
		return inventory.WithAt(append(path, "unread"), object)
	case 6:
		return inventory.WithAt(append(path, "rules"), parse(t, `{"one": {"host": "h"}}`))
	}
	return inventory.WithAt(path, object)
}

func TestWhatIsKeptEqualsAFreshEvaluationAfterAnyChanges(t *testing.T) {
	t.Parallel()
	spell := strings.NewReplacer("NS", "data.inventory.namespace", "HOST", "input.review.object")
	for seed, rules := range followers() {
		template := mustCompile(t, spell.Replace(rules)+"\n"+`violation contains {"msg": "found", "details": found}`, Options{})
		policy := template.Bind(parse(t, `{"kind": "Ingress"}`))
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		history, want := make([]evaluator.Input, 200), make([]string, 200)
		var inventory value.Value
		check := func(i int) {
			if got := outcome(policy.Eval(t.Context(), history[i])); got != want[i] && !t.Failed() {
				t.Errorf("%s\n%s\nstep %d: %s\ngot  %s\nwant %s", rules, template, i, history[i].Inventory, got, want[i])
			}
		}
		for i := range history {
			for range 1 + r.IntN(3) {
				inventory = churn(t, r, inventory)
			}
			history[i] = evaluator.Input{Review: reviewOf(value.NewString(strings.Repeat("h", 1+r.IntN(2)))), Inventory: inventory}
			want[i] = outcome(policy.Interpreted.Eval(t.Context(), history[i]))
			if r.IntN(2) == 0 {
				policy.CatchUp(inventory, time.Now().Add(time.Minute))
			}
			if r.IntN(4) > 0 {
				check(i)
			}
		}
		// Reviews that lag by different amounts run beside the updates.
		var group sync.WaitGroup
		for lag := range 3 {
			group.Go(func() {
				for i := range history {
					if check(max(0, i-lag*(i%4))); lag == 0 {
						policy.CatchUp(history[(i+1)%len(history)].Inventory, time.Now().Add(time.Minute))
					}
				}
			})
		}
		group.Wait()
	}
}

func TestAChangeCostsOneObjectAndTheReviewNone(t *testing.T) {
	t.Parallel()
	for _, rules := range []string{
		`violation contains {"msg": name} if {
			other := data.inventory.namespace[_][api].Ingress[name]
			regex.match("^v", api)
			seen(other.host) == input.review.object
			other != input.review
		}`,
		`hosts[seen(other.host)] := name if other := data.inventory.namespace[_][_].Ingress[name]
		violation contains {"msg": hosts[input.review.object]}`,
		`violation contains {"msg": "n7"} if input.review.object in {seen(o.host) | some held in data.inventory.namespace; some o in held.v1.Ingress}`,
	} {
		var calls atomic.Int64
		policy := mustCompile(t, rules, Options{Functions: []Function{{
			Name: "seen", Decl: types.NewFunction(types.Args(types.A), types.A),
			Call: func(_ *Call, args []value.Value) (value.Value, error) { calls.Add(1); return args[0], nil },
		}}}).Bind(value.Value{})
		var inventory value.Value
		put := func(i int, host string) {
			inventory = inventory.WithAt([]string{"namespace", fmt.Sprint(i % 5), "v1", "Ingress", fmt.Sprint("n", i), "host"}, value.NewString(host))
		}
		for i := range 100 {
			put(i, fmt.Sprint("host", i))
		}
		for round, host := range []string{"host7", "second", "third"} {
			if round > 0 {
				put(7, host)
				if policy.CatchUp(inventory, time.Now().Add(time.Minute)); calls.Swap(0) != 1 {
					t.Errorf("%s: a change of one object was not followed by reading just that", rules)
				}
			}
			got, err := policy.Eval(t.Context(), evaluator.Input{Review: reviewOf(value.NewString(host)), Inventory: inventory})
			if n := calls.Swap(0); err != nil || len(got) != 1 || got[0].Message != "n7" || (round > 0 && n > 0) {
				t.Errorf("%s: round %d read %d objects and gave %s", rules, round, n, outcome(got, err))
			}
		}
	}
}

func TestAComprehensionWithTooManyRowsToKeepIsStillRight(t *testing.T) {
	t.Parallel()
	policy := mustCompile(t, `violation contains {"msg": "", "details": count({m | some n in data.inventory.a; some i in numbers.range(1, 400); m := n + i})}`,
		Options{}).Bind(value.Value{})
	var inventory value.Value
	for i := range 400 {
		inventory = inventory.WithAt([]string{"a", fmt.Sprint(i)}, value.NewInt(int64(i)))
		if i == 0 || i >= 398 {
			if got, want := outcome(policy.Eval(t.Context(), evaluator.Input{Inventory: inventory})), fmt.Sprint(" ", 400+i); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestTheInterpreterSeesEachVersionOfTheInventory(t *testing.T) {
	t.Parallel()
	r, cache := rand.New(rand.NewPCG(1, 0)), new(Cache)
	policy := mustCompile(t, `violation contains {"msg": "", "details": data.inventory}`, Options{Interpret: true, Derived: cache}).Bind(value.Value{})
	inventory := value.NewObject(value.Pair("complete", value.NewBool(true)))
	for step := range 200 {
		last := inventory
		inventory = churn(t, r, inventory)
		cache.Advance(value.Change{Before: last, After: inventory})
		for _, version := range []value.Value{inventory, last}[:step%3] {
			if got, err := policy.Eval(t.Context(), evaluator.Input{Inventory: version}); len(got) != 1 || !value.Equal(got[0].Details, version) {
				t.Fatalf("step %d: got %s, want %s", step, outcome(got, err), version)
			}
		}
	}
}
