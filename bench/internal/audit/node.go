package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const (
	nodeChanges   = 4
	nodeTimeLimit = 10 * time.Minute
	// A process is at rest once it has used no more than restingCPU in Config.Rest.
	restingCPU = 30 * time.Millisecond
)

// cpuAtRest waits for a process to finish its work, and returns its processor time so far.
func (c Config) cpuAtRest(ctx context.Context, pid int) (time.Duration, error) {
	for {
		before := peer.CPUTime(pid)
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(c.Rest):
		}
		if now := peer.CPUTime(pid); now-before <= restingCPU {
			return now, nil
		}
	}
}

// changeNodes adds and removes in turn the Node for which a Deployment waits. It returns all the processor
// time of the server for one change, from before it until the server has published the result and is at rest.
func (c Config) changeNodes(ctx context.Context, cluster *testcluster.Cluster, w *testcluster.Wicket) (time.Duration, error) {
	nodes, node := cluster.Client.CoreV1().Nodes(), newNode(99999, absentPool)
	node.UID = ""
	ctx, cancel := context.WithTimeoutCause(ctx, nodeTimeLimit, errors.New("the results do not follow"))
	defer cancel()
	start := peer.CPUTime(w.PID())
	end := start
	for i := range nodeChanges {
		page, err := peer.ReadMetrics(ctx, w.MetricsURL)
		if err == nil && i%2 == 0 {
			_, err = nodes.Create(ctx, node, metav1.CreateOptions{})
		} else if err == nil {
			err = nodes.Delete(ctx, node.Name, metav1.DeleteOptions{})
		}
		if err == nil {
			before := unschedulable(page)
			err = watchMetrics(ctx, w.Process, w.MetricsURL, func(now peer.Metrics) bool { return unschedulable(now) != before })
		}
		if err == nil {
			end, err = c.cpuAtRest(ctx, w.PID())
		}
		if err != nil {
			return 0, fmt.Errorf("change a Node: %w", cmp.Or(context.Cause(ctx), err))
		}
	}
	return (end - start) / nodeChanges, nil
}

func unschedulable(metrics peer.Metrics) float64 {
	return metrics.SumOf("wicket_audit_violations", `"WicketSchedulable"`)
}
