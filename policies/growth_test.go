package policies_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/engine"
)

// growing is an object with a list of some usual length. Each item gives a finding.
type growing struct {
	name         string
	usual        int
	object, item string
}

func growingObjects() []growing {
	const (
		meta   = `"metadata": {"name": "app", "namespace": "shop"}`
		limits = `"resources": {"limits": {"cpu": "1", "memory": "1Gi"}}`
	)
	return []growing{
		{"containers", 10, `{"apiVersion": "apps/v1", "kind": "Deployment", ` + meta + `, "spec": {"template": {"spec": {"containers": [%s]}}}}`,
			`{"name": "c%d", "image": "app", "args": ["--port", "80"], "env": [{"name": "A", "value": "1"}], "resources": {"limits": {"cpu": "1"}}}`},
		{"variables", 100, `{"apiVersion": "v1", "kind": "Pod", ` + meta + `, "spec": {"containers": [{"name": "app", "image": "app", ` + limits + `, "env": [%s]}]}}`,
			`{"name": "V%d", "value": "a"}, {"name": "V%[1]d", "value": "b"}`},
		{"workflow templates", 50, `{"apiVersion": "argoproj.io/v1alpha1", "kind": "WorkflowTemplate", ` + meta + `, "spec": {"templates": [%s]}}`,
			`{"name": "t%d", "container": {"image": "app", "args": ["{{inputs.parameters.x}}"], ` + limits + `}}`},
	}
}

// reviewer goes from the bytes of a request to its findings.
func (g growing) reviewer(tb testing.TB, e *engine.Engine, n int) func() {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(g.item, i)
	}
	body := fmt.Appendf(nil, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"operation": "CREATE", "object": `+g.object+`}}`,
		strings.Join(items, ","))
	return func() {
		req := must[*engine.Request](tb)(engine.ParseAdmissionReview(body))
		result := must[*engine.Result](tb)(e.Review(tb.Context(), req, engine.ReviewOptions{}))
		if len(result.Findings) < n || result.Findings[0].Fault != "" {
			tb.Fatalf("%d findings for %d %s: %.1000v", len(result.Findings), n, g.name, result.Findings)
		}
	}
}

// allocated returns the least that a run takes, since a collection empties pools.
func allocated(run func()) (count, bytes float64) {
	for i := range 5 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run()
		runtime.ReadMemStats(&after)
		if n := float64(after.TotalAlloc - before.TotalAlloc); i == 0 || n < bytes {
			count, bytes = float64(after.Mallocs-before.Mallocs), n
		}
	}
	return count, bytes
}

func TestAReviewGrowsInProportionToItsObject(t *testing.T) {
	e := load(t, engine.New(engine.Options{}))
	for _, g := range growingObjects() {
		count, bytes := allocated(g.reviewer(t, e, g.usual))
		tenfoldCount, tenfoldBytes := allocated(g.reviewer(t, e, 10*g.usual))
		figures := fmt.Sprintf("ten times the %s take %.1f times the allocations and %.1f times the bytes", g.name, tenfoldCount/count, tenfoldBytes/bytes)
		// Slices grow in steps, so bytes are the coarser measure.
		if t.Log(figures); tenfoldCount > 12*count || tenfoldBytes > 20*bytes {
			t.Fail()
		}
	}
}

func TestAQuotaWithManyKeysCostsOthersNothing(t *testing.T) {
	quota := func(namespace string, keys int) *engine.Object {
		hard := make([]string, keys)
		for i := range hard {
			hard[i] = fmt.Sprintf("count/k%d.example.com: 1", i)
		}
		return parse(t, fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: %s}, spec: {hard: {pods: 6, %s}}}",
			namespace, strings.Join(hard, ", ")))[0]
	}
	e := load(t, engine.New(engine.Options{}), parse(t,
		"{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: WicketQuotaCeiling, metadata: {name: budget}, spec: {parameters: {budget: {pods: 10}}}}")...)
	own := quota("shop", 0)
	firstReview := func(keys int) uint64 {
		e.UpdateInventory([]*engine.Object{quota("lab", keys)}, nil)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if result := review(t, e, "WicketQuotaCeiling", own); len(result.Findings) != 1 {
			t.Fatalf("got the findings %v", result.Findings)
		}
		runtime.ReadMemStats(&after)
		return after.Mallocs - before.Mallocs
	}
	if few, many := firstReview(1), firstReview(5000); many > few+5000 {
		t.Errorf("a review takes %d allocations beside a small quota, and %d beside a large one", few, many)
	}
}

func BenchmarkGrowth(b *testing.B) {
	e := load(b, engine.New(engine.Options{}))
	for _, g := range growingObjects() {
		for _, n := range []int{g.usual, 10 * g.usual} {
			b.Run(fmt.Sprint(g.name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for review := g.reviewer(b, e, n); b.Loop(); {
					review()
				}
			})
		}
	}
}
