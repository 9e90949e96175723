package overtls

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/testcluster"
)

// rig is a control plane, and the webhooks that take their policies from it.
// It is never told to call them: the load goes to them directly.
type rig struct {
	Config
	cluster   *testcluster.Cluster
	processes []*testcluster.Process
}

func (r *rig) stop() {
	for _, p := range r.processes {
		p.Kill()
	}
	r.cluster.Stop()
}

// start returns Wicket first, then Gatekeeper if there is one, and the empty handler last.
func (r *rig) start(ctx context.Context) ([]*target, error) {
	root, err := testcluster.Root()
	if err != nil {
		return nil, err
	}
	if _, err := r.cluster.Kubectl(ctx, "create", "-f", filepath.Join(root, "crds")); err != nil {
		return nil, err
	}
	if _, err := r.cluster.Apply(ctx, clusterSetup()); err != nil {
		return nil, err
	}
	if _, err := r.cluster.Kubectl(ctx, "wait", "--for=condition=Established", "crd", "--all", "--timeout=3m"); err != nil {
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
	return targets, r.applyLibrary(ctx)
}

// clusterSetup has the Namespace of both webhooks, and the kinds in which Gatekeeper reports to itself.
func clusterSetup() string {
	var all strings.Builder
	all.WriteString("apiVersion: v1\nkind: Namespace\nmetadata: {name: gatekeeper-system}\n")
	define := func(group, version, kind, plural string) {
		fmt.Fprintf(&all, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s.gatekeeper.sh}
spec:
  group: %[1]s.gatekeeper.sh
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]s}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, group, version, kind, plural)
	}
	for _, of := range []string{"Config", "Constraint", "ConstraintTemplate", "ExpansionTemplate", "Provider"} {
		define("status", "v1beta1", of+"PodStatus", strings.ToLower(of)+"podstatuses")
	}
	define("status", "v1alpha1", "ConnectionPodStatus", "connectionpodstatuses")
	define("connection", "v1alpha1", "Connection", "connections")
	return all.String()
}

// startWicket leaves metrics and Events as they ship.
func (r *rig) startWicket(ctx context.Context) (*target, error) {
	args := []string{"--kubeconfig=" + r.cluster.Kubeconfig, "--operation=webhook"}
	if r.Library != nil {
		args = append(args, "--no-defaults")
	}
	if r.Gatekeeper == "" {
		args = append(args, "--operation=generate") // Two makers of CRDs would undo each other's work.
	}
	w, err := r.cluster.StartWicket(ctx, r.Wicket, testcluster.WicketOptions{
		Args: append(args, r.WicketArgs...), Env: []string{"POD_NAME=wicket", "POD_NAMESPACE=gatekeeper-system"},
	})
	if err != nil {
		return nil, err
	}
	r.processes = append(r.processes, w.Process)
	return &target{name: "Wicket", address: w.Address, ca: w.CABundle, pid: w.PID(), decides: true, metricsURL: w.MetricsURL}, nil
}

// startGatekeeper leaves metrics on and Events off, as they ship.
func (r *rig) startGatekeeper(ctx context.Context) (*target, error) {
	ports, err := testcluster.FreePorts(2)
	if err != nil {
		return nil, err
	}
	t, err := r.startProcess(ctx, "Gatekeeper", func(port int, certDir string) (*testcluster.Process, error) {
		return testcluster.StartProcess(r.Gatekeeper, []string{
			"--kubeconfig=" + r.cluster.Kubeconfig, "--operation=webhook", "--operation=generate", "--debug-use-fake-pod",
			"--default-create-vap-for-templates=false", "--default-create-vap-binding-for-constraints=false",
			"--disable-cert-rotation", "--cert-dir=" + certDir, "--host=127.0.0.1", fmt.Sprint("--port=", port),
			fmt.Sprint("--health-addr=127.0.0.1:", ports[0]), fmt.Sprint("--prometheus-port=", ports[1]),
		}, []string{"POD_NAME=gatekeeper", "POD_NAMESPACE=gatekeeper-system"})
	})
	if err != nil {
		return nil, err
	}
	t.decides, t.metricsURL = true, fmt.Sprintf("http://127.0.0.1:%d/metrics", ports[1])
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
	t := &target{name: name, address: fmt.Sprint("127.0.0.1:", ports[0]), ca: ca, pid: process.PID()}
	return t, process.WaitFor(ctx, func() error {
		c, err := t.dial(ctx)
		if err == nil {
			c.close()
		}
		return err
	})
}

// applyLibrary applies the constraints once their templates have become kinds.
func (r *rig) applyLibrary(ctx context.Context) error {
	for _, objects := range splitLibrary(r.Library) {
		if len(objects) == 0 {
			continue
		}
		list := string(encode(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))
		if err := testcluster.Poll(ctx, func() error {
			_, err := r.cluster.Apply(ctx, list, "--server-side")
			return err
		}); err != nil {
			return fmt.Errorf("apply the library: %w", err)
		}
	}
	return nil
}

// splitLibrary returns the templates, and then the constraints.
func splitLibrary(library []*engine.Object) (parts [2][]*engine.Object) {
	for _, object := range library {
		if object.Ref().Kind == "ConstraintTemplate" {
			parts[0] = append(parts[0], object)
		} else {
			parts[1] = append(parts[1], object)
		}
	}
	return parts
}

// requireLoopbackOnly keeps Gatekeeper, whose metrics port listens everywhere, off any network.
func requireLoopbackOnly() error {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the interface %s is up: run Gatekeeper in a network namespace with only loopback, as make bench does", each.Name)
		}
	}
	return err
}
