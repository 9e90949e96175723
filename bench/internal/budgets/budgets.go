// Package budgets measures what the creation of a ResourceQuota costs Wicket under a budget
// by team, on a real API server, beside few quotas and beside many.
package budgets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const (
	teams    = 10
	parallel = 20
	// timeout is the chart's timeoutSeconds.
	timeout = 3 * time.Second
)

const constraint = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaCeiling
metadata: {name: teams}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Namespace, ResourceQuota]}]}
  parameters: {groupLabel: team, budget: {requests.cpu: 1M}, budgets: {%s}}
`

// Run times some creates beside a tenth of many quotas, and then beside all. It fails if a quota that fits is refused.
func Run(ctx context.Context, wicket string, many, creates int, out io.Writer) error {
	cluster, err := testcluster.Start(ctx, testcluster.Options{})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%d quotas created %d at a time, under a budget by team: quotas before\tCPU a create\tratio\trefused\tover %v\t\n", creates, parallel, timeout)
	s := &site{Cluster: cluster, creates: creates}
	var first time.Duration
	for _, size := range []int{many / 10, many} {
		r, err := s.measure(ctx, wicket, size)
		if err != nil {
			return errors.Join(table.Flush(), fmt.Errorf("beside %d quotas: %w", size, err))
		}
		if size < many {
			first = r.cpu
		}
		fmt.Fprintf(table, "%d\t%v\t%.2f×\t%d\t%d\t\n", size, (r.cpu / time.Duration(creates)).Round(10*time.Microsecond), float64(r.cpu)/float64(first), r.refused.Load(), r.late.Load())
		if r.refusal != nil {
			return errors.Join(table.Flush(), fmt.Errorf("a quota that fits was refused: %w", r.refusal))
		}
	}
	return table.Flush()
}

// site is a cluster in which quota i has one Pod, and is in namespace i of team i modulo teams.
type site struct {
	*testcluster.Cluster
	quotas int
	// creates are timed. Each team has room for its share of them, and for no Pod more.
	creates int
}

type result struct {
	cpu           time.Duration
	refused, late atomic.Int64
	// refusal is the first.
	refusal error
}

func (s *site) measure(ctx context.Context, wicket string, size int) (*result, error) {
	if err := s.fill(ctx, size); err != nil {
		return nil, err
	}
	w, stop, err := s.enforce(ctx, wicket, size)
	if err != nil {
		return nil, err
	}
	defer stop()
	r, before := &result{}, peer.CPUTime(w.PID())
	r.refusal = inParallel(size, size+s.creates, func(i int) error {
		start := time.Now()
		err := s.createQuota(ctx, i, fmt.Sprint("quota-", i), 1)
		if err != nil {
			r.refused.Add(1)
		}
		if time.Since(start) > timeout {
			r.late.Add(1)
		}
		return err
	})
	r.cpu, s.quotas = peer.CPUTime(w.PID())-before, size+s.creates
	if r.refusal != nil {
		return r, nil
	}
	return r, inParallel(0, teams, func(i int) error { return s.expectRoom(ctx, i, 0) })
}

// fill makes size quotas, and the namespaces for those and for the timed ones.
func (s *site) fill(ctx context.Context, size int) error {
	return inParallel(s.quotas, size+s.creates, func(i int) error {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("ns-", i), Labels: map[string]string{"team": fmt.Sprint("t", i%teams)}}
		if _, err := s.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{}); err != nil || i >= size {
			return err
		}
		return s.createQuota(ctx, i, fmt.Sprint("quota-", i), 1)
	})
}

// enforce starts a Wicket with no reservations, and returns once it holds the teams to their budgets.
func (s *site) enforce(ctx context.Context, wicket string, size int) (_ *testcluster.Wicket, stop func(), err error) {
	_ = s.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Delete(ctx, "wicket-reservations", metav1.DeleteOptions{}) // The first run has none.
	w, err := peer.StartWicket(ctx, s.Cluster, wicket, metav1.NamespaceDefault, "--operation=webhook", "--operation=generate")
	if err != nil {
		return nil, nil, err
	}
	var own []string
	for team := range teams {
		own = append(own, fmt.Sprintf("t%d: {pods: %d}", team, (size+s.creates)/teams))
	}
	remove, err := s.RegisterWebhook(ctx, testcluster.Webhook{URL: "https://" + w.Address + "/v1/admit", CABundle: w.CABundle, Rules: []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"resourcequotas"}},
	}}})
	if err == nil {
		err = s.ApplyPatiently(ctx, fmt.Sprintf(constraint, strings.Join(own, ", ")))
	}
	if err == nil {
		err = testcluster.Poll(ctx, func() error { return s.expectRoom(ctx, 0, s.creates/teams, metav1.DryRunAll) })
	}
	if err != nil {
		w.Kill()
		return nil, nil, err
	}
	return w, func() {
		_ = remove(ctx) // If it stays, the next fill fails.
		w.Kill()
	}, nil
}

// expectRoom fails unless the team of namespace i has exactly so many Pods left.
func (s *site) expectRoom(ctx context.Context, i, room int, dryRun ...string) error {
	err := s.createQuota(ctx, i, "too-large", room+1, dryRun...)
	if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("which leaves %d ", room)) {
		return errors.Join(fmt.Errorf("team %d should have %d Pods left", i%teams, room), err)
	}
	return nil
}

func (s *site) createQuota(ctx context.Context, i int, name string, pods int, dryRun ...string) error {
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{
		"pods":         *resource.NewQuantity(int64(pods), resource.DecimalSI),
		"requests.cpu": *resource.NewMilliQuantity(int64(1000+i), resource.DecimalSI),
	}}}
	_, err := s.Client.CoreV1().ResourceQuotas(fmt.Sprint("ns-", i)).Create(ctx, quota, metav1.CreateOptions{DryRun: dryRun})
	return err
}

func inParallel(from, to int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(parallel)
	for i := from; i < to; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
