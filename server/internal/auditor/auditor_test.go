package auditor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/telemetry/events"
	"github.com/wicket-policy/wicket/server/internal/telemetry/metrics"
	"github.com/wicket-policy/wicket/test/fakeapi"
)

// lead audits for one term, with no periodic scan after the first. stop ends it, and returns the number of violations announced.
func lead(t *testing.T, server *fakeapi.Server) (stop func() int) {
	e := engine.New(engine.Options{})
	client, clientErr := kube.NewClient(server.Config(), 2)
	policies, err := engine.ParseYAML([]byte(fakeapi.Template + "---" + fakeapi.Constraint))
	if err := errors.Join(clientErr, err, e.Load(t.Context(), policies...)); err != nil {
		t.Fatal(err)
	}
	var lines bytes.Buffer
	log, namespaces := slog.New(slog.NewTextHandler(&lines, nil)), kube.NewNamespaces(client)
	counts := metrics.New(prometheus.NewRegistry(), metrics.Sources{Policies: e.Policies})
	a, err := New(Config{
		Options: options.Audit{Interval: time.Hour, ViolationsLimit: 2, Reports: options.ReportsOpen, ReportResultsLimit: 10},
		Cluster: server.Config(), Namespaces: namespaces, Engine: e, Ready: namespaces.Synced,
		Events: events.New(nil, options.Events{}, "", counts.Events, log), Metrics: counts.Audit, Log: log,
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { namespaces.Run(ctx) })
	running.Go(func() { a.Run(ctx) })
	return func() int {
		cancel()
		running.Wait()
		return strings.Count(lines.String(), "violation_audited")
	}
}

// expectStatus takes the total, the sample and what was not scanned, a minute later.
func expectStatus(t *testing.T, server *fakeapi.Server, want string) {
	t.Helper()
	time.Sleep(time.Minute)
	var patch struct{ Status status }
	if err := json.Unmarshal([]byte(server.Patch("/apis/constraints.gatekeeper.sh/v1beta1/owner/pods/status")), &patch); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, v := range patch.Status.Violations {
		names = append(names, v.Name)
	}
	if got := fmt.Sprint(patch.Status.TotalViolations, names, patch.Status.NotScanned); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStatusFollowsTheClusterBetweenScans(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakeapi.New(t, fakeapi.Namespace("shop", "audited"), fakeapi.Namespace("attic"), fakeapi.Pod("shop", "b"), fakeapi.Pod("attic", "a"))
		stop := lead(t, server)
		expectStatus(t, server, "1 [b] []")
		server.Put(fakeapi.Pod("shop", "c"))
		expectStatus(t, server, "2 [c b] []")
		server.Put(fakeapi.Namespace("attic", "audited"))
		expectStatus(t, server, "3 [b a] []")

		server.Fail(fakeapi.Answer("/status", http.StatusInternalServerError))
		server.Delete(fakeapi.Pod("shop", "b"))
		expectStatus(t, server, "3 [b a] []")
		server.Fail(nil)
		expectStatus(t, server, "2 [c a] []")
		if n := stop(); n != 3 {
			t.Errorf("three violations were announced %d times", n)
		}
	})
}

func TestTheSampleIsRefilledFromNamespacesThatHaveNotChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := []string{fakeapi.Pod("attic", "a"), fakeapi.Pod("attic", "b")}
		server := fakeapi.New(t, fakeapi.Namespace("shop", "audited"), fakeapi.Namespace("attic", "audited"), fakeapi.Pod("shop", "c"), fakeapi.Pod("shop", "d"))
		server.Put(first...)
		defer lead(t, server)()
		expectStatus(t, server, "4 [b a] []")
		server.Delete(first...)
		expectStatus(t, server, "2 [d c] []")
	})
}

func TestANewLeaderStartsFromTheReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakeapi.New(t, fakeapi.Namespace("shop", "audited"), fakeapi.Pod("shop", "a"),
			"{apiVersion: openreports.io/v1alpha1, kind: Report, metadata: {namespace: shop, name: other}}",
			"{apiVersion: openreports.io/v1alpha1, kind: ClusterReport, metadata: {name: other}}")
		stop := lead(t, server)
		expectStatus(t, server, "1 [a] []")
		stop()
		server.Put(server.Patch("/apis/openreports.io/v1alpha1/namespaces/shop/reports/wicket"), fakeapi.Pod("shop", "b"))

		server.Fail(fakeapi.Answer("/api/v1/pods", http.StatusForbidden))
		stop = lead(t, server)
		expectStatus(t, server, "1 [a] [pods]")
		server.Fail(nil)
		expectStatus(t, server, "2 [b a] []")
		if n := stop(); n != 1 {
			t.Errorf("one violation was new, and %d were announced", n)
		}
	})
}
