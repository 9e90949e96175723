package overtls

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// rig is a control plane, and the webhooks that take their policies from it.
// It is never told to call them: the load goes to them directly.
type rig struct {
	Config
	// operation is the value of --operation that serves the route under load.
	operation string
	cluster   *testcluster.Cluster
	processes []*testcluster.Process
}

func (r *rig) stop() {
	for _, p := range r.processes {
		p.Kill()
	}
	if r.cluster != nil {
		r.cluster.Stop()
	}
}

// start returns Wicket first, then Gatekeeper if there is one, and the empty handler last.
func (r *rig) start(ctx context.Context) ([]*target, error) {
	var err error
	if r.cluster, err = peer.StartCluster(ctx); err != nil {
		return nil, err
	}
	starters := []func(context.Context) (*target, error){r.startWicket, r.startEmpty}
	if r.Gatekeeper != "" {
		starters = []func(context.Context) (*target, error){r.startWicket, r.startGatekeeper, r.startEmpty}
	}
	targets := make([]*target, len(starters))
	for i, start := range starters {
		if targets[i], err = start(ctx); err != nil {
			return nil, err
		}
	}
	return targets, peer.ApplyLibrary(ctx, r.cluster, r.Library)
}

// startWicket leaves metrics and Events as they ship. It also makes the constraints' CRDs, so that no peer pays for that.
func (r *rig) startWicket(ctx context.Context) (*target, error) {
	args := []string{"--operation=" + r.operation, "--operation=generate"}
	if r.Library != nil || r.operation != "webhook" {
		args = append(args, "--no-defaults")
	}
	w, err := peer.StartWicket(ctx, r.cluster, r.Wicket, peer.Namespace, args...)
	if err != nil {
		return nil, err
	}
	return wicketTarget(w), nil
}

func wicketTarget(w *testcluster.Wicket) *target {
	return &target{name: "Wicket", address: w.Address, ca: w.CABundle, pid: w.PID(), protocol: gatekeeperProtocol{}, metricsURL: w.MetricsURL}
}

// startGatekeeper leaves metrics on and Events off, as they ship.
func (r *rig) startGatekeeper(ctx context.Context) (*target, error) {
	var gatekeeper peer.Gatekeeper
	t, err := r.startProcess(ctx, "Gatekeeper", func(port int, certDir string) (_ *testcluster.Process, err error) {
		gatekeeper, err = peer.StartGatekeeper(ctx, r.cluster, r.Gatekeeper, certDir, "--operation="+r.operation, "--host=127.0.0.1", fmt.Sprint("--port=", port))
		return gatekeeper.Process, err
	})
	if err != nil {
		return nil, err
	}
	t.protocol, t.metricsURL = gatekeeperProtocol{}, gatekeeper.MetricsURL
	return t, nil
}

// startProcess gives a server a port and a certificate, and waits until it takes connections.
func (r *rig) startProcess(ctx context.Context, name string, start func(port int, certDir string) (*testcluster.Process, error)) (*target, error) {
	ports, portErr := testcluster.FreePorts(1)
	dir, dirErr := os.MkdirTemp(r.cluster.Dir, "certs-")
	if err := errors.Join(portErr, dirErr); err != nil {
		return nil, err
	}
	ca, err := testcluster.WriteCertificate(dir)
	if err != nil {
		return nil, err
	}
	process, err := start(ports[0], dir)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	r.processes = append(r.processes, process)
	t := &target{name: name, address: fmt.Sprint("127.0.0.1:", ports[0]), ca: ca, pid: process.PID(), protocol: emptyProtocol{}}
	return t, process.WaitFor(ctx, func() error {
		c, err := t.dial(ctx)
		if err == nil {
			c.close()
		}
		return err
	})
}
