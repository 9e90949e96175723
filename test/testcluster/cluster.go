// Package testcluster runs a real Kubernetes control plane on loopback, for
// tests, benchmarks and the demo.
//
// It takes its binaries from KUBEBUILDER_ASSETS or PATH, as envtest does, but
// starts them itself: envtest's processes outlive a test that is killed, and it
// runs neither the controller manager nor the scheduler.
package testcluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Options selects what runs beside etcd and kube-apiserver.
type Options struct {
	// ControllerManager runs the workload, namespace, quota and garbage
	// collection controllers. Nothing taints or evicts from a made-up Node.
	ControllerManager bool
	// Controllers, if any, are the only ones that it runs.
	Controllers []string
	// OneControllerAccount has all controllers act as system:kube-controller-manager, and not each as a ServiceAccount.
	OneControllerAccount bool
	// Scheduler runs kube-scheduler.
	Scheduler bool
	// ServiceAccounts runs the admission plugin that gives a Pod its token, and refuses one whose account is missing.
	ServiceAccounts bool
	// AuditPolicy, such as AuditWrites, makes the API server keep a log. Cluster.AuditLog returns it.
	AuditPolicy string
	// APIServerArgs follow, and so override, the default arguments.
	APIServerArgs []string
}

// Cluster is a running control plane. Its clients are administrators.
type Cluster struct {
	Config     *rest.Config
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface
	Kubeconfig string // the path of an administrator's kubeconfig
	Dir        string // removed by Stop
	EtcdURL    string

	apiServerArgs []string
	etcd          *Process

	mu        sync.Mutex
	apiServer *Process
	cleanups  []func()
}

// New starts a cluster that stops when the test ends. Only -short leaves such a test out: a missing program fails it.
func New(t testing.TB, opts Options) *Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a control plane")
	}
	c, err := Start(t.Context(), opts)
	if err != nil {
		t.Fatalf("start the control plane: %v", err)
	}
	t.Cleanup(c.Stop)
	return c
}

// Start returns once the API server is ready. The context bounds the start
// only; call Stop to end the cluster.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	return retryIfPortTaken(func() (*Cluster, error) {
		dir, err := os.MkdirTemp("", "wicket-cluster-")
		if err != nil {
			return nil, err
		}
		c := &Cluster{Dir: dir}
		if err := c.start(ctx, opts); err != nil {
			c.Stop()
			return nil, err
		}
		return c, nil
	})
}

func (c *Cluster) start(ctx context.Context, opts Options) error {
	ports, err := FreePorts(3)
	if err != nil {
		return err
	}
	etcdURL, peerURL := "http://"+loopback(ports[0]), "http://"+loopback(ports[1])
	c.EtcdURL = etcdURL
	if err := c.writeCredentials("https://" + loopback(ports[2])); err != nil {
		return err
	}
	if err := c.startEtcd(ctx, etcdURL, peerURL); err != nil {
		return err
	}
	c.apiServerArgs = append(c.defaultAPIServerArgs(etcdURL, ports[2]), opts.APIServerArgs...)
	if opts.AuditPolicy != "" {
		if err := c.logAudit(opts.AuditPolicy); err != nil {
			return err
		}
	}
	if !opts.ServiceAccounts {
		c.apiServerArgs = append(c.apiServerArgs, "--disable-admission-plugins=ServiceAccount")
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if opts.ControllerManager {
		if err := c.startControllerManager(opts); err != nil {
			return err
		}
	}
	if opts.Scheduler {
		_, err = c.run("kube-scheduler", "--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false")
	}
	return err
}

func (c *Cluster) startEtcd(ctx context.Context, clientURL, peerURL string) error {
	etcd, err := c.run("etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+clientURL, "--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync", "--log-level=warn")
	if err != nil {
		return err
	}
	c.etcd = etcd
	return etcd.WaitFor(ctx, func() error {
		_, err := Get(ctx, clientURL+"/health")
		return err
	})
}

func (c *Cluster) defaultAPIServerArgs(etcdURL string, port int) []string {
	return []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--endpoint-reconciler-type=none",
		// A call to a Service, such as a webhook's, must not leave the machine.
		fmt.Sprintf("--service-cluster-ip-range=127.%d.%d.0/24", 64+rand.IntN(128), rand.IntN(256)),
		"--tls-cert-file=" + c.path(certFile), "--tls-private-key-file=" + c.path(keyFile),
		"--token-auth-file=" + c.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path(keyFile), "--service-account-signing-key-file=" + c.path(keyFile),
		"--allow-privileged=true",
		// No kubelet would lift a new Node's taint.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--enable-priority-and-fairness=false", "--profiling=false",
	}
}

func (c *Cluster) startControllerManager(opts Options) error {
	controllers := []string{
		"deployment", "replicaset", "replicationcontroller", "statefulset", "daemonset", "job", "cronjob",
		"garbagecollector", "namespace", "resourcequota", "serviceaccount", "clusterrole-aggregation",
	}
	if opts.Controllers != nil {
		controllers = opts.Controllers
	}
	kubeconfig, err := c.writeKubeconfig("controller-manager", controllerToken(c.Config.BearerToken))
	if err != nil {
		return err
	}
	_, err = c.run("kube-controller-manager",
		"--kubeconfig="+kubeconfig, "--secure-port=0", "--leader-elect=false",
		fmt.Sprint("--use-service-account-credentials=", !opts.OneControllerAccount), "--controllers="+strings.Join(controllers, ","))
	return err
}

// EtcdPID is the id of etcd's process.
func (c *Cluster) EtcdPID() int { return c.etcd.PID() }

// APIServerPID is the id of the API server's latest process.
func (c *Cluster) APIServerPID() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.apiServer.PID()
}

// StopAPIServer kills the API server. Its address, credentials and data stay.
func (c *Cluster) StopAPIServer() {
	c.mu.Lock()
	p := c.apiServer
	c.mu.Unlock()
	p.Kill()
}

// StartAPIServer starts the API server again after StopAPIServer, and waits
// until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	p, err := c.run("kube-apiserver", c.apiServerArgs...)
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.apiServer = p
	c.mu.Unlock()
	return p.WaitFor(ctx, func() error {
		// The system namespaces are created after the server reports ready.
		for _, path := range []string{"/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/kube-node-lease"} {
			if err := c.Client.Discovery().RESTClient().Get().AbsPath(path).Timeout(requestTimeout).Do(ctx).Error(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Stop kills every process of the cluster and removes its files.
func (c *Cluster) Stop() {
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	_ = os.RemoveAll(c.Dir)
}

func (c *Cluster) onStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *Cluster) run(tool string, args ...string) (*Process, error) {
	path, err := Tool(tool)
	if err != nil {
		return nil, err
	}
	p, err := StartProcess(path, args, nil)
	if err != nil {
		return nil, err
	}
	c.onStop(p.Kill)
	return p, nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }
