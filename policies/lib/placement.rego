# METADATA
# description: The Nodes that a Pod which has yet to be placed may use, and whether more come on demand.
package lib.placement

import data.lib.context
import data.lib.pod
import data.lib.review
import data.lib.scale
import data.lib.taints

nodes := data.inventory.cluster.v1.Node

ignored := array.concat(taints.passing, object.get(input.parameters, "ignoredTaints", []))

# METADATA
# description: Whether Kubernetes' own scheduler is to place the Pod as it stands.
pending if {
	pod.spec
	not scale.derived
	review.subresource == ""
	not _placed
	not _left_open
	scale.replicas > 0
}

_placed if pod.object.status.phase != "Pending"

_placed if review.mirror

_placed if {
	pod.admitted
	pod.spec.nodeName != ""
	not input.review.operation == "CREATE"
}

_left_open if not object.get(pod.spec, "schedulerName", "") in {"", "default-scheduler"}

_left_open if pod.spec.schedulingGates[0]

_left_open if {
	review.facts.unknown
	some name in ["nodeName", "nodeSelector", "affinity", "tolerations", "runtimeClassName", "topologySpreadConstraints"]
	not pod.known(["spec", name])
}

everywhere := {"tolerations": [{"operator": "Exists"}]}

# METADATA
# description: The Pod's spec, with any toleration that admission may yet add.
spec := object.union(pod.spec, everywhere) if {
	taints.awaits_unknown_class
} else := object.union(pod.spec, {"tolerations": array.concat(written, added)}) if {
	_has_devices
	not pod.admitted
	added := [toleration | some toleration in taints.for_extended_resources]
	added != []
	written := [toleration | some toleration in pod.spec.tolerations]
} else := pod.spec

_has_devices if {
	some list in ["containers", "initContainers"]
	some container in pod.spec[list]
	some name, _ in container.resources.requests
	contains(name, "/")
}

# METADATA
# description: How many Nodes all of the specs may use.
shared(specs) := k8s.nodes.usable(specs, nodes, ignored)

own := bearing(spec)

usable := shared([own])

# METADATA
# description: |
#   The part of a spec that decides which Nodes it may use. The audit keeps the arguments of a function that
#   reads all Nodes and nothing of the review, and after a change asks it again in place of a new review.
bearing(given) := object.union(
	{name: given[name] | some name in ["nodeName", "nodeSelector", "tolerations"]},
	{"affinity": {"nodeAffinity": object.get(given, ["affinity", "nodeAffinity"], {})}},
)

# METADATA
# description: Whether there is a Node that a spec may use.
reachable(given) if shared([given]) > 0

# METADATA
# description: The values of a label among the Nodes that all of the specs may use.
domains(specs, key) := _domains([bearing(given) | some given in specs], key)

_domains(specs, key) := k8s.nodes.domains(specs, nodes, ignored, key)

# METADATA
# description: Whether no Node that a spec may use has a label. Unlike a count, that seldom changes with a Node.
keyless(given, key) if _domains([given], key).count == 0

# METADATA
# scope: document
# description: Whether the Pod names the one Node that it runs on.
pinned(given) if given.nodeName != ""

pinned(given) if given.nodeSelector["kubernetes.io/hostname"]

# METADATA
# description: A spec that takes any Node which meets one of the nodeSelectorTerms.
meeting(terms) := object.union(everywhere, {"affinity": {"nodeAffinity": affinity}}) if {
	affinity := {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
}

# METADATA
# description: The Pod's required terms of podAffinity or podAntiAffinity.
required(given, kind) := given.affinity[kind].requiredDuringSchedulingIgnoredDuringExecution

# METADATA
# scope: document
# description: What comes on demand, as one of Fixed, MoreNodes and AnyNodes.
default scaling := "Fixed"

scaling := input.parameters.nodeScaling if {
	is_string(input.parameters.nodeScaling)
} else := "AnyNodes" if {
	_provisioned
} else := "MoreNodes" if {
	_autoscaled
}

_provisioned if _labelled(["karpenter.sh/nodepool", "karpenter.sh/provisioner-name"])

_provisioned if {
	some version in ["karpenter.sh/v1", "karpenter.sh/v1beta1"]
	data.inventory.cluster[version]
}

_provisioned if "karpenter" in _controllers

_provisioned if {
	some [key, value] in [["eks.amazonaws.com/compute-type", "fargate"], ["type", "virtual-kubelet"]]
	shared([object.union(everywhere, {"nodeSelector": {key: value}})]) > 0
}

_autoscaled if data.inventory.namespace["kube-system"].v1.ConfigMap["cluster-autoscaler-status"]

_autoscaled if "cluster-autoscaler" in _controllers

# A cloud's pool may be autoscaled, and only the cluster's ConfigMaps would show it.
_autoscaled if {
	not context.complete("v1", "ConfigMap")
	_labelled([
		"cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "kubernetes.azure.com/agentpool",
		"doks.digitalocean.com/node-pool", "alpha.eksctl.io/nodegroup-name",
	])
}

_controllers contains program if {
	some objects in data.inventory.namespace
	some name, _ in objects["apps/v1"].Deployment
	some program in ["karpenter", "cluster-autoscaler"]
	endswith(name, program)
}

_labelled(keys) if {
	terms := [{"matchExpressions": [{"key": key, "operator": "Exists"}]} | some key in keys]
	shared([meeting(terms)]) > 0
}
