package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationconfig "k8s.io/client-go/applyconfigurations/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/server/internal/export"
)

// Each replica keeps one Lease that says it is alive and what it has loaded.
// The leader turns these into every policy's status.byPod, so a change of policy
// costs a replica one write, however many policies there are.
const (
	reportAnnotation = "wicket.dev/report"
	heartbeat        = 10 * time.Second
	replicaLifetime  = 4 * heartbeat
	// reportLimit stays under the API server's 256 KiB for annotations.
	reportLimit = 240 << 10
)

func replicaLabels() map[string]string { return map[string]string{"wicket.dev/replica": "true"} }

// report is what one replica has loaded.
type report struct {
	Pod           string                `json:"pod"`
	Operations    []string              `json:"operations"`
	Digest        string                `json:"digest"`
	MutatorDigest string                `json:"mutatorDigest,omitempty"`
	Problems      map[types.UID]problem `json:"problems,omitempty"`
	Export        *export.Status        `json:"export,omitempty"`
}

// encode shortens the messages if there are too many to fit.
func (r report) encode() ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil || len(data) <= reportLimit {
		return data, err
	}
	brief := make(map[types.UID]problem, len(r.Problems))
	for uid, p := range r.Problems {
		brief[uid] = problem{Code: p.Code, Message: "see the log"}
	}
	r.Problems = brief
	return json.Marshal(r)
}

// reporter writes this replica's Lease.
type reporter struct {
	*Manager
	lease  client.ObjectKey
	report []byte
	sent   time.Time

	mu   sync.Mutex // keeps a late write from bringing the Lease back
	left bool
}

func (m *Manager) addReporter() error {
	install := m.config.Options.Cluster
	// A host name, which stands in for the Pod's, need not be a valid object name.
	name := fmt.Sprintf("wicket-replica-%.8x", sha256.Sum256([]byte(install.PodName)))
	r := &reporter{Manager: m, lease: client.ObjectKey{Namespace: install.Namespace, Name: name}}
	if err := m.Add(r); err != nil {
		return err
	}
	return m.addLoop("replica", r.reconcile, &m.policies.changed, &m.inventory.changed, &m.unsettled.changed)
}

func (r *reporter) reconcile(ctx context.Context) (time.Duration, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	data := r.report
	// While new policies wait for their inventory, the last report stands.
	if latest := r.policies.latest.Load(); latest != nil && r.inventory.ready() == nil {
		current := r.describe(latest)
		current.Export = r.config.Exporter.Status()
		var err error
		if data, err = current.encode(); err != nil {
			return 0, err
		}
	}
	if data == nil || r.left {
		return 0, nil
	}
	if wait := heartbeat - time.Since(r.sent); wait > 0 && slices.Equal(data, r.report) {
		return wait, nil
	}
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	err := r.GetClient().Apply(ctx, coordinationconfig.Lease(r.lease.Name, r.lease.Namespace).
		WithLabels(replicaLabels()).
		WithAnnotations(map[string]string{reportAnnotation: string(data)}).
		WithSpec(coordinationconfig.LeaseSpec().
			WithHolderIdentity(r.config.Options.Cluster.PodName).
			WithLeaseDurationSeconds(int32(replicaLifetime.Seconds())).
			WithRenewTime(metav1.NowMicro())),
		client.ForceOwnership)
	if err != nil {
		return 0, fmt.Errorf("write Lease %s: %w", r.lease, err)
	}
	r.report, r.sent = data, time.Now()
	return heartbeat, nil
}

func (r *reporter) describe(latest *loaded) report {
	problems := maps.Clone(latest.problems)
	r.unsettled.addTo(problems, latest.mutatorDigest)
	synced := r.inventory.latest.Load()
	for _, c := range synced.policies.Constraints() {
		uid := types.UID(c.Object.UID())
		for _, gvk := range synced.policies.Private(private.Key{}).Needs(c) {
			if state := synced.states[gvk]; state.Phase == kube.Failed && problems[uid] == (problem{}) {
				problems[uid] = problem{Code: codeSync, Message: fmt.Sprintf("cannot read %s, which the template requires: %v", kube.Name(gvk), state.Err)}
			}
		}
	}
	return report{
		Pod: r.config.Options.Cluster.PodName, Operations: r.config.Options.Operations,
		Digest: latest.digest, MutatorDigest: latest.mutatorDigest, Problems: problems,
	}
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*reporter) NeedLeaderElection() bool { return false }

// Start removes the Lease when the process stops, which takes the replica out
// of every status at once.
func (r *reporter) Start(ctx context.Context) error {
	<-ctx.Done()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.left = true
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: r.lease.Namespace, Name: r.lease.Name}}
	if err := client.IgnoreNotFound(r.GetClient().Delete(ctx, lease)); err != nil {
		r.config.Log.Error(err, "cannot remove this replica's Lease; it will expire")
	}
	return nil
}

// roster is the leader's view of the replicas. It times each Lease by its own
// clock, from when it last saw it change, so that clocks need not agree.
type roster struct {
	seen   map[types.UID]sighting
	polled time.Time
}

type sighting struct {
	resourceVersion string
	at              time.Time
}

// update returns the reports of the live replicas, by Pod, and the Leases of the others.
func (r *roster) update(leases []coordinationv1.Lease, now time.Time) (live []report, dead []*coordinationv1.Lease) {
	if now.Sub(r.polled) > 2*heartbeat {
		r.seen = nil // This replica was not looking, so silence proves nothing.
	}
	seen := make(map[types.UID]sighting, len(leases))
	for i := range leases {
		lease := &leases[i]
		last, ok := r.seen[lease.UID]
		if !ok || last.resourceVersion != lease.ResourceVersion {
			last = sighting{lease.ResourceVersion, now}
		}
		seen[lease.UID] = last
		var replica report
		if now.Sub(last.at) > replicaLifetime {
			dead = append(dead, lease)
		} else if json.Unmarshal([]byte(lease.Annotations[reportAnnotation]), &replica) == nil {
			live = append(live, replica)
		}
	}
	r.seen, r.polled = seen, now
	slices.SortFunc(live, func(a, b report) int { return cmp.Compare(a.Pod, b.Pod) })
	return live, dead
}
