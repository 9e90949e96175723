package functions

import (
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/wicket-policy/wicket/engine/internal/quantity"
	"github.com/wicket-policy/wicket/engine/internal/rego"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// resourceList leaves out what is not a quantity.
func resourceList(v value.Value) corev1.ResourceList {
	if len(v.Members()) == 0 {
		return nil
	}
	list := make(corev1.ResourceList, v.Len())
	addResources(list, v)
	return list
}

func addResources(sums corev1.ResourceList, v value.Value) {
	for _, m := range v.Members() {
		q, ok := quantity.Read(m.Value)
		if !ok {
			continue
		}
		name := corev1.ResourceName(m.Key.Str())
		if sum, ok := sums[name]; ok {
			sum.Add(q)
			q = sum
		}
		sums[name] = q
	}
}

func resourceListValue(list corev1.ResourceList) value.Value {
	members := make([]value.Member, 0, len(list))
	for name, q := range list {
		members = append(members, value.Pair(string(name), quantity.Value(q)))
	}
	return value.NewObject(members...)
}

func requirements(v value.Value) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: resourceList(v.Field("requests")),
		Limits:   resourceList(v.Field("limits")),
	}
}

func sizedContainer(v value.Value) corev1.Container {
	c := corev1.Container{Resources: requirements(v.Field("resources"))}
	if policy := v.Field("restartPolicy").Str(); policy != "" {
		c.RestartPolicy = new(corev1.ContainerRestartPolicy(policy))
	}
	return c
}

// sizedPod is podOf for an evaluation, which pays for what the library will copy.
func sizedPod(c *rego.Call, spec value.Value) *corev1.Pod {
	pod := podOf(spec)
	c.Charge(sidecarCopies(pod.Spec.InitContainers) * bytesPerResource)
	return pod
}

// podOf returns a Pod with the fields that decide its requests and limits.
func podOf(spec value.Value) *corev1.Pod {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		Containers:     listOf(spec.Field("containers"), sizedContainer),
		InitContainers: listOf(spec.Field("initContainers"), sizedContainer),
		Overhead:       resourceList(spec.Field("overhead")),
	}}
	if own := spec.Field("resources"); own.Defined() {
		pod.Spec.Resources = new(requirements(own))
	}
	return pod
}

// bytesPerResource is about what an entry of a ResourceList takes.
const bytesPerResource = 128

// sidecarCopies bounds the entries that the library copies, in a call that cannot
// be stopped: for each init container, those of all the sidecars before it.
func sidecarCopies(initContainers []corev1.Container) int {
	copies, names := 0, map[corev1.ResourceName]bool{}
	for i := range initContainers {
		copies += len(names)
		if c := &initContainers[i]; c.RestartPolicy != nil {
			for _, list := range [...]corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
				for name := range list {
					names[name] = true
				}
			}
		}
	}
	return copies
}

func resourcesAdd(lists value.Value) value.Value {
	sums := corev1.ResourceList{}
	for _, list := range lists.Elems() {
		addResources(sums, list)
	}
	for _, m := range lists.Members() {
		addResources(sums, m.Value)
	}
	return resourceListValue(sums)
}

func podRequests(c *rego.Call, spec value.Value) value.Value {
	if total, ok := plainTotal(spec, "requests"); ok {
		return total.value()
	}
	return resourceListValue(resourcehelper.PodRequests(sizedPod(c, spec), resourcehelper.PodResourcesOptions{}))
}

func podLimits(c *rego.Call, spec value.Value) value.Value {
	if total, ok := plainTotal(spec, "limits"); ok {
		return total.value()
	}
	return resourceListValue(resourcehelper.PodLimits(sizedPod(c, spec), resourcehelper.PodResourcesOptions{}))
}
