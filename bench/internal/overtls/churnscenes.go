package overtls

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/bench/internal/size"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const (
	churnNamespaces = 200
	// stride is a prime, which spreads successive changes over all the objects.
	stride = 7919

	nodesInConfig = `{apiVersion: config.gatekeeper.sh/v1alpha1, kind: Config, metadata: {name: config, namespace: gatekeeper-system},
  spec: {sync: {syncOnly: [{group: "", version: v1, kind: Node}]}}}`
)

//go:embed uniquehost.yaml
var uniqueHost string

func (c Config) churnScenes(cluster *testcluster.Cluster) ([]scene, error) {
	pod, err := numberedPod(c.Pod)
	if err != nil {
		return nil, err
	}
	nodes := cluster.Client.CoreV1().Nodes()
	patchNode := func(format string, subresource ...string) func(context.Context, int) error {
		return func(ctx context.Context, n int) error {
			_, err := nodes.Patch(ctx, nodeName(n*stride%c.Size.Nodes), types.MergePatchType, fmt.Appendf(nil, format, n), metav1.PatchOptions{}, subresource...)
			return err
		}
	}
	// The mark is a taint on the one Node that a Pod selects, which the warning then names.
	markNode := func(ctx context.Context, n int) (workload, string, error) {
		taint, probe := fmt.Sprint("mark-", n), pod.DeepCopy()
		probe.Spec.NodeSelector = map[string]string{corev1.LabelHostname: nodeName(c.Size.Nodes - 1)}
		patch := fmt.Appendf(nil, `{"spec": {"taints": [{"key": %q, "effect": "NoSchedule"}]}}`, taint)
		_, err := nodes.Patch(ctx, nodeName(c.Size.Nodes-1), types.MergePatchType, patch, metav1.PatchOptions{})
		return allowed(admissionReview(probe)), taint, err
	}
	relabel, move := patchNode(`{"metadata": {"labels": {"example.com/rollout": "%d"}}}`), moveHost(cluster, c.Size.Inventory)
	return []scene{{
		fill:     func(ctx context.Context) error { return store(ctx, cluster, "minions", c.Size.Nodes, newNode) },
		reviewed: allowed(admissionReview(pod)), mark: markNode,
		motions: []motion{
			{size.Text(c.Size.Nodes) + " Nodes, annotation patches", patchNode(`{"metadata": {"annotations": {"example.com/seen": "%d"}}}`)},
			{size.Text(c.Size.Nodes) + " Nodes, new labels and new Nodes", func(ctx context.Context, n int) error {
				if n%5 > 0 {
					return relabel(ctx, n)
				}
				_, err := nodes.Create(ctx, newNode(c.Size.Nodes+n), metav1.CreateOptions{})
				return err
			}},
		},
	}, {
		policies: nodesInConfig, reviewed: allowed(admissionReview(pod)), mark: markNode,
		motions: []motion{{size.Text(c.Size.Nodes) + " Nodes in a Config, status updates", patchNode(`{"status": {"volumesInUse": ["kubernetes.io/csi/disk^%d"]}}`, "status")}},
	}, {
		policies: uniqueHost, reviewed: ingressReview(numbered.Serial + ".example.com"),
		fill: func(ctx context.Context) error {
			return errors.Join(store(ctx, cluster, "namespaces", churnNamespaces, newNamespace), store(ctx, cluster, "ingress", c.Size.Inventory, newIngress))
		},
		motions: []motion{{size.Text(c.Size.Inventory) + " Ingresses and a unique-host template, new hosts", move}},
		mark: func(ctx context.Context, n int) (workload, string, error) {
			return ingressReview(movedHost(n)), "has the host " + movedHost(n), move(ctx, n)
		},
	}}, nil
}

func allowed(review []byte) workload {
	return workload{name: "valid object", path: admitPath, allowed: true, review: review, timeout: longTimeout}
}

func store[T peer.Object](ctx context.Context, cluster *testcluster.Cluster, folder string, n int, object func(int) T) error {
	s := peer.Store{Cluster: cluster}
	for i := range n {
		o := object(i)
		o.SetUID(uuid.NewUUID())
		o.SetCreationTimestamp(metav1.Now())
		s.Add(folder, o)
	}
	return s.Flush(ctx)
}

func nodeName(i int) string { return fmt.Sprintf("node-%05d", i) }

// newNode has what a kubelet reports, and is about 4 KB of JSON.
func newNode(i int) *corev1.Node {
	size := corev1.ResourceList{
		corev1.ResourceCPU: *resource.NewQuantity(8<<(i%3), resource.DecimalSI), corev1.ResourcePods: resource.MustParse("110"),
		corev1.ResourceMemory: *resource.NewQuantity(32<<(30+i%3), resource.BinarySI), corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
	}
	node := &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: nodeName(i), Annotations: map[string]string{"node.alpha.kubernetes.io/ttl": "0"}, Labels: map[string]string{
			corev1.LabelHostname: nodeName(i), corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelTopologyRegion: "north",
			corev1.LabelTopologyZone: fmt.Sprint("north-", i%3), corev1.LabelInstanceTypeStable: fmt.Sprint("size-", i%3), "example.com/pool": fmt.Sprint("pool-", i%20),
		}},
		Status: corev1.NodeStatus{Capacity: size, Allocatable: size, Addresses: []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: nodeName(i)}}},
	}
	if i%20 == 0 {
		node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: "batch", Effect: corev1.TaintEffectNoSchedule}}
	}
	for _, condition := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeReady} {
		status := corev1.ConditionFalse
		if condition == corev1.NodeReady {
			status = corev1.ConditionTrue
		}
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: condition, Status: status, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(), Reason: "KubeletIsWell", Message: "the kubelet has what it needs",
		})
	}
	for image := range 12 {
		name := fmt.Sprint("registry.example/shop/service-", image)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{name + "@sha256:" + strings.Repeat("5e", 32), name + ":1.0"}, SizeBytes: 1 << 27})
	}
	return node
}

func newNamespace(i int) *corev1.Namespace {
	return &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i)}}
}

func newIngress(i int) *networkingv1.Ingress {
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}}
	return &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("site-", i), Namespace: newNamespace(i % churnNamespaces).Name},
		Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
			Host: fmt.Sprint("site-", i, ".example.com"),
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{
				Paths: []networkingv1.HTTPIngressPath{{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: backend}},
			}},
		}}},
	}
}

func movedHost(n int) string { return fmt.Sprint("moved-", n, ".example.com") }

func moveHost(cluster *testcluster.Cluster, ingresses int) func(context.Context, int) error {
	return func(ctx context.Context, n int) error {
		ingress := newIngress(n * stride % ingresses)
		patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/rules/0/host", "value": %q}]`, movedHost(n))
		_, err := cluster.Client.NetworkingV1().Ingresses(ingress.Namespace).Patch(ctx, ingress.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
		return err
	}
}

func ingressReview(host string) workload {
	ingress := newIngress(0)
	ingress.Name, ingress.Namespace, ingress.Spec.Rules[0].Host = "site-"+numbered.Serial, metav1.NamespaceDefault, host
	return allowed(creationReview(ingress, "ingresses"))
}
