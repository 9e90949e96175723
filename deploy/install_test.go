package deploy

import (
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/internal/testcluster"
)

// TestInstall follows one install through its life. The steps share a control
// plane and build on each other.
func TestInstall(t *testing.T) {
	in := &install{binary: testcluster.Binary(t), replicas: map[string]*testcluster.Wicket{}}
	in.Cluster = testcluster.New(t, testcluster.Options{ControllerManager: true})
	in.kubectl(t, "create", "namespace", namespace)
	in.kubectl(t, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	var err error
	in.release, err = in.InstallChart(t.Context(),
		"--set=webhook.failurePolicy=Fail", "--set=webhook.exemptNamespaces={exempt}", "--set=audit.interval=5",
		// A loaded machine must not turn a verdict into a timeout.
		"--set=webhook.timeoutSeconds=30", "--set=extraArgs={--evaluation-timeout=20s}")
	must(t, err)

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"first install", in.testFirstInstall},
		{"features", in.testFeatures},
		{"broken policies are refused", in.testRefusal},
		{"exemption", in.testExemption},
		{"context", in.testContext},
		{"a CRD comes and goes", in.testPassingCRD},
		{"provider and expansion", in.testProviderAndExpansion},
		{"ignore label", in.testIgnoreLabel},
		{"lost certificate", in.testLostCertificate},
		{"API server away", in.testAPIServerAway},
		{"failover", in.testFailover},
		{"no lock-out", in.testNoLockOut},
		{"restart", in.testRestart},
	} {
		if !t.Run(step.name, step.run) {
			for name, replica := range in.replicas {
				t.Logf("%s:\n%s", name, replica.Tail(15))
			}
			return
		}
	}
}

func (in *install) testFirstInstall(t *testing.T) {
	const unlimited = "apiVersion: v1\nkind: Pod\nmetadata: {namespace: default, name: web}\nspec: {containers: [{name: web, image: web}]}"
	must(t, in.create(t.Context(), unlimited, allowed(), "--dry-run=server"))
	// The Pods get past the restricted Pod Security level and the chart's quota.
	in.awaitOutput(t, "Pending Pending", "get", "pods", "--namespace="+namespace, "-o=jsonpath={.items[*].status.phase}")

	in.start(t, "wicket-a", "wicket-b")
	in.kubectl(t, "wait", "--for=condition=Ready", "--timeout=3m", "constraints", "--all")
	for action := range strings.FieldsSeq(in.kubectl(t, "get", "constraints", "-o=jsonpath={.items[*].spec.enforcementAction}")) {
		if action != "warn" {
			t.Errorf("a built-in constraint has the action %s", action)
		}
	}
	in.expect(t, unlimited, warned("limit"))
	if !in.sends(t, "apps", "deployments") || in.sends(t, "policy", "pods/eviction") {
		t.Errorf("the rules are not what the built-ins need: %v", in.webhook(t).Rules)
	}
	// The static CRDs are the ones that the leader would write.
	if generations := in.kubectl(t, "get", "crds", "-o=jsonpath={.items[?(@.metadata.generation>1)].metadata.name}"); generations != "" {
		t.Errorf("the leader rewrote %s", generations)
	}
}

func (in *install) testRefusal(t *testing.T) {
	template := readFile(t, "testdata/label-template.yaml")
	must(t, in.create(t.Context(), strings.Replace(template, "sprintf", "sprintg", 1), deniedWith("line 5")))
	// A new schema reaches the CRD, so the constraint below can give a label at all.
	in.ready(t, strings.Replace(template, "label: {type: string}", "label: {type: integer}", 1), template)
	in.expect(t, needsLabel("bad", "{labelSelector: {matchExpressions: [{key: a, operator: In}]}}"), deniedWith("labelSelector"))
}

func (in *install) testIgnoreLabel(t *testing.T) {
	labelled := func(name string) string {
		return "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + name + ", labels: {admission.gatekeeper.sh/ignore: any}}"
	}
	must(t, in.create(t.Context(), labelled("sly"), deniedWith("Only exempt namespace")))
	must(t, in.create(t.Context(), labelled("exempt"), allowed()))
	in.ready(t, needsLabel("ignored", "{namespaces: [exempt], kinds: [{kinds: [ConfigMap]}]}"))
	must(t, in.create(t.Context(), configMap("exempt", "unowned"), allowed()))
}
