package reserve_test

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/testcluster"
	"github.com/wicket-policy/wicket/policies"
	"github.com/wicket-policy/wicket/server/internal/reserve"
)

const (
	rounds   = 10
	parallel = 20
	room     = 5
)

const ceiling = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaCeiling
metadata: {name: teams}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [ResourceQuota]}]}
  parameters: {groupLabel: team, budget: {pods: 5}}
`

const rancher = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketRancherQuota
metadata: {name: projects}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Namespace]}]}
`

const projectCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: projects.management.cattle.io}
spec:
  group: management.cattle.io
  scope: Namespaced
  names: {kind: Project, plural: projects}
  versions:
    - {name: v3, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

const project = `---
apiVersion: management.cattle.io/v3
kind: Project
metadata: {name: p-%d, namespace: default}
spec:
  resourceQuota: {limit: {pods: "5"}}
  namespaceDefaultResourceQuota: {limit: {pods: "1"}}
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a cluster with the chart installed and two replicas behind its Service.
type site struct {
	*testcluster.Cluster
	replicas []*testcluster.Wicket
}

func (s site) apply(t *testing.T, manifest string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		_, err := s.Apply(t.Context(), manifest)
		return err
	})
}

func newSite(t *testing.T) site {
	binary, s := testcluster.Binary(t), site{Cluster: testcluster.New(t, testcluster.Options{})}
	s.apply(t, projectCRD)
	var projects strings.Builder
	for round := range rounds {
		fmt.Fprintf(&projects, project, round)
	}
	s.apply(t, projects.String())
	// No reservation expires while the test runs, so what comes back was released.
	release, err := s.InstallChart(t.Context(), "--set=extraArgs={--reservation-ttl=1h}",
		"--set=audit.enabled=false", "--set=webhook.timeoutSeconds=30", "--set=webhook.failurePolicy=Fail")
	check(t, err)
	s.apply(t, ceiling+"---"+rancher)
	for _, name := range []string{"wicket-a", "wicket-b"} {
		replica, err := release.StartReplica(t.Context(), binary, name)
		check(t, err)
		s.replicas = append(s.replicas, replica)
	}
	s.newTeam(t, "probe")
	testcluster.Eventually(t, func() error {
		if err := s.createQuota(t, "probe", "large", room+1, metav1.DryRunAll); !overrun(err) {
			return fmt.Errorf("the budget is not enforced yet: %w", err)
		}
		return nil
	})
	return s
}

func (s site) createNamespace(t *testing.T, meta metav1.ObjectMeta) error {
	_, err := s.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
	return err
}

func (s site) newTeam(t *testing.T, name string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		return s.createNamespace(t, metav1.ObjectMeta{Name: name, Labels: map[string]string{"team": name}})
	})
}

func quota(namespace, name string, pods int64) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ResourceQuota"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"pods": *resource.NewQuantity(pods, resource.DecimalSI)}},
	}
}

func (s site) createQuota(t *testing.T, namespace, name string, pods int64, dryRun ...string) error {
	_, err := s.Client.CoreV1().ResourceQuotas(namespace).Create(t.Context(), quota(namespace, name, pods), metav1.CreateOptions{DryRun: dryRun})
	return err
}

func overrun(err error) bool { return err != nil && strings.Contains(err.Error(), "above") }

// race runs creations side by side, and requires that exactly those for which there is room succeed.
func race(t *testing.T, round int, create func(i int) error) {
	t.Helper()
	errs := make([]error, parallel)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { errs[i] = create(i) })
	}
	group.Wait()
	admitted := slices.DeleteFunc(errs, overrun)
	check(t, errors.Join(admitted...))
	if len(admitted) != room {
		t.Errorf("round %d admitted %d of %d, want %d", round, len(admitted), parallel, room)
	}
}

func TestReservations(t *testing.T) {
	s := newSite(t)
	t.Run("parallel quotas keep to a budget", func(t *testing.T) {
		for round := range rounds {
			team := fmt.Sprint("team-", round)
			s.newTeam(t, team)
			race(t, round, func(i int) error { return s.createQuota(t, team, fmt.Sprint("quota-", i), 1) })
		}
	})
	t.Run("parallel namespaces keep to a project", func(t *testing.T) {
		for round := range rounds {
			race(t, round, func(i int) error {
				return s.createNamespace(t, metav1.ObjectMeta{
					Name:        fmt.Sprintf("project-%d-%d", round, i),
					Annotations: map[string]string{"field.cattle.io/projectId": fmt.Sprint("default:p-", round)},
				})
			})
		}
	})
	t.Run("both replicas took part", func(t *testing.T) {
		for _, replica := range s.replicas {
			metrics, err := replica.Metrics(t.Context())
			check(t, err)
			if !regexp.MustCompile(`gatekeeper_validation_request_count_total\{admission_dryrun="false",admission_status="deny"\} [1-9]`).MatchString(metrics) {
				t.Error("a replica denied nothing")
			}
		}
	})
	t.Run("a dry run reserves nothing", func(t *testing.T) {
		s.newTeam(t, "dry")
		check(t, s.createQuota(t, "dry", "tried", room, metav1.DryRunAll))
		check(t, s.createQuota(t, "dry", "made", room))
	})
	t.Run("shrinking and deleting release", func(t *testing.T) {
		s.newTeam(t, "release")
		check(t, s.createQuota(t, "release", "first", room))
		quotas := s.Client.CoreV1().ResourceQuotas("release")
		_, err := quotas.Update(t.Context(), quota("release", "first", 2), metav1.UpdateOptions{})
		check(t, err)
		testcluster.Eventually(t, func() error { return s.createQuota(t, "release", "second", 3) })
		check(t, quotas.Delete(t.Context(), "first", metav1.DeleteOptions{}))
		testcluster.Eventually(t, func() error { return s.createQuota(t, "release", "third", 2) })
	})
	t.Run("a request that fails later holds its share until it expires", func(t *testing.T) { failLater(t, s.Config) })
}

// failLater admits quotas that are never stored.
func failLater(t *testing.T, cluster *rest.Config) {
	for _, namespace := range []string{"default", "absent"} {
		long := newReviewer(t, cluster, namespace, time.Hour)
		check(t, long(admission("held", "first", nil)))
		if err := long(admission("held", "second", nil)); err == nil || !strings.Contains(err.Error(), "requests in flight hold 5") {
			t.Errorf("with the ledger in %s, a request beside a reservation gave: %v", namespace, err)
		}
		short := newReviewer(t, cluster, namespace, time.Second)
		check(t, short(admission("expiring", "first", nil)))
		testcluster.Eventually(t, func() error { return short(admission("expiring", "second", nil)) })
	}
}

func TestOnlyAChangedClaimNeedsTheAPIServer(t *testing.T) {
	ports, err := testcluster.FreePorts(1)
	check(t, err)
	review := newReviewer(t, &rest.Config{Host: fmt.Sprint("http://127.0.0.1:", ports[0])}, "default", time.Hour)
	check(t, review(admission("shop", "same", quota("shop", "same", room))))
	if err := review(admission("shop", "grown", quota("shop", "grown", 1))); err == nil || !strings.Contains(err.Error(), "reserve") {
		t.Errorf("a larger claim without an API server gave: %v", err)
	}
}

// admission is the request for a quota that takes all the room, and replaces old if there is one.
func admission(namespace, name string, old *corev1.ResourceQuota) admissionv1.AdmissionRequest {
	req := admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: runtime.RawExtension{Object: quota(namespace, name, room)}}
	if old != nil {
		req.Operation, req.OldObject.Object = admissionv1.Update, old
	}
	return req
}

// newReviewer returns a function that reviews under a ceiling for each namespace. A denial is its error.
func newReviewer(t *testing.T, cluster *rest.Config, namespace string, ttl time.Duration) func(admissionv1.AdmissionRequest) error {
	templates, err := policies.Templates()
	check(t, err)
	constraints, err := engine.ParseYAML([]byte(strings.Replace(ceiling, "groupLabel: team, budget", "max", 1)))
	check(t, err)
	e := engine.New(engine.Options{})
	check(t, e.Load(t.Context(), slices.Concat(templates, constraints)...))
	reviewer, err := reserve.New(reserve.Config{Engine: e, Cluster: cluster, Namespace: namespace, TTL: ttl, Log: slog.New(slog.DiscardHandler)})
	check(t, err)
	return func(admission admissionv1.AdmissionRequest) error {
		req, err := engine.NewRequest(admission)
		check(t, err)
		result, err := reviewer.Review(t.Context(), req, engine.ReviewOptions{})
		if err == nil && result.Denied() {
			err = errors.New(result.Findings[0].Text())
		}
		return err
	}
}
