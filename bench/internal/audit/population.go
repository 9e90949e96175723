package audit

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
)

const (
	// podsPerNode is that of the largest cluster that Kubernetes supports: 150,000 Pods on 5,000 Nodes.
	podsPerNode      = 30
	appsPerNamespace = 15
	maxReplicas      = 19
	appLabel         = "app.kubernetes.io/name"
	poolLabel        = "example.com/pool"
	// absentPool has no Node, and one Deployment that waits for it.
	absentPool = "gpu"
)

// population fills a cluster as its users would: with Nodes, and with Deployments that differ in size, images,
// resources, environment, placement and mistakes. Each has a ReplicaSet, running Pods, a Service and a ConfigMap.
type population struct {
	*filler
	random      *rand.Rand
	nodes, apps int
}

func newPopulation(f *filler) *population {
	return &population{filler: f, random: rand.New(rand.NewPCG(1, 2))}
}

func (p *population) growTo(ctx context.Context, pods int) error {
	for ; p.nodes <= pods/podsPerNode; p.nodes++ {
		p.Add("minions", newNode(p.nodes, fmt.Sprint("pool-", p.nodes%4)))
	}
	for ; p.pods < pods; p.apps++ {
		namespace := fmt.Sprint("team-", p.apps/appsPerNamespace)
		if p.apps%appsPerNamespace == 0 {
			p.addNamespace(namespace)
		}
		p.addApp(namespace, min(1+p.random.IntN(maxReplicas), pods-p.pods))
		if p.Full() {
			if err := p.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return p.finish(ctx)
}

func newMeta(namespace, name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels, UID: uuid.NewUUID(), CreationTimestamp: metav1.Now()}
}

func nodeName(i int) string { return fmt.Sprintf("node-%05d", i) }

func newNode(i int, pool string) *corev1.Node {
	size := corev1.ResourceList{
		"cpu": *resource.NewQuantity(16<<(i%3), resource.DecimalSI), "memory": *resource.NewQuantity(64<<30<<(i%3), resource.BinarySI),
		"pods": resource.MustParse("110"), "ephemeral-storage": resource.MustParse("100Gi"),
	}
	return &corev1.Node{
		ObjectMeta: newMeta("", nodeName(i), map[string]string{
			corev1.LabelHostname: nodeName(i), corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			corev1.LabelTopologyZone: fmt.Sprint("zone-", i%3), poolLabel: pool,
		}),
		Status: corev1.NodeStatus{Capacity: size, Allocatable: size},
	}
}

func (p *population) addNamespace(name string) {
	p.Add("namespaces", &corev1.Namespace{ObjectMeta: newMeta("", name, map[string]string{corev1.LabelMetadataName: name})})
	p.Add("serviceaccounts", &corev1.ServiceAccount{ObjectMeta: newMeta(name, p.model.Spec.ServiceAccountName, nil)})
	p.Add("resourcequotas", &corev1.ResourceQuota{
		ObjectMeta: newMeta(name, "compute", nil),
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"requests.cpu": resource.MustParse("500"), "pods": resource.MustParse("1000")}},
	})
}

func (p *population) addApp(namespace string, replicas int) {
	name := fmt.Sprint("app-", p.apps)
	labels := map[string]string{appLabel: name}
	template, selector := p.template(name), &metav1.LabelSelector{MatchLabels: labels}
	deployment := &appsv1.Deployment{
		ObjectMeta: newMeta(namespace, name, labels),
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(replicas)), Selector: selector, Template: template},
	}
	set := &appsv1.ReplicaSet{
		ObjectMeta: newMeta(namespace, fmt.Sprintf("%s-%08x", name, p.random.Uint32()), labels),
		Spec:       appsv1.ReplicaSetSpec{Replicas: deployment.Spec.Replicas, Selector: selector, Template: template},
	}
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	p.Add("deployments", deployment)
	p.Add("replicasets", set)
	p.Add("configmaps", &corev1.ConfigMap{ObjectMeta: newMeta(namespace, name, nil), Data: map[string]string{"app.yaml": "name: " + name}})
	p.Add("services/specs", &corev1.Service{ObjectMeta: newMeta(namespace, name, labels), Spec: corev1.ServiceSpec{
		ClusterIP: corev1.ClusterIPNone, Selector: labels, Ports: []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
	}})
	for i := range replicas {
		p.addPod(p.running(set, i))
	}
}

func (p *population) template(name string) corev1.PodTemplateSpec {
	spec, oneIn := p.model.Spec.DeepCopy(), func(n int) bool { return p.random.IntN(n) == 0 }
	labels := maps.Clone(p.model.Labels)
	labels[appLabel], spec.Volumes[0].ConfigMap.Name = name, name
	app := &spec.Containers[0]
	app.Image = fmt.Sprintf("registry.example/%s:1.%d.%d", name, p.random.IntN(40), p.random.IntN(10))
	for i := range p.random.IntN(8) {
		app.Env = append(app.Env, corev1.EnvVar{Name: fmt.Sprint("OPTION_", i), Value: fmt.Sprintf("%x", p.random.Uint64())})
	}
	cpu, memory := resource.NewMilliQuantity(50*(1+p.random.Int64N(20)), resource.DecimalSI), resource.NewQuantity(64<<20*(1+p.random.Int64N(16)), resource.BinarySI)
	app.Resources.Requests = corev1.ResourceList{"cpu": *cpu, "memory": *memory}
	if app.Resources.Limits = app.Resources.Requests; oneIn(10) {
		app.Resources.Limits = nil
	}
	if oneIn(2) {
		spec.Containers = spec.Containers[:1]
	}
	if !oneIn(3) {
		spec.InitContainers = nil
	}
	if p.apps == 0 {
		spec.NodeSelector = map[string]string{poolLabel: absentPool}
	} else if oneIn(3) {
		spec.NodeSelector = map[string]string{poolLabel: fmt.Sprint("pool-", p.random.IntN(4))}
	}
	own := &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: name}}
	if oneIn(10) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: own},
		}
	}
	if oneIn(20) {
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: own}},
		}}
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: p.model.Annotations}, Spec: *spec}
}

// running returns a Pod of a ReplicaSet, with a Node, addresses, a token volume and a status of its own.
func (p *population) running(set *appsv1.ReplicaSet, i int) *corev1.Pod {
	template, now := set.Spec.Template.DeepCopy(), metav1.Now()
	pod := &corev1.Pod{ObjectMeta: newMeta(set.Namespace, fmt.Sprintf("%s-%03x%02x", set.Name, p.random.IntN(1<<12), i), template.Labels), Spec: template.Spec}
	pod.Annotations, pod.ManagedFields = template.Annotations, p.model.ManagedFields
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	pod.Spec.NodeName = nodeName(p.random.IntN(p.nodes))
	token := fmt.Sprintf("kube-api-access-%05x", p.random.IntN(1<<20))
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: token, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}}},
	}}})
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &now, PodIP: fmt.Sprintf("10.%d.%d.%d", p.pods>>16, p.pods>>8&255, p.pods&255)}
	for _, condition := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: token, ReadOnly: true, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"})
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: true, ContainerID: fmt.Sprintf("containerd://%064x", p.random.Uint64()),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	return pod
}
