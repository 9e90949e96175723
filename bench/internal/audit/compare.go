package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// compare has Gatekeeper and then `wicket audit` scan one cluster under the policies stored in it.
func (c Config) compare(ctx context.Context, fill *filler) error {
	cluster := fill.Cluster
	if err := errors.Join(fill.growTo(ctx, c.ComparePods), c.installLibrary(ctx, cluster)); err != nil {
		return err
	}
	theirs, err := c.runGatekeeper(ctx, cluster)
	if err != nil {
		return err
	}
	ours, err := c.runCommand(ctx, cluster, "--no-defaults")
	if err != nil {
		return err
	}
	if ours.violations == 0 || !maps.Equal(ours.totals, theirs.totals) {
		return fmt.Errorf("the totals differ:\nWicket:     %v\nGatekeeper: %v", ours.totals, theirs.totals)
	}
	fmt.Fprintf(c.Out, "\n%d Pods under %d constraints. Both find the same %d violations, constraint by constraint.\n\n", c.ComparePods, len(c.Library)/2, ours.violations)
	fmt.Fprintln(c.Out, "| | Gatekeeper | `wicket audit` | Ratio |\n|---|--:|--:|--:|")
	fmt.Fprintf(c.Out, "| Time | %.1f s | %.1f s | %.1f× |\n", theirs.duration.Seconds(), ours.duration.Seconds(), theirs.duration.Seconds()/ours.duration.Seconds())
	fmt.Fprintf(c.Out, "| Peak memory | %.0f MB | %.0f MB | %.1f× |\n", theirs.megabytes(), ours.megabytes(), theirs.megabytes()/ours.megabytes())
	return nil
}

// installLibrary runs Wicket for as long as it takes to make the constraints' CRDs.
func (c Config) installLibrary(ctx context.Context, cluster *testcluster.Cluster) error {
	generator, err := peer.StartWicket(ctx, cluster, c.Wicket, metav1.NamespaceDefault, "--operation=generate", "--no-defaults")
	if err != nil {
		return err
	}
	return errors.Join(peer.ApplyLibrary(ctx, cluster, c.Library), generator.Stop())
}

// runGatekeeper takes Gatekeeper's own timing of the first audit that it starts once it is ready.
// That leaves out its start and the loading of policies, which Wicket's time includes.
func (c Config) runGatekeeper(ctx context.Context, cluster *testcluster.Cluster) (m measurement, err error) {
	spool, err := os.MkdirTemp(cluster.Dir, "spool-")
	if err != nil {
		return m, err
	}
	// It wants a certificate even to audit, and empties the spool folder, so the two cannot share one.
	certificates, err := os.MkdirTemp(cluster.Dir, "certs-")
	if err == nil {
		_, err = testcluster.WriteCertificate(certificates)
	}
	if err != nil {
		return m, err
	}
	gatekeeper, err := peer.StartGatekeeper(ctx, cluster, c.Gatekeeper, certificates,
		"--operation=audit", "--audit-interval=30", "--api-cache-dir="+spool, "--log-level=ERROR")
	if err != nil {
		return m, err
	}
	defer gatekeeper.Kill()
	ready, spent := time.Now(), 0.0
	err = watchMetrics(ctx, gatekeeper.Process, gatekeeper.MetricsURL, func(metrics peer.Metrics) bool {
		total := metrics.Sum("gatekeeper_audit_duration_seconds_sum")
		m.duration, spent = seconds(total-spent), total
		return m.duration > 0 && m.duration < time.Since(ready)
	})
	if err != nil {
		return m, err
	}
	m.peakBytes = peer.PeakMemory(gatekeeper.PID())
	err = gatekeeper.WaitFor(ctx, func() (err error) {
		m.totals, err = statusTotals(ctx, cluster, ready)
		return err
	})
	return m, err
}

// statusTotals fails until every constraint has the status of an audit that began after a time.
func statusTotals(ctx context.Context, cluster *testcluster.Cluster, after time.Time) (map[string]int, error) {
	out, err := cluster.Kubectl(ctx, "get", "constraints", "-o", "json")
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []struct {
			Kind     string
			Metadata struct{ Name string }
			Status   struct {
				AuditTimestamp  time.Time
				TotalViolations int
			}
		}
	}
	if err := json.Unmarshal([]byte(out.Stdout), &list); err != nil {
		return nil, err
	}
	totals := map[string]int{}
	for _, c := range list.Items {
		if c.Status.AuditTimestamp.Before(after.Truncate(time.Second)) {
			return nil, fmt.Errorf("%s has no audit status yet", c.Kind)
		}
		if c.Status.TotalViolations > 0 {
			totals[c.Kind+"/"+c.Metadata.Name] = c.Status.TotalViolations
		}
	}
	return totals, nil
}
