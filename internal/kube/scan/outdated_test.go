package scan_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/builtins"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/owners"
	"github.com/wicket-policy/wicket/internal/kube/scan"
	"github.com/wicket-policy/wicket/test/fakeapi"
	"github.com/wicket-policy/wicket/test/need"
)

// readers are the ways in which a user's template can get at the inventory. Each reports what it has read.
var readers = []string{
	`violation[{"msg": json.marshal(data.inventory.cluster.v1.Node[input.review.object.spec.nodeName].metadata.labels)}] { true }`,
	`violation[{"msg": name}] { data.inventory.namespace[_].v1.Service[name].spec.selector.app == input.review.object.metadata.labels.app }`,
	`violation[{"msg": "none"}] { not data.inventory.namespace[input.review.namespace].v1.ConfigMap }`,
	`violation[{"msg": json.marshal(object.get(data.inventory, ["namespace", input.review.namespace, "v1", "LimitRange", "a"], 0))}] { true }`,
	`nodes := data.inventory.cluster.v1.Node
	 in_pool(pool) := count([n | n := nodes[_]; startswith(n.metadata.labels.pool, pool)])
	 violation[{"msg": sprintf("%v %v", [in_pool(input.review.object.spec.nodeSelector.pool), object.keys(nodes.n0.spec)])}] { true }`,
	`held(scope) := scope[input.review.namespace].v1
	 violation[{"msg": concat(" ", [kind | x := [held(data.inventory.namespace)][0][kind]])}] { true }`,
	`size := count(data.inventory.cluster.v1.Node)
	 violation[{"msg": sprintf("%v", [n])}] { input.review.object.metadata.name == "a"; n := size with input as {} }`,
	`one := x { x := data.inventory.cluster.v1.Node[_].metadata.labels.zone }
	 violation[{"msg": one}] { input.review.object.metadata.name == "b" }`,
}

func readerPolicies(t *testing.T, sources ...string) (policies []*engine.Object) {
	for i, source := range sources {
		policies = append(policies, need.Value(engine.ParseYAML(fmt.Appendf(nil, `
{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: reader%[1]d},
 spec: {crd: {spec: {names: {kind: Reader%[1]d}}}, targets: [{target: admission.k8s.gatekeeper.sh, rego: %[2]q}]}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Reader%[1]d, metadata: {name: pods}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}`,
			i, "package reader\n"+source)))(t)...)
	}
	return policies
}

// world is a cluster whose objects are also an engine's inventory, with a scanner that follows it.
type world struct {
	*scan.Scanner
	t      *testing.T
	engine *engine.Engine
	server *fakeapi.Server
	client *kube.Client
}

func newWorld(t *testing.T, policies []*engine.Object, objects ...string) *world {
	w := &world{t: t, engine: engine.New(engine.Options{}), server: fakeapi.New(t)}
	need.NoError(t, w.engine.Load(t.Context(), policies...))
	w.engine.SetCoverage(&engine.Coverage{All: true})
	w.put(append(objects, fakeapi.Namespace("shop"), fakeapi.Namespace("attic"))...)
	w.client = need.Value(kube.NewClient(w.server.Config(), 50))(t)
	w.Scanner = scan.New(w.client, w.engine, scan.Options{Revised: true})
	t.Cleanup(w.Follow(t.Context(), scan.Listener{WatchFailed: func(string, error) {}}))
	need.NoError(t, w.Scan(t.Context()))
	return w
}

func (w *world) parse(text string) *engine.Object {
	return need.Value(engine.ParseYAML([]byte(text)))(w.t)[0]
}

func (w *world) put(objects ...string) {
	w.server.Put(objects...)
	for _, text := range objects {
		switch o := w.parse(text); o.Ref().Kind {
		case "Pod":
		case "PersistentVolumeClaim", "Deployment":
			w.engine.UpdateOptionalContext([]*engine.Object{o}, nil)
		default:
			w.engine.UpdateInventory([]*engine.Object{o}, nil)
		}
	}
}

func (w *world) remove(text string) {
	w.server.Delete(text)
	w.engine.UpdateInventory(nil, []engine.Ref{w.parse(text).Ref()})
	w.engine.UpdateOptionalContext(nil, []engine.Ref{w.parse(text).Ref()})
}

// settle returns how many requests it took.
func (w *world) settle() int {
	synctest.Wait()
	before := w.server.Requests("limit=")
	w.Revise(w.t.Context())
	w.Revisit(w.t.Context())
	return w.server.Requests("limit=") - before
}

func results(s *scan.Scanner) (lines []string) {
	for section := range s.View().Sections() {
		section.Each(func(object owners.Object, result *engine.Result, _ bool) {
			for _, f := range result.Findings {
				lines = append(lines, fmt.Sprint(object.Ref, " ", f.Constraint.Kind, " ", f.Action, " ", f.Text()))
			}
			for _, skip := range result.Skipped {
				lines = append(lines, fmt.Sprint(object.Ref, " ", skip.Constraint.Kind, " skipped: ", skip.Reason))
			}
		})
	}
	return lines
}

func node(name, labels, spec, cpu string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, %s}}, spec: {%s},
		status: {allocatable: {cpu: %q, memory: 8Gi, pods: "20"}}}`, name, labels, spec, cpu)
}

// anyObject returns one of few enough objects that they often bear on each other. Its kind is kind modulo their number.
func anyObject(r *rand.Rand, kind int) string {
	one := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	name := func() string { return one("a", "b", "c") }
	app := name()
	meta := fmt.Sprintf("metadata: {namespace: %s, name: %s, uid: u, labels: {app: %[2]s}}", one("shop", "shop", "attic"), app)
	own := "labelSelector: {matchLabels: {app: " + name() + "}}"
	spec := fmt.Sprintf(`{containers: [{name: c, image: "i:1", resources: {requests: {cpu: %s}}, ports: [{containerPort: 80%s}], envFrom: [{configMapRef: {name: %s}}]}], %s}`,
		one("100m", "1", "3"), one("", "", ", hostPort: 80"), name(), one(
			"nodeSelector: {pool: "+name()+"}", "nodeName: n"+one("0", "1"), "tolerations: [{operator: Exists}]",
			"volumes: [{name: v, persistentVolumeClaim: {claimName: "+name()+"}}]",
			"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, "+own+"}]}}",
			"topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, "+own+"}]"))
	workload := fmt.Sprintf("%s, spec: {replicas: %d, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[3]s}}, spec: %s}}}", meta, 1+r.IntN(4), app, spec)
	anyNode := node("n"+one("0", "1", "2", "3"), "pool: "+name()+one("", ", zone: p", ", zone: q"), one("", "", "taints: [{key: k, effect: NoSchedule}]"), one("2", "4", "64"))
	kinds := []string{
		anyNode, anyNode, anyNode,
		"{apiVersion: apps/v1, kind: Deployment, " + workload, "{apiVersion: apps/v1, kind: Deployment, " + workload, "{apiVersion: apps/v1, kind: DaemonSet, " + workload,
		"{apiVersion: v1, kind: Pod, " + meta + ", spec: " + spec + ", status: {phase: " + one("Pending", "Running") + "}}",
		"{apiVersion: v1, kind: ConfigMap, " + meta + "}",
		"{apiVersion: v1, kind: Service, " + meta + ", spec: {selector: {app: " + name() + "}, ports: [{port: 80, targetPort: " + one("80", "web") + "}]}}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, " + meta + ", spec: {accessModes: [" + one("ReadWriteOnce", "ReadWriteOncePod") + "]}}",
		"{apiVersion: v1, kind: LimitRange, " + meta + ", spec: {limits: [{type: Container, default: {memory: " + one("1Gi", "9Gi") + "}, max: {cpu: " + one("2", "8") + "}}]}}",
		"{apiVersion: v1, kind: ResourceQuota, " + meta + ", spec: {hard: {requests.cpu: " + one("2", "9") + "}}, status: {used: {requests.cpu: " + one("0", "8") + "}}}",
	}
	return kinds[kind%len(kinds)]
}

func TestRevisedResultsEqualAFreshScan(t *testing.T) {
	// What one constraint has read would have the object reviewed for the others too, and hide their omissions.
	sets := map[string][]*engine.Object{"built-ins": builtins.Objects(true)}
	for _, kind := range []string{"WicketSchedulable", "WicketRoom", "WicketReferences", "WicketContainerLimits"} {
		sets[kind] = slices.DeleteFunc(builtins.Objects(true), func(o *engine.Object) bool {
			return o.Ref().Kind != kind && o.Ref().Name != strings.ToLower(kind)
		})
	}
	for i, source := range readers {
		sets[fmt.Sprint("reader ", i)] = readerPolicies(t, source)
	}
	for name, policies := range sets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { changeAtRandom(t, policies, rand.New(rand.NewPCG(18, uint64(len(name))))) })
		})
	}
}

func changeAtRandom(t *testing.T, policies []*engine.Object, r *rand.Rand) {
	var objects []string
	for kind := range 60 {
		objects = append(objects, anyObject(r, kind))
	}
	w, revisited := newWorld(t, policies, objects...), 0
	for step := range 80 {
		for range 1 + r.IntN(3) {
			switch object := anyObject(r, r.Int()); r.IntN(30) {
			case 0:
				// Earlier findings stand while context cannot be read, so only what comes after is compared.
				w.engine.SetCoverage(&engine.Coverage{})
				w.put(object)
				w.settle()
				w.engine.SetCoverage(&engine.Coverage{All: true})
			case 1:
				w.Revise(t.Context())
			case 2, 3, 4, 5, 6, 7, 8, 9, 10, 11:
				w.remove(object)
			default:
				w.put(object)
			}
			synctest.Wait()
		}
		before := results(w.Scanner)
		w.settle()
		fresh := scan.New(w.client, w.engine, scan.Options{})
		need.NoError(t, fresh.Scan(t.Context()))
		got, want := results(w.Scanner), results(fresh)
		if !slices.Equal(got, want) || w.Outdated() {
			t.Fatalf("step %d: got\n%s\nwant\n%s", step, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		if !slices.Equal(before, got) {
			revisited++
		}
	}
	if revisited == 0 {
		t.Error("no change of the inventory has changed a result")
	}
}

func TestAChangeFetchesOnlyWhatItCanAffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deployment := func(name, pool string) string {
			return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: %s, uid: u}, spec: {template: {spec: {
				nodeSelector: {pool: %s}, containers: [{name: c, image: "i:1", envFrom: [{configMapRef: {name: %[1]s}}]}]}}}}`, name, pool)
		}
		objects := []string{node("n0", "pool: a", "", "64"), node("n1", "pool: a", "", "64"), deployment("waiting", "b"),
			"{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: p, uid: u}, spec: {nodeName: n0}, status: {phase: Running}}"}
		for i := range 20 {
			objects = append(objects, deployment(fmt.Sprint("d", i), "a"), fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: d%d}}", i))
		}
		objects = append(objects, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: waiting}}")
		w := newWorld(t, append(builtins.Objects(true), readerPolicies(t, `violation[{"msg": "x"}] { data.inventory.cluster.v1.Node[_].metadata.labels.bad }`)...), objects...)
		expect := func(change string, want ...string) {
			t.Helper()
			before := map[string]int{}
			for _, name := range want {
				before[name] = w.server.Requests("metadata.name%3D" + name + "&")
			}
			if n := w.settle(); n != len(want) || slices.ContainsFunc(want, func(name string) bool { return w.server.Requests("metadata.name%3D"+name+"&") == before[name] }) {
				t.Errorf("%s took %d requests, want one for each of %v", change, n, want)
			}
		}
		expect("nothing")
		w.put(node("n2", "pool: b", "", "64"))
		expect("a Node of the missing pool", "waiting", "p")
		w.put(node("n1", "pool: a, unread: x", "", "32"))
		expect("a Node's label and size")

		w.server.Fail(fakeapi.Answer("/deployments", http.StatusForbidden))
		w.remove(node("n2", "", "", "0"))
		w.settle()
		if gaps := w.View().Gaps; len(gaps) != 1 {
			t.Errorf("a failure to fetch shows as %v", gaps)
		}
		w.server.Fail(nil)
		time.Sleep(time.Minute)
		if w.settle(); w.Outdated() || !strings.Contains(strings.Join(results(w.Scanner), "\n"), "shop/waiting WicketSchedulable") {
			t.Errorf("once the server is back: %q", results(w.Scanner))
		}
	})
}
