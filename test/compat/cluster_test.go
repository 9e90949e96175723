package compat

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/wicket-policy/wicket/test/need"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const (
	namespace   = "wicket-system"
	secretName  = "wicket-certificate"
	serviceHost = "wicket." + namespace + ".svc"
)

// served is today's Wicket in a cluster that has today's CRDs.
type served struct {
	release
	cluster  *testcluster.Cluster
	binary   string
	replica  *testcluster.Wicket
	profiles string
}

// TestInACluster starts today's Wicket on what the release left in a cluster.
func TestInACluster(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		if r.recording {
			t.Run("record", func(t *testing.T) { prepare(t, r).recordObjects(t) })
		}
		s := prepare(t, r)
		s.kubectl(t, "create", "--filename="+r.path(secretFile), "--filename="+r.path(reservationsFile))
		s.start(t)
		s.applyPolicies(t, policiesFile)
		t.Run("policies", s.testPolicies)
		t.Run("certificate", s.testCertificate)
		t.Run("reservations", s.testReservations)
		t.Run("routes", s.testRoutes)
		t.Run("audit", s.testAudit)
		t.Run("metrics", s.testMetrics)
	})
}

func prepare(t *testing.T, r release) *served {
	s := &served{release: r, cluster: testcluster.New(t, testcluster.Options{}), binary: testcluster.Binary(t)}
	s.kubectl(t, "create", "--filename="+filepath.Join(root(t), "crds"), "--filename="+r.path("input/cluster.yaml"))
	return s
}

func (s *served) start(t *testing.T) {
	port := need.Value(testcluster.FreePorts(1))(t)[0]
	s.profiles = fmt.Sprint("http://127.0.0.1:", port)
	s.replica = need.Value(s.cluster.StartWicket(t.Context(), s.binary, testcluster.WicketOptions{
		Args: append(s.serveFlags(t),
			"--kubeconfig="+s.cluster.Kubeconfig, "--no-defaults", "--cert-secret-name="+secretName, "--cert-service-name=wicket",
			"--audit-interval=5", "--enable-pprof", fmt.Sprint("--pprof-port=", port),
			// A recorded reservation must not expire.
			"--reservation-ttl=876000h",
		),
		Env: []string{"POD_NAMESPACE=" + namespace}, OwnCertificate: true,
	}))(t)
}

// serveFlags turn on what the release has and does not do by default. The first release needed none.
func (s *served) serveFlags(t *testing.T) []string {
	flags, err := os.ReadFile(s.path("input/serve-flags.txt"))
	if !errors.Is(err, os.ErrNotExist) {
		need.NoError(t, err)
	}
	return strings.Fields(string(flags))
}

func (s *served) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return need.Value(s.cluster.Kubectl(t.Context(), args...))(t).Stdout
}

// applyPolicies repeats while a constraint waits for its CRD. The API server refuses a field that a CRD has lost.
func (s *served) applyPolicies(t *testing.T, name string) {
	t.Helper()
	need.NoError(t, s.replica.WaitFor(t.Context(), func() error {
		out, err := s.cluster.Kubectl(t.Context(), "apply", "--server-side", "--validate=false", "--filename="+s.path(name))
		if strings.Contains(out.Stderr, "field not declared") || strings.Contains(out.Stderr, "is invalid") {
			t.Fatal(err)
		}
		return err
	}))
	s.kubectl(t, "wait", "--for=condition=Ready", "--timeout=3m", "--filename="+s.path(name))
}

func (s *served) secret(t *testing.T) *corev1.Secret {
	t.Helper()
	return need.Value(s.cluster.Client.CoreV1().Secrets(namespace).Get(t.Context(), secretName, metav1.GetOptions{}))(t)
}

// call makes a request as the API server would, trusting the CA in the Secret. It waits out the renewal of an expired certificate.
func (s *served) call(t *testing.T, method, url, body string) (status int, answer []byte, peer *tls.ConnectionState) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		secret := s.secret(t)
		leaf := need.Value(certutil.ParseCertsPEM(secret.Data["tls.crt"]))(t)[0]
		// This machine's clock may be behind that of the one that recorded.
		now := slices.MaxFunc([]time.Time{time.Now(), leaf.NotBefore}, time.Time.Compare)
		config := testcluster.Trusting(secret.Data["ca.crt"], serviceHost)
		config.Time = func() time.Time { return now }
		request := need.Value(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)
		request.Header.Set("Content-Type", "application/json")
		response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return err
		}
		status, peer = response.StatusCode, response.TLS
		answer, err = io.ReadAll(response.Body)
		return errors.Join(err, response.Body.Close())
	})
	return status, answer, peer
}

func review(version, kind, space, name, rest string) string {
	return fmt.Sprintf(`{"apiVersion": "admission.k8s.io/%s", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE",
		"kind": {"version": "v1", "kind": %[2]q}, "resource": {"version": "v1", "resource": "%[6]ss"}, "namespace": %[3]q, "name": %[4]q,
		"object": {"apiVersion": "v1", "kind": %[2]q, "metadata": {"namespace": %[3]q, "name": %[4]q}, %[5]s}}}`,
		version, kind, space, name, rest, strings.ToLower(kind))
}

// askForQuota has a ResourceQuota reviewed, which is never stored.
func (s *served) askForQuota(t *testing.T, space, cpu string) *admissionv1.AdmissionResponse {
	t.Helper()
	_, body, _ := s.call(t, http.MethodPost, s.replica.URL+"/v1/admit?timeout=30s",
		review("v1", "ResourceQuota", space, "compute", `"spec": {"hard": {"requests.cpu": "`+cpu+`"}}`))
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &answer); err != nil || answer.Response == nil {
		t.Fatalf("%v: %s", err, body)
	}
	return answer.Response
}

func (s *served) testRoutes(t *testing.T) {
	today := facts{}
	for _, version := range []string{"v1", "v1beta1"} {
		for _, path := range []string{"/v1/admit", "/v1/admitlabel", "/v1/mutate"} {
			status, body, _ := s.call(t, http.MethodPost, s.replica.URL+path+"?timeout=30s", review(version, "ConfigMap", "shop", "settings", `"data": {"banned": "1"}`))
			var answer admissionv1.AdmissionReview
			if json.Unmarshal(body, &answer) == nil && answer.Response != nil {
				today.add("webhook POST %s %s: %d, %s, allowed: %t", path, version, status, answer.APIVersion, answer.Response.Allowed)
			}
		}
	}
	for port, urls := range map[string][]string{
		"health":   {s.replica.HealthURL + "/healthz", s.replica.HealthURL + "/readyz", s.replica.HealthURL + "/readyz?verbose"},
		"metrics":  {s.replica.MetricsURL},
		"profiles": {s.profiles + "/debug/pprof/", s.profiles + "/debug/pprof/heap"},
	} {
		for _, url := range urls {
			status, _, _ := s.call(t, http.MethodGet, url, "")
			today.add("%s GET /%s: %d", port, strings.SplitN(url, "/", 4)[3], status)
		}
	}
	s.keeps(t, "routes.txt", today)
}

func (s *served) testAudit(t *testing.T) {
	today := facts{}
	args := []string{"audit", "-o", "json", "--kubeconfig", s.cluster.Kubeconfig, "--no-defaults", "--policies", "input/audit-policies.yaml"}
	s.describeOutput(t, s.binary, today, "audit", args...)
	s.describeOutput(t, s.binary, today, "audit with few rights", append(args, "--as", "visitor")...)
	s.keeps(t, "audit-json.txt", today)
}

// testMetrics waits, since some series come only with the first audit.
func (s *served) testMetrics(t *testing.T) {
	const file = "metrics.txt"
	// No controller runs here that would count what a quota uses.
	s.kubectl(t, "create", "quota", "counted", "--namespace=shop", "--hard=requests.cpu=1")
	s.kubectl(t, "patch", "quota", "counted", "--namespace=shop", "--subresource=status", `--patch={"status": {"used": {"requests.cpu": "1"}}}`)
	var want []string
	if s.recording {
		want = documentedMetrics(t)
	} else {
		want = s.recorded(t, file)
	}
	var today facts
	testcluster.Eventually(t, func() error {
		today = metricFacts(need.Value(s.replica.Metrics(t.Context()))(t))
		return today.require(want)
	})
	s.keeps(t, file, today)
}

// documentedMetrics are all that there are: another test sees to that.
func documentedMetrics(t *testing.T) []string {
	var manual []byte
	for _, page := range need.Value(filepath.Glob(filepath.Join(root(t), "docs", "*.md")))(t) {
		manual = append(manual, need.Value(os.ReadFile(page))(t)...)
	}
	var names []string
	for _, name := range regexp.MustCompile("`(?:wicket|gatekeeper)_\\w+[`{]").FindAll(manual, -1) {
		names = append(names, string(bytes.Trim(name, "`{")))
	}
	return names
}

func metricFacts(scrape string) facts {
	all := facts{}
	label := regexp.MustCompile(`(\w+)="(?:[^"\\]|\\.)*"`)
	for _, family := range regexp.MustCompile(`(?m)^# TYPE ((?:wicket|gatekeeper)_\w+) (\w+)\n((?:[^#].*\n)+)`).FindAllStringSubmatch(scrape, -1) {
		all.add("%s", family[1])
		all.add("%s is a %s", family[1], family[2])
		for _, name := range label.FindAllStringSubmatch(family[3], -1) {
			all.add("%s has the label %s", family[1], name[1])
		}
	}
	return all
}
