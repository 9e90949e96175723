package peer

import (
	"context"
	"fmt"
	"net"
	"os/exec"

	"github.com/wicket-policy/wicket/test/testcluster"
)

// StartWicket runs wicket serve on the cluster, as if in a Pod of the namespace, and waits until it is ready.
func StartWicket(ctx context.Context, cluster *testcluster.Cluster, binary, namespace string, args ...string) (*testcluster.Wicket, error) {
	return cluster.StartWicket(ctx, binary, testcluster.WicketOptions{
		Args: append(args, "--kubeconfig="+cluster.Kubeconfig), Env: []string{"POD_NAME=wicket", "POD_NAMESPACE=" + namespace},
	})
}

// Gatekeeper is a running one.
type Gatekeeper struct {
	*testcluster.Process
	MetricsURL string
}

// StartGatekeeper runs it on the cluster with the certificate in certDir, and waits until it is ready. The caller stops it.
func StartGatekeeper(ctx context.Context, cluster *testcluster.Cluster, binary, certDir string, args ...string) (Gatekeeper, error) {
	ports, err := testcluster.FreePorts(2)
	if err != nil {
		return Gatekeeper{}, err
	}
	health := fmt.Sprint("127.0.0.1:", ports[0])
	process, err := testcluster.StartProcess(binary, append(args,
		"--kubeconfig="+cluster.Kubeconfig, "--debug-use-fake-pod", "--disable-cert-rotation", "--cert-dir="+certDir,
		"--health-addr="+health, fmt.Sprint("--prometheus-port=", ports[1]),
	), []string{"POD_NAME=gatekeeper", "POD_NAMESPACE=" + Namespace})
	if err != nil {
		return Gatekeeper{}, err
	}
	if err = process.WaitFor(ctx, func() error {
		_, err := testcluster.Get(ctx, "http://"+health+"/readyz")
		return err
	}); err != nil {
		process.Kill()
	}
	return Gatekeeper{process, fmt.Sprintf("http://127.0.0.1:%d/metrics", ports[1])}, err
}

// Find fails unless the binary that a variable names can be run.
func Find(variable, binary string) error {
	if _, err := exec.LookPath(binary); err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	return nil
}

// FindServer is Find for a peer that must also be off any network. Gatekeeper's metrics port listens everywhere.
func FindServer(variable, binary string) error {
	if err := Find(variable, binary); err != nil {
		return err
	}
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the interface %s is up: run %s in a network namespace with only loopback, as make bench does", each.Name, variable)
		}
	}
	return err
}
