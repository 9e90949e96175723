package functions

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wicket-policy/wicket/engine/internal/inventory"
	"github.com/wicket-policy/wicket/engine/internal/rego"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/engine/internal/workload"
)

// workloadsIn lists the lasting workloads of some kinds among one namespace's objects.
func workloadsIn(c *rego.Call, args []value.Value) value.Value {
	var all []value.Value
	for _, kind := range args[1].Elems() {
		objects := args[0].At("apps/v1", kind.Str())
		if kind.Str() == "Pod" {
			objects = args[0].At("v1", "Pod")
		}
		if len(objects.Members()) == 0 {
			continue
		}
		list := rego.DeriveEach(c, "k8s.workloads", objects, describeWorkload, func(each []value.Value) []value.Value {
			return slices.DeleteFunc(slices.Clone(each), func(v value.Value) bool { return !v.Defined() })
		})
		c.Tick(len(list))
		all = append(all, list...)
	}
	return value.NewArray(all...)
}

// describeWorkload returns undefined for an object that keeps no Pod running.
func describeWorkload(m value.Member) value.Value {
	pod, replicas := lastingPod(m.Value, inventory.Snapshot{})
	if replicas == 0 {
		return value.Value{}
	}
	labels := pod.At("metadata", "labels")
	if labels.Kind() != value.Object {
		labels = value.NewObject()
	}
	return value.NewObject(
		value.Pair("hostPorts", podHostPorts(pod.Field("spec"))),
		value.Pair("kind", value.NewString(m.Value.Field("kind").Str())),
		value.Pair("labels", labels),
		value.Pair("name", m.Key),
		value.Pair("namespace", value.NewString(namespaceOf(m.Value))),
		value.Pair("replicas", value.NewInt(replicas)),
		value.Pair("spec", pod.Field("spec")),
	)
}

func namespaceOf(object value.Value) string {
	return cmp.Or(object.At("metadata", "namespace").Str(), corev1.NamespaceDefault)
}

// lasts reports whether an object is of those that keep Pods running. What a controller
// made of a workload is not, so that no Pod is counted twice.
func lasts(object value.Value) bool {
	switch object.Field("apiVersion").Str() + "/" + object.Field("kind").Str() {
	case "apps/v1/Deployment", "apps/v1/StatefulSet", "apps/v1/DaemonSet":
		return true
	case "v1/Pod":
		phase := corev1.PodPhase(object.At("status", "phase").Str())
		return object.At("metadata", "ownerReferences").Len() == 0 && phase != corev1.PodSucceeded && phase != corev1.PodFailed
	default:
		return false
	}
}

// lastingPod returns the Pod that an object keeps running, and how many of it. A DaemonSet has one.
func lastingPod(object value.Value, context inventory.Snapshot) (pod value.Value, replicas int64) {
	if !lasts(object) {
		return pod, 0
	}
	// An object past the limits implies nothing, and its own review says so.
	expanded, _ := workload.Expand(object, namespaceOf(object), context)
	implied := expanded.Self
	if len(expanded.Implied) > 0 {
		implied = expanded.Implied[0]
	}
	if implied == nil || implied.Object.Field("spec").Kind() != value.Object {
		return pod, 0
	}
	if object.Field("kind").Str() == "DaemonSet" {
		return implied.Object, 1
	}
	replicas, _ = implied.Facts.Field("replicas").Int()
	return implied.Object, replicas
}

// podHostPorts lists the ports that the scheduler reserves: those of containers and sidecars.
func podHostPorts(spec value.Value) value.Value {
	var ports []value.Value
	for _, list := range [...]string{"containers", "initContainers"} {
		for i, container := range spec.Field(list).Elems() {
			if list == "initContainers" && container.Field("restartPolicy").Str() != string(corev1.ContainerRestartPolicyAlways) {
				continue
			}
			for j, port := range container.Field("ports").Elems() {
				number, _ := port.Field("hostPort").Int()
				if number <= 0 {
					continue
				}
				ports = append(ports, value.NewObject(
					value.Pair("field", value.NewArray(value.NewString(list), integer(i), value.NewString("ports"), integer(j))),
					value.Pair("ip", value.NewString(cmp.Or(port.Field("hostIP").Str(), "0.0.0.0"))),
					value.Pair("port", value.NewInt(number)),
					value.Pair("protocol", value.NewString(cmp.Or(port.Field("protocol").Str(), string(corev1.ProtocolTCP)))),
				))
			}
		}
	}
	return value.NewArray(ports...)
}
