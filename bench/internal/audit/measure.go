package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// measurement is one scan.
type measurement struct {
	duration, cpu time.Duration
	// nodeChange is the processor time that one costs after the scan.
	nodeChange          time.Duration
	peakBytes           int64
	objects, violations int
	// totals is by "Kind/name" of the constraint, and leaves out those with none.
	totals map[string]int
}

func (m measurement) megabytes() float64 { return float64(m.peakBytes) / 1e6 }

// runCommand times all of `wicket audit`, from its start to the end of its JSON.
func (c Config) runCommand(ctx context.Context, cluster *testcluster.Cluster, args ...string) (m measurement, err error) {
	output, err := os.Create(filepath.Join(cluster.Dir, "audit.json"))
	if err != nil {
		return m, err
	}
	defer func() { _ = output.Close() }()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, c.Wicket, append([]string{"audit", "-o", "json", "--kubeconfig", cluster.Kubeconfig}, args...)...)
	cmd.Stdout, cmd.Stderr = output, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return m, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	// The kernel keeps the peak, but only for as long as the process lives.
	for m.duration == 0 {
		select {
		case err = <-exited:
			m.duration = time.Since(start)
		case <-time.After(10 * time.Millisecond):
			m.peakBytes = max(m.peakBytes, peer.PeakMemory(cmd.Process.Pid))
		}
	}
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return m, fmt.Errorf("wicket audit: %w\n%s", err, stderr.String())
	}
	m.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	err = m.count(output.Name())
	return m, err
}

func (m *measurement) count(path string) error {
	var report struct {
		Summary  struct{ Objects int }
		Findings []struct {
			Constraint struct{ Kind, Name string }
			Action     string
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &report); err != nil {
		return err
	}
	m.objects, m.totals = report.Summary.Objects, map[string]int{}
	for _, f := range report.Findings {
		if f.Action != "notice" {
			m.totals[f.Constraint.Kind+"/"+f.Constraint.Name]++
			m.violations++
		}
	}
	return nil
}

// runServer times the first scan of `wicket serve`. Its processor time runs from the server's start until it has
// written its reports and is at rest. Its memory is the peak from the start to the last change of a Node.
func (c Config) runServer(ctx context.Context, cluster *testcluster.Cluster, set policySet, operations string) (m measurement, err error) {
	w, err := peer.StartWicket(ctx, cluster, c.Wicket, metav1.NamespaceDefault,
		append([]string{"--operation=" + operations, "--audit-interval=3600", "--emit-audit-events=false", "--log-level=WARNING"}, set.args...)...)
	if err != nil {
		return m, err
	}
	defer func() { err = cmp.Or(err, w.Stop()) }()
	published := func(metrics peer.Metrics) bool {
		scans := metrics.Sum("gatekeeper_audit_duration_seconds_count")
		if scans > 0 && m.duration == 0 {
			m.duration = seconds(metrics.Sum("gatekeeper_audit_duration_seconds_sum") / scans)
		}
		m.objects, m.violations = int(metrics.Sum("wicket_audit_objects")), int(metrics.Sum("wicket_audit_violations"))
		return scans > 0 && m.objects > 0
	}
	if err := watchMetrics(ctx, w.Process, w.MetricsURL, published); err != nil {
		return m, err
	}
	// The metrics show a scan before its reports are written.
	if m.cpu, err = c.cpuAtRest(ctx, w.PID()); err != nil {
		return m, err
	}
	if set.readsNodes {
		if m.nodeChange, err = c.changeNodes(ctx, cluster, w); err != nil {
			return m, err
		}
	}
	err = watchMetrics(ctx, w.Process, w.MetricsURL, published)
	m.peakBytes = peer.PeakMemory(w.PID())
	return m, err
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// watchMetrics reads a process's metrics until done says so. A scan can outlast testcluster's waits.
func watchMetrics(ctx context.Context, process *testcluster.Process, url string, done func(peer.Metrics) bool) error {
	return wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var page peer.Metrics
		err := process.WaitFor(ctx, func() (err error) {
			page, err = peer.ReadMetrics(ctx, url)
			return err
		})
		return err == nil && done(page), err
	})
}
