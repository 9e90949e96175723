package audit_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/owners"
	"github.com/wicket-policy/wicket/internal/kube/scan"
	"github.com/wicket-policy/wicket/test/need"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// scanned returns a following Scanner after its first scan. It runs in process, where no later scan hides what Follow misses.
func scanned(t *testing.T, inject fault, more ...string) *scan.Scanner {
	t.Helper()
	return scannedWith(t, inject, func(*kube.Client) scan.Options { return scan.Options{} }, func(string) {}, more...)
}

func scannedWith(t *testing.T, inject fault, options func(*kube.Client) scan.Options, namespaceChanged func(string), more ...string) *scan.Scanner {
	t.Helper()
	config := need.Value(clientcmd.BuildConfigFromFlags("", proxy(t, inject)))(t)
	client, clientErr := kube.NewClient(config, 2)
	templates, templatesErr := os.ReadFile("testdata/templates.yaml")
	constraints, constraintsErr := os.ReadFile("testdata/policies.yaml")
	policies, err := engine.ParseYAML(slices.Concat(templates, []byte("---\n"), constraints, []byte(strings.Join(more, "\n"))))
	need.NoError(t, errors.Join(clientErr, templatesErr, constraintsErr, err))
	e := engine.New(engine.Options{})
	need.NoError(t, e.Load(t.Context(), slices.DeleteFunc(policies, func(p *engine.Object) bool { return p.Ref().Kind == "WicketContainerLimits" })...))
	scanner := scan.New(client, e, options(client))
	t.Cleanup(scanner.Follow(t.Context(), scan.Listener{NamespaceChanged: namespaceChanged, WatchFailed: func(string, error) {}}))
	need.NoError(t, scanner.Scan(t.Context()))
	return scanner
}

func findingsOf(scanner *scan.Scanner) (lines []string) {
	for section := range scanner.View().Sections() {
		section.Each(func(object owners.Object, result *engine.Result, _ bool) {
			for _, f := range result.Findings {
				lines = append(lines, object.String()+": "+f.Message)
			}
		})
	}
	return lines
}

// expiredWithNewerToken offers what the API server does: the same key, in the latest data.
func expiredWithNewerToken(w http.ResponseWriter, r *http.Request) bool {
	var token map[string]any
	data, err := base64.RawURLEncoding.DecodeString(r.URL.Query().Get("continue"))
	if err != nil || json.Unmarshal(data, &token) != nil {
		return refuse(w, apierrors.NewBadRequest("the test cannot read the continue token"))
	}
	token["rv"] = -1
	data, _ = json.Marshal(token) // It came from JSON.
	expired := apierrors.NewResourceExpired("the continue parameter is too old")
	expired.ErrStatus.Continue = base64.RawURLEncoding.EncodeToString(data)
	return refuse(w, expired)
}

func TestChangeDuringAnExpiredListIsNotLost(t *testing.T) {
	for name, inject := range map[string]fault{"starts again": expiredToken, "goes on": expiredWithNewerToken} {
		t.Run(name, func(t *testing.T) {
			create(t, unownedPod("a-first-page"))
			var done atomic.Bool
			scanner := scanned(t, func(w http.ResponseWriter, r *http.Request) bool {
				if !isLaterPodPage(r) || done.Swap(true) {
					return false
				}
				if err := cluster.Client.CoreV1().Pods("shop").Delete(r.Context(), "a-first-page", metav1.DeleteOptions{}); err != nil {
					t.Error(err)
				}
				return inject(w, r)
			})
			if gaps := scanner.View().Gaps; len(gaps) > 0 || !done.Load() {
				t.Fatalf("gaps %v; the token expired: %v", gaps, done.Load())
			}
			testcluster.Eventually(t, func() error { return withCount("a-first-page", 0)(findingsOf(scanner)) })
		})
	}
}

func TestRelabellingShowsAfterAnExpiredWatch(t *testing.T) {
	var changed atomic.Value
	scannedWith(t, func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/api/v1/namespaces" && r.URL.Query().Has("watch") && expiredToken(w, r)
	}, func(client *kube.Client) scan.Options {
		namespaces := kube.NewNamespaces(client)
		go namespaces.Run(t.Context())
		testcluster.Eventually(t, namespaces.Synced)
		return scan.Options{Namespaces: namespaces}
	}, func(name string) { changed.Store(name) })
	kubectl(t, "label", "namespace", "attic", "audited=true")
	t.Cleanup(func() { kubectl(t, "label", "namespace", "attic", "audited-") })
	testcluster.Eventually(t, func() error { return difference("attic", changed.Load()) })
}

func TestUnreadableNamespaceIsNoViolation(t *testing.T) {
	var forbidden atomic.Bool
	scanner := scanned(t, func(w http.ResponseWriter, r *http.Request) bool {
		return forbidden.Load() && strings.HasPrefix(r.URL.Path, "/api/v1/namespaces") &&
			refuse(w, apierrors.NewForbidden(schema.GroupResource{Resource: "namespaces"}, "", errors.New("no")))
	})
	want := findingsOf(scanner)
	forbidden.Store(true)
	for range 2 {
		err := errors.Join(scanner.Scan(t.Context()), difference(want, findingsOf(scanner)), difference(1, len(scanner.View().Gaps)))
		need.NoError(t, errors.Join(err, withCount("has no label owner", 3)(want)))
	}
}

func TestChangesShowDuringAFullScan(t *testing.T) {
	var hold, held atomic.Bool
	w := serve(t, proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if !isPods(r) || r.URL.Query().Has("watch") || !hold.Load() {
			return false
		}
		held.Store(true)
		<-r.Context().Done()
		return true
	}), "--audit-interval=1")
	waitForMetric(t, w, "wicket_audit_scan_age_seconds ")
	hold.Store(true)
	testcluster.Eventually(t, func() error { return difference(true, held.Load()) })
	create(t, unownedPod("meanwhile"))
	waitForReports(t, withCount("Pod shop/meanwhile", 1))
}

func TestAListDoesNotUndoWhatTheWatchSaw(t *testing.T) {
	create(t, unownedPod("z-deleted")+"---\n"+unownedPod("z-mended"))
	var hold, held atomic.Bool
	resume := make(chan struct{})
	scanner := scanned(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if isLaterPodPage(r) && hold.Load() && !held.Swap(true) {
			select {
			case <-resume:
			case <-r.Context().Done():
			}
		}
		return false
	})
	hold.Store(true)
	scanned := make(chan error, 1)
	go func() { scanned <- scanner.Scan(t.Context()) }()
	testcluster.Eventually(t, func() error { return difference(true, held.Load()) })

	// The pages that are still to come show both Pods as they were.
	kubectl(t, "delete", "pod", "-n", "shop", "z-deleted")
	kubectl(t, "label", "pod", "-n", "shop", "z-mended", "owner=bo")
	testcluster.Eventually(t, func() error { return withCount("shop/z-", 0)(findingsOf(scanner)) })
	close(resume)
	if err := errors.Join(<-scanned, withCount("shop/z-", 0)(findingsOf(scanner))); err != nil {
		t.Error(err)
	}
}
