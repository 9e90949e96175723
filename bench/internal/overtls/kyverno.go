package overtls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/wicket-policy/wicket/test/testcluster"
)

// AgainstKyverno checks that Wicket and Kyverno's admission controller find the same violations of the library's CEL policies, then times them and prints a table.
func (c Config) AgainstKyverno(ctx context.Context, out io.Writer) error {
	policies, policiesErr := podPolicies(c.Library)
	loads, loadsErr := newCELWorkloads(c.Pod)
	if err := errors.Join(policiesErr, loadsErr); err != nil {
		return err
	}
	c.Gatekeeper, c.Library = "", policies.objects()
	r := &rig{Config: c, operation: "webhook"}
	defer r.stop()
	targets, err := r.start(ctx)
	if err != nil {
		return err
	}
	kyverno, err := r.startKyverno(ctx, policies)
	if err != nil {
		return err
	}
	wicket, empty := targets[0], targets[1]
	if err := awaitActive(ctx, []*target{wicket}, "constraints", len(policies)); err != nil {
		return err
	}
	denying, err := loads.awaitAgreement(ctx, []*target{wicket, kyverno})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(out, "%d CEL policies (%d seen to deny)\n", len(policies), denying); err != nil {
		return err
	}
	// The denied Pod is last, since its Events are still being written when its load ends.
	return measureAll(ctx, []*target{wicket, kyverno, empty}, []workload{loads.allowed, loads.large, loads.denied}, c.Duration, out)
}

// startKyverno leaves metrics, reports and Events as its chart ships them.
func (r *rig) startKyverno(ctx context.Context, policies celPolicies) (*target, error) {
	const namespace, secret = "kyverno", "certificate"
	for _, args := range [][]string{
		{"apply", "--server-side", "--force-conflicts", "--recursive", "--filename=" + r.KyvernoCRDs},
		{"wait", "--for=condition=Established", "crd", "--all", "--timeout=3m"},
		{"create", "namespace", namespace},
	} {
		if _, err := r.cluster.Kubectl(ctx, args...); err != nil {
			return nil, err
		}
	}
	if err := r.cluster.ApplyPatiently(ctx, policies.manifest(kyvernoObjects), "--server-side"); err != nil {
		return nil, err
	}
	ports, err := testcluster.FreePorts(1)
	if err != nil {
		return nil, err
	}
	t, err := r.startProcess(ctx, "Kyverno", func(port int, certDir string) (*testcluster.Process, error) {
		if _, err := r.cluster.Kubectl(ctx, "create", "secret", "tls", secret, "--namespace="+namespace,
			"--cert="+filepath.Join(certDir, "tls.crt"), "--key="+filepath.Join(certDir, "tls.key")); err != nil {
			return nil, err
		}
		return testcluster.StartProcess(r.Kyverno, []string{
			"--kubeconfig=" + r.cluster.Kubeconfig, fmt.Sprint("--serverIP=127.0.0.1:", port),
			"--webhookServerHost=127.0.0.1", fmt.Sprint("--webhookServerPort=", port),
			"--disableCertManagerController", "--caSecretName=" + secret, "--tlsSecretName=" + secret,
			"--metricsHost=127.0.0.1", fmt.Sprint("--metricsPort=", ports[0]), "--controllerRuntimeMetricsAddress=0",
			"--omitEvents=PolicyApplied,PolicySkipped",
		}, []string{
			"KYVERNO_NAMESPACE=" + namespace, "KYVERNO_SERVICEACCOUNT_NAME=kyverno", "KYVERNO_DEPLOYMENT=kyverno", "KYVERNO_POD_NAME=kyverno",
			"INIT_CONFIG=kyverno", "METRICS_CONFIG=kyverno-metrics",
		})
	})
	if err != nil {
		return nil, err
	}
	// Kyverno would have the API server call it once for each distinct namespaceSelector. One call for all is cheaper for it.
	path := "/vpol"
	for _, p := range policies {
		path += "/" + p.name
	}
	t.protocol = kyvernoProtocol{path}
	return t, nil
}

// kyvernoObjects asks for no copies for workloads, since the constraints match only Pods.
func kyvernoObjects(p celPolicy) []any {
	return []any{p.object("policies.kyverno.io/v1", "ValidatingPolicy", struct {
		admissionv1.ValidatingAdmissionPolicySpec
		Actions []string        `json:"validationActions"`
		Autogen json.RawMessage `json:"autogen"`
	}{p.inlined, []string{"Deny"}, json.RawMessage(`{"podControllers": {"controllers": []}}`)})}
}
