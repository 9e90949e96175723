package overtls

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// AgainstNative measures Pod creates on control planes that enforce the library's CEL policies in different ways, and on one with no policy.
func (c Config) AgainstNative(ctx context.Context, out io.Writer) error {
	policies, policiesErr := podPolicies(c.Library)
	loads, loadsErr := newCELWorkloads(c.Pod)
	if err := errors.Join(policiesErr, loadsErr); err != nil {
		return err
	}
	var targets []*target
	for _, s := range sides(c.Wicket, policies) {
		cluster, err := testcluster.Start(ctx, testcluster.Options{})
		if err != nil {
			return err
		}
		defer cluster.Stop()
		t := &target{
			name: s.name, address: strings.TrimPrefix(cluster.Config.Host, "https://"), ca: cluster.Config.CAData,
			protocol: createProtocol{token: cluster.Config.BearerToken, native: s.native},
		}
		t.pid, t.others = cluster.APIServerPID(), []int{cluster.EtcdPID()}
		if err := s.enforce(ctx, cluster, t); err != nil {
			return fmt.Errorf("set up %s: %w", s.name, err)
		}
		targets = append(targets, t)
	}
	return measureCreates(ctx, targets, loads, len(policies), c.Duration, out)
}

// side is one way to enforce the policies.
type side struct {
	name    string
	native  bool
	enforce func(context.Context, *testcluster.Cluster, *target) error
}

// sides has Wicket first, and no policy last.
func sides(wicket string, policies celPolicies) []side {
	return []side{
		{"Wicket", false, func(ctx context.Context, cluster *testcluster.Cluster, t *target) error {
			replica, err := installWicket(ctx, cluster, wicket, policies)
			if err == nil {
				t.others = append(t.others, replica.PID())
			}
			return err
		}},
		{"generated VAPs", true, func(ctx context.Context, cluster *testcluster.Cluster, _ *target) error {
			return leaveGenerated(ctx, cluster, wicket, policies)
		}},
		{"inlined VAPs", true, func(ctx context.Context, cluster *testcluster.Cluster, _ *target) error {
			_, err := cluster.Apply(ctx, policies.manifest(nativeObjects), "--server-side")
			return err
		}},
		{"no policy", true, func(context.Context, *testcluster.Cluster, *target) error { return nil }},
	}
}

// installWicket uses the chart, since the API server pays for the match conditions of its webhooks. The audit is off: the other sides have none.
func installWicket(ctx context.Context, cluster *testcluster.Cluster, wicket string, policies celPolicies, args ...string) (*testcluster.Wicket, error) {
	// A webhook that failed open would admit a Pod without a review.
	release, err := cluster.InstallChart(ctx, append(args, "--set=builtins.enabled=false,audit.enabled=false,webhook.failurePolicy=Fail,webhook.timeoutSeconds=30")...)
	if err != nil {
		return nil, err
	}
	replica, err := release.StartReplica(ctx, wicket, "wicket")
	if err != nil {
		return nil, err
	}
	return replica, peer.ApplyLibrary(ctx, cluster, policies.objects())
}

// leaveGenerated has Wicket generate the policies and bindings, and then takes Wicket and its webhooks away.
func leaveGenerated(ctx context.Context, cluster *testcluster.Cluster, wicket string, policies celPolicies) error {
	replica, err := installWicket(ctx, cluster, wicket, policies, "--set=vap.enabled=true")
	if err != nil {
		return err
	}
	api := cluster.Client.AdmissionregistrationV1()
	if err := replica.WaitFor(ctx, func() error {
		bindings, err := api.ValidatingAdmissionPolicyBindings().List(ctx, metav1.ListOptions{LabelSelector: "wicket.dev/generated-by"})
		if err == nil && len(bindings.Items) != len(policies) {
			err = fmt.Errorf("%d of %d constraints have a binding", len(bindings.Items), len(policies))
		}
		return err
	}); err != nil {
		return err
	}
	replica.Kill()
	return api.ValidatingWebhookConfigurations().Delete(ctx, testcluster.ReleaseName, metav1.DeleteOptions{})
}

func nativeObjects(p celPolicy) []any {
	version := admissionv1.SchemeGroupVersion.String()
	return []any{
		p.object(version, "ValidatingAdmissionPolicy", p.inlined),
		p.object(version, "ValidatingAdmissionPolicyBinding", admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: p.name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		}),
	}
}

// measureCreates times denied Pods too: the API server evaluates every policy before it reports the first denial.
func measureCreates(ctx context.Context, targets []*target, loads *celWorkloads, policies int, duration time.Duration, out io.Writer) error {
	enforcing := targets[:len(targets)-1]
	denying, err := loads.awaitAgreement(ctx, enforcing)
	if err != nil {
		return err
	}
	allowed, err := measure(ctx, targets, loads.allowed, duration)
	if err != nil {
		return err
	}
	denied, err := measure(ctx, enforcing, loads.denied, duration)
	if err != nil {
		return err
	}
	total := measurement{"CPU a create, all processes", "%.2f ms", figure.cpuMilliseconds, false}
	added := measurement{"the same above no policy", "%.2f ms", func(f figure) float64 {
		return f.cpuMilliseconds() - allowed[len(enforcing)].cpuMilliseconds()
	}, false}
	t := newTable(fmt.Sprintf("Pod creates, %d CEL policies (%d seen to deny)", policies, denying), targets, len(enforcing)-1)
	t.add(loads.allowed, allowed, total, added, throughput(), latency("median", 50))
	t.add(loads.denied, denied, total, throughput(), latency("median", 50))
	return t.print(out)
}
