package scan_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/owners"
	"github.com/wicket-policy/wicket/internal/kube/scan"
	"github.com/wicket-policy/wicket/test/fakeapi"
	"github.com/wicket-policy/wicket/test/need"
)

// rig is a scanner of a cluster in which a and c violate, b does not, and d is not matched.
type rig struct {
	*scan.Scanner
	t      *testing.T
	server *fakeapi.Server
}

func newServer(t *testing.T) *fakeapi.Server {
	return fakeapi.New(t, fakeapi.Namespace("shop", "audited"), fakeapi.Namespace("attic"),
		fakeapi.Pod("shop", "a"), fakeapi.Pod("shop", "b", "owner"), fakeapi.Pod("shop", "c"), fakeapi.Pod("attic", "d"))
}

func newEngine(t *testing.T) *engine.Engine {
	e := engine.New(engine.Options{})
	need.NoError(t, e.Load(t.Context(), need.Value(engine.ParseYAML([]byte(fakeapi.Template+"---"+fakeapi.Constraint)))(t)...))
	return e
}

func newRig(t *testing.T, opts scan.Options) rig {
	server, e := newServer(t), newEngine(t)
	client := need.Value(kube.NewClient(server.Config(), 2))(t)
	return rig{scan.New(client, e, opts), t, server}
}

func (r rig) scan(want string) {
	r.t.Helper()
	if err := r.Scan(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	r.expect(want)
}

// expect takes the names of the objects with findings, and then each gap after a "!".
func (r rig) expect(want string) {
	r.t.Helper()
	var got []string
	view := r.View()
	for section := range view.Sections() {
		section.Each(func(object owners.Object, result *engine.Result, _ bool) {
			for _, f := range result.Findings {
				got = append(got, object.Name+string(f.Fault))
			}
		})
	}
	for _, gap := range view.Gaps {
		got = append(got, "!"+gap.What)
	}
	if got := strings.Join(got, " "); got != want {
		r.t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPageIsRetriedOrNamed(t *testing.T) {
	for _, code := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusGone} {
		for failures, want := range map[int]string{2: "a c", 1000: "a !pods"} {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, scan.Options{})
				r.server.Fail(func(req *http.Request) int {
					if !req.URL.Query().Has("continue") || failures == 0 {
						return 0
					}
					failures--
					return code
				})
				r.scan(want)
			})
		}
	}
}

func TestOnlyACompleteListRemovesFindings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, scan.Options{})
		r.scan("a c")
		r.server.Delete(fakeapi.Pod("shop", "a"))
		r.server.Fail(fakeapi.Answer("/pods", http.StatusForbidden))
		r.scan("a c !pods")
		r.server.Fail(nil)
		r.scan("c")
	})
}

func TestAnUnreadNamespaceIsAskedForOnceAndDecidesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, scan.Options{})
		earlier := owners.Object{Ref: engine.Ref{APIVersion: "v1", Kind: "Pod", Namespace: "shop", Name: "c"}}
		r.Ledger.Restore(earlier, []engine.Finding{{Constraint: &engine.Constraint{Kind: "Owner", Name: "pods"}, Action: engine.Deny}})
		r.server.Fail(fakeapi.Answer("/namespaces", http.StatusForbidden))
		r.scan("c !namespaces")
		if n := r.server.Requests("/namespaces/shop"); n != 1 {
			t.Errorf("the Namespace of three Pods was asked for %d times", n)
		}
		r.server.Fail(nil)
		r.scan("a c")
	})
}

func TestOneNamespaceNeedsNoRightToListTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, scan.Options{Namespace: "shop"})
		r.server.Fail(fakeapi.Answer("/namespaces?", http.StatusForbidden))
		r.scan("a c")
	})
}
