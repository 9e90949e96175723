package scan

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube/owners"
	"github.com/wicket-policy/wicket/test/need"
)

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLedgerKeepsNoObject(t *testing.T) {
	const pods, findingsEach = 5000, 10
	constraint, ledger := &engine.Constraint{Kind: "K", Name: "c"}, newLedger()
	before := heapInUse()
	for i := range pods {
		pod, err := engine.ParseObject(fmt.Appendf(nil,
			`{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"team-%d","name":"checkout-7d9f8b6c5-%05d","uid":"1f0c5a52-7b3e-4d6a-9c81-%012d",
			"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"r%d","controller":true}]},"bulk":%q}`,
			i%50, i, i, i%50, strings.Repeat("x", 4096)))
		need.NoError(t, err)
		result := &engine.Result{}
		for j := range findingsEach {
			result.Findings = append(result.Findings, engine.Finding{
				Constraint: constraint, Container: pod.Ref().Name[:len("checkout")], Message: fmt.Sprint("Pod ", pod.Ref().Name, " breaks rule ", j),
			})
		}
		ledger.put(owners.MemberOf(pod), result, engine.Basis{}, nil)
	}
	if each := (heapInUse() - before) / pods; each > 200 {
		t.Errorf("the ledger holds %d bytes for each Pod of 4 KB with %d findings", each, findingsEach)
	}
	runtime.KeepAlive(ledger)
}

func TestLedgerGivesBackWhatItTook(t *testing.T) {
	constraint := &engine.Constraint{Kind: "K", Name: "c"}
	want := &engine.Result{
		Findings: []engine.Finding{
			{Constraint: constraint, Action: engine.Deny, Actions: []engine.Action{engine.Deny, engine.Warn}, Message: "a has a banana", Fix: "rename a", Field: "data"},
			{Constraint: constraint, Action: engine.Warn, Message: "a \x00 stays", Container: "app", Fault: engine.FaultTimeout},
		},
		Exempted: []engine.Finding{{Constraint: constraint, Action: engine.Deny, Message: "lifted", Exemption: "x", Mutators: []engine.Mutator{{Kind: "Assign", Name: "m"}}}},
		Skipped:  []engine.Skip{{Constraint: constraint, Reason: "no Nodes"}},
	}
	ledger := newLedger()
	member := owners.Member{Object: owners.Object{Ref: engine.Ref{APIVersion: "v1", Kind: "Pod", Name: "a"}}}
	ledger.put(member, want, engine.Basis{}, nil)
	// A review that fails must not clear the findings.
	ledger.put(member, nil, engine.Basis{}, errors.New("too many implied Pods"))

	_, entry := ledger.byNamespace()[0].find("a")
	got := (&View{constraints: map[constraintKey]*engine.Constraint{keyOf(constraint): constraint}}).result(entry)
	same := cmp.Comparer(func(a, b *engine.Constraint) bool { return a == b })
	if diff := cmp.Diff(want, got, same, cmpopts.IgnoreUnexported(engine.Finding{})); diff != "" || entry.failure() == "" {
		t.Errorf("failure %q\n%s", entry.failure(), diff)
	}
}

// TestLedgerAgreesWithAMap also checks that a View stays as it was taken, and that its Versions tell every change.
func TestLedgerAgreesWithAMap(t *testing.T) {
	constraint, random := &engine.Constraint{Kind: "K", Name: "c"}, rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	describe := func(m owners.Member, result *engine.Result) string {
		return fmt.Sprintf("%#v %v", m, result.Findings[0].Message)
	}
	read := func(section Section) map[engine.Ref]string {
		all := map[engine.Ref]string{}
		for _, e := range section.sorted(func(*entry) bool { return true }) {
			m := e.member(section.Namespace)
			all[m.Object.Ref] = describe(m, section.view.result(e))
		}
		return all
	}
	ledger, want, versions := newLedger(), map[engine.Ref]string{}, map[string]map[engine.Ref]string{}
	for range 3000 {
		view := &View{shelves: ledger.byNamespace(), constraints: map[constraintKey]*engine.Constraint{keyOf(constraint): constraint}}
		was := maps.Clone(want)
		pass, listed := ledger.begin(), map[engine.Ref]bool{}
		ref := engine.Ref{APIVersion: "v1", Kind: pick("Pod", "Service"), Namespace: pick("a", "b")}
		for range random.IntN(4) {
			if ref.Name = fmt.Sprint("n", random.IntN(12)); random.IntN(4) == 0 {
				ledger.remove(ref)
				delete(want, ref)
				continue
			}
			const uid = "1f0c5a52-7b3e-4d6a-9c81-00000000000a"
			m := owners.Member{Object: owners.Object{Ref: ref, UID: pick(uid, uid, uid[:35]+"b", strings.ToUpper(uid), "", "odd", uuid.Nil.String())}}
			if owner := pick("", "x", "x", "y"); owner != "" {
				m.Controller = owners.Object{Ref: engine.Ref{APIVersion: "apps/v1", Kind: "ReplicaSet", Namespace: ref.Namespace, Name: owner}, UID: pick(uid, "2")}
			}
			result := &engine.Result{Findings: []engine.Finding{{Constraint: constraint, Message: ref.Name + pick(" fails", " errs")}}}
			ledger.put(m, result, engine.Basis{}, nil)
			want[ref], listed[ref] = describe(m, result), true
		}
		if random.IntN(20) == 0 {
			ledger.sweep(groupKind(ref), ref.Namespace, nil, pass)
			maps.DeleteFunc(want, func(other engine.Ref, _ string) bool {
				return other.Kind == ref.Kind && other.Namespace == ref.Namespace && !listed[other]
			})
		}
		got := map[engine.Ref]string{}
		for section := range view.Sections() {
			version, objects := fmt.Sprint(section.Namespace, section.Version()), read(section)
			if earlier, seen := versions[version]; seen && !maps.Equal(earlier, objects) {
				t.Fatalf("one version stands for both\n%v\n%v", earlier, objects)
			}
			versions[version] = objects
			maps.Copy(got, objects)
		}
		if !maps.Equal(was, got) {
			t.Fatal(cmp.Diff(was, got))
		}
	}
}

func TestSweepTakesOnlyTheSelectedThatWereNotListed(t *testing.T) {
	ledger := newLedger()
	put := func(keys ...objectKey) {
		for _, key := range keys {
			ref := engine.Ref{APIVersion: "v1", Kind: "Pod", Namespace: key.namespace, Name: key.name}
			ledger.put(owners.Member{Object: owners.Object{Ref: ref}}, &engine.Result{}, engine.Basis{}, nil)
		}
	}
	listed, unselected := objectKey{"a", "listed"}, objectKey{"a", "unselected"}
	only := selection{listed: true, {"a", "gone"}: true, {"a", "gone-too"}: true, {"b", "last"}: true}
	put(append(slices.Collect(maps.Keys(only)), unselected)...)
	only[objectKey{"a", "unknown"}], only[objectKey{"c", "unknown"}] = true, true
	pass := ledger.begin()
	put(listed)
	ledger.sweep(groupKind(engine.Ref{APIVersion: "v1", Kind: "Pod"}), "", only, pass)
	var left []objectKey
	for _, s := range ledger.byNamespace() {
		for e := range s.entries() {
			left = append(left, objectKey{s.namespace, e.name})
		}
	}
	if want := []objectKey{listed, unselected}; !slices.Equal(left, want) {
		t.Errorf("got %v, want %v", left, want)
	}
}
