package policies_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/test/need"
)

const teamBudgets = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaCeiling
metadata: {name: teams}
spec:
  parameters: {groupLabel: team, budget: {pods: 40, memory: 4Gi}, budgets: {t0: {pods: 90, cpu: 3}, t1: {pods: 15}}}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaCeiling
metadata: {name: all}
spec:
  enforcementAction: warn
  parameters: {budget: {count/pods: 1, memory: 1Gi}}
`

// budgetEngine has the two templates that keep budgets, and nothing else.
func budgetEngine(t *testing.T, constraints string) *engine.Engine {
	objects := slices.DeleteFunc(builtins(t), func(o *engine.Object) bool {
		return o.Ref().Name != "wicketquotaceiling" && o.Ref().Name != "wicketrancherquota" && o.Ref().Kind != "WicketRancherQuota"
	})
	e := engine.New(engine.Options{})
	need.NoError(t, e.Load(t.Context(), append(objects, parse(t, constraints)...)...))
	return e
}

func fromJSON(t *testing.T, format string, args ...any) *engine.Object {
	return need.Value(engine.ParseObject(fmt.Appendf(nil, format, args...)))(t)
}

func quotaIn(t *testing.T, namespace, name, hard string, used int) *engine.Object {
	return fromJSON(t, `{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"namespace": %q, "name": %q},
		"spec": {"hard": {%s}}, "status": {"used": {"pods": "%d"}}}`, namespace, name, hard, used)
}

// creating reviews the creation of an object as the webhook does.
func creating(t *testing.T, e *engine.Engine, object *engine.Object, reserved []engine.Claim) *engine.Result {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	req := need.Value(engine.NewRequest(admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: k8sruntime.RawExtension{Raw: asJSON(t, object)}}))(t)
	return need.Value(e.Review(ctx, req, engine.ReviewOptions{Reserved: reserved}))(t)
}

// tenancy makes random changes to a small cluster.
type tenancy struct {
	*rand.Rand
	t        *testing.T
	objects  map[engine.Ref]*engine.Object
	reserved []engine.Claim
}

func (c *tenancy) one(of ...string) string { return of[c.IntN(len(of))] }

func (c *tenancy) namespace() string { return c.one("a", "a-b", "ab", "b", "c", "d", "e", "f") }

func (c *tenancy) object() *engine.Object {
	switch c.IntN(8) {
	case 0:
		return fromJSON(c.t, `{"apiVersion": "management.cattle.io/v3", "kind": "Project", "metadata": {"namespace": "c", "name": %q}, "spec":
			{"resourceQuota": {"limit": {"pods": "12"}}, "namespaceDefaultResourceQuota": {"limit": {"pods": "%d"}}}}`, c.one("p", "q"), c.IntN(6))
	case 1, 2:
		return fromJSON(c.t, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q, "labels": {%q: "t%d"},
			"annotations": {"field.cattle.io/projectId": %q}}}`, c.namespace(), c.one("team", "team", "team", "other"), c.IntN(3), c.one("c:p", "c:q"))
	}
	hard := fmt.Sprintf(`%q: "%d", %q: %q, %q: %q`, c.one("pods", "count/pods", "secrets"), c.IntN(12),
		c.one("memory", "requests.memory", "limits.memory"), c.one("1Gi", "512Mi", "1G", "2e9", "0", "-1Gi", "much", "1e999"),
		c.one("cpu", "requests.cpu"), c.one("250m", "1", "1n", "0"))
	return quotaIn(c.t, c.namespace(), c.one("x", "y", "z"), hard, c.IntN(5))
}

func (c *tenancy) change(e *engine.Engine) {
	var put []*engine.Object
	var remove []engine.Ref
	for range c.IntN(3) {
		ref := c.object().Ref()
		remove = append(remove, ref)
		delete(c.objects, ref)
	}
	for range c.IntN(5) {
		object := c.object()
		put, c.objects[object.Ref()] = append(put, object), object
	}
	e.UpdateInventory(put, remove)
	c.reserved = slices.DeleteFunc(c.reserved, func(engine.Claim) bool { return c.IntN(5) == 0 })
	c.reserved = append(c.reserved, creating(c.t, e, c.object(), nil).Claims...)
}

// checkSums compares a running total with what the namespaces' own accounts, which are built anew, add up to.
func checkSums(t *testing.T, budget private.Budget) {
	for _, total := range budget.Resources {
		var sum resource.Quantity
		for _, ns := range budget.Namespaces {
			for _, r := range ns.Resources {
				if r.Resource == total.Resource {
					sum.Add(resource.MustParse(r.Granted))
				}
			}
		}
		// A sum beyond 1e100 counts as that.
		if budget.Scope != "namespace" && sum.Cmp(resource.MustParse("1e100")) < 0 && sum.Cmp(resource.MustParse(total.Granted)) != 0 {
			t.Errorf("%s %s has granted %s of %s, and its namespaces have %v", budget.Scope, budget.Name, total.Granted, total.Resource, &sum)
		}
	}
}

func standing(t *testing.T, e *engine.Engine, probes []*engine.Object, reserved []engine.Claim) (lines []string) {
	budgets, _, err := e.Private(private.Key{}).Budgets(t.Context())
	need.NoError(t, err)
	for _, budget := range budgets {
		checkSums(t, budget)
		lines = append(lines, string(need.Value(json.Marshal(budget))(t)))
	}
	for _, probe := range probes {
		for _, f := range creating(t, e, probe, reserved).Findings {
			lines = append(lines, f.Text())
		}
	}
	return lines
}

func TestBudgetsAfterChangesEqualAFreshBuild(t *testing.T) {
	for seed := range uint64(3) {
		c := &tenancy{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, objects: map[engine.Ref]*engine.Object{}}
		e := budgetEngine(t, teamBudgets)
		for round := range 8 {
			for range 1 + c.IntN(30) {
				c.change(e)
			}
			fresh := budgetEngine(t, teamBudgets)
			fresh.UpdateInventory(slices.Collect(maps.Values(c.objects)), nil)
			probes := []*engine.Object{c.object(), c.object(), c.object(), c.object()}
			creating(t, e, probes[0], c.reserved)
			c.reserved = c.reserved[min(1, len(c.reserved)):]
			if diff := cmp.Diff(standing(t, fresh, probes, c.reserved), standing(t, e, probes, c.reserved)); diff != "" {
				t.Fatalf("seed %d, round %d:\n%s", seed, round, diff)
			}
		}
	}
}

func TestHeadroomIsTheMostThatIsAdmitted(t *testing.T) {
	c := &tenancy{Rand: rand.New(rand.NewPCG(1, 1)), t: t, objects: map[engine.Ref]*engine.Object{}}
	e, tried := budgetEngine(t, `{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: WicketQuotaCeiling, metadata: {name: teams},
  spec: {parameters: {groupLabel: team, max: {pods: 20}, budgets: {t0: {pods: 90}, t1: {pods: 25}}}}}`), 0
	for range 60 {
		c.change(e)
		budgets, _, err := e.Private(private.Key{}).Budgets(t.Context())
		need.NoError(t, err)
		for _, budget := range budgets {
			for _, ns := range append(budget.Namespaces, budget) {
				if ns.Scope != "namespace" || budget.Constraint.Name != "teams" {
					continue
				}
				room := need.Value(strconv.Atoi(ns.Resources[0].Headroom))(t)
				for pods, denied := range map[int]bool{room: false, room + 1: true} {
					if tried++; creating(t, e, quotaIn(t, ns.Name, "new", fmt.Sprintf(`"pods": %d`, pods), 0), nil).Denied() != denied {
						t.Fatalf("%s has room for %d, and the denial of %d is not %v", ns.Name, room, pods, denied)
					}
				}
			}
		}
	}
	if tried < 100 {
		t.Errorf("only %d quotas were tried", tried)
	}
}

func TestAChangedQuotaCostsTheSameAmongMany(t *testing.T) {
	allocations := func(quotas int, changed func(i int) *engine.Object) uint64 {
		e := budgetEngine(t, teamBudgets)
		var objects []*engine.Object
		for i := range quotas {
			name := fmt.Sprint("ns-", i)
			objects = append(objects, quotaIn(t, name, "q", `"pods": 1`, 0),
				fromJSON(t, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q, "labels": {"team": "t0"}}}`, name))
		}
		e.UpdateInventory(objects, nil)
		probe := quotaIn(t, "ns-0", "new", `"pods": 1`, 0)
		creating(t, e, probe, nil)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range 20 {
			e.UpdateInventory([]*engine.Object{changed(i)}, nil)
			if !creating(t, e, probe, nil).Denied() {
				t.Fatal("a quota above the budget was admitted")
			}
		}
		runtime.ReadMemStats(&after)
		return after.Mallocs - before.Mallocs
	}
	for name, changed := range map[string]func(int) *engine.Object{
		"a new quota": func(i int) *engine.Object { return quotaIn(t, fmt.Sprint("ns-", i), "more", `"pods": 2`, 0) },
		"a status":    func(i int) *engine.Object { return quotaIn(t, fmt.Sprint("ns-", i), "q", `"pods": 1`, 1) },
	} {
		if few, many := allocations(200, changed), allocations(2000, changed); many > few*3/2 {
			t.Errorf("%s and a review take %d allocations among 200 quotas, and %d among 2,000", name, few/20, many/20)
		}
	}
}
