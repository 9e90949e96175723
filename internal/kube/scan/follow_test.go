package scan_test

import (
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/scan"
	"github.com/wicket-policy/wicket/test/fakeapi"
	"github.com/wicket-policy/wicket/test/need"
)

// slowPages delays the later pages of each list of all Pods, and counts those lists.
type slowPages struct {
	*fakeapi.Server
	mu    sync.Mutex
	delay time.Duration
	lists int
}

func (s *slowPages) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/api/v1/pods" && r.URL.Query().Has("continue") {
		time.Sleep(s.delay)
	} else if r.URL.Path == "/api/v1/pods" && r.URL.Query().Get("limit") == "2" {
		s.mu.Lock()
		s.lists++
		s.mu.Unlock()
	}
	return s.Server.RoundTrip(r)
}

// newSlowRig follows a cluster like newRig's, whose Pods take a minute to list. It has not scanned yet.
func newSlowRig(t *testing.T) (rig, *slowPages) {
	server := &slowPages{Server: newServer(t), delay: time.Minute}
	client := need.Value(kube.NewClient(&rest.Config{Host: server.Config().Host, Transport: server}, 2))(t)
	e, namespaces := newEngine(t), kube.NewNamespaces(client)
	go namespaces.Run(t.Context())
	synctest.Wait()
	r := rig{scan.New(client, e, scan.Options{Namespaces: namespaces}), t, server.Server}
	t.Cleanup(r.Follow(t.Context(), scan.Listener{NamespaceChanged: func(string) {}, WatchFailed: func(string, error) {}}))
	return r, server
}

func TestFollowNeedsNoSecondScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, scan.Options{})
		t.Cleanup(r.Follow(t.Context(), scan.Listener{WatchFailed: func(resource string, err error) { t.Error(resource, err) }}))
		r.scan("a c")
		r.server.Put(fakeapi.Pod("shop", "a", "owner"), fakeapi.Pod("shop", "e"))
		r.server.Delete(fakeapi.Pod("shop", "c"))
		synctest.Wait()
		r.expect("e")

		r.server.Fail(fakeapi.Answer("watch=", http.StatusGone))
		r.server.Delete(fakeapi.Pod("shop", "e"))
		r.server.Put(fakeapi.Pod("shop", "f"))
		time.Sleep(time.Minute)
		r.expect("f")
	})
}

func TestASlowListIsMadeOnce(t *testing.T) {
	// Each makes a fault for a cluster whose history is shorter than a list of its Pods.
	for name, forgetful := range map[string]func() func(*http.Request) int{
		"a version is too old to watch": func() func(*http.Request) int {
			var listed time.Time
			return func(r *http.Request) int {
				switch query := r.URL.Query(); {
				case r.URL.Path != "/api/v1/pods", query.Has("continue"):
				case !query.Has("watch"):
					listed = time.Now()
				case time.Since(listed) > 50*time.Second:
					return http.StatusGone
				}
				return 0
			}
		},
		"a token expires in each list": func() func(*http.Request) int {
			pages := 0
			return func(r *http.Request) int {
				if r.URL.Query().Has("continue") {
					if pages++; pages%2 == 1 {
						return http.StatusGone
					}
				}
				return 0
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, server := newSlowRig(t)
				r.server.Fail(forgetful())
				time.AfterFunc(time.Second, func() { r.server.Delete(fakeapi.Pod("shop", "a")) })
				r.scan("c")
				before := server.count()
				time.Sleep(5 * time.Minute)
				r.server.Put(fakeapi.Pod("shop", "e"))
				synctest.Wait()
				if r.expect("c e"); server.count() != before {
					t.Errorf("the Pods were listed %d times more", server.count()-before)
				}
			})
		})
	}
}

func (s *slowPages) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lists
}

func TestANamespaceThatChangesBehindAListIsListedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, server := newSlowRig(t)
		r.scan("a c")
		expired := false
		r.server.Fail(func(req *http.Request) int {
			if expired || req.URL.Path != "/api/v1/pods" {
				return 0
			}
			expired = true
			return http.StatusGone
		})
		time.Sleep(10 * time.Second)
		if server.count() != 2 {
			t.Fatal("the lost watch has not begun a list")
		}
		r.server.Put(fakeapi.Namespace("attic", "audited"))
		synctest.Wait()
		r.Rescan(t.Context(), "attic")
		time.Sleep(5 * time.Minute)
		r.expect("d a c")
	})
}

func TestChangesShowWhileListsFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, scan.Options{})
		t.Cleanup(r.Follow(t.Context(), scan.Listener{WatchFailed: func(string, error) {}}))
		r.scan("a c")
		r.server.Fail(fakeapi.Answer("continue=", http.StatusForbidden))
		r.scan("a c !pods")
		r.server.Delete(fakeapi.Pod("shop", "c"))
		r.Rescan(t.Context(), "attic")
		time.Sleep(5 * time.Minute)
		r.expect("a !pods")
		if n := r.server.Requests("continue="); n > 20 {
			t.Errorf("the list was tried %d times", n)
		}
		r.server.Fail(nil)
		time.Sleep(time.Minute)
		r.expect("a")
	})
}
