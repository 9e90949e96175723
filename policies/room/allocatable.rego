# METADATA
# description: The Pod's requests against what its Nodes have allocatable, less what stays on them.
package lib.room_allocatable

import data.lib.finding
import data.lib.placement
import data.lib.pod
import data.lib.resources
import data.lib.room_rivals as rivals
import data.lib.scale

_unsized := object.remove(placement.spec, ["containers", "initContainers", "overhead", "resources"])

_spec := object.union(_unsized, {"overhead": requests}) if {
	input.parameters.ignoredResources
	requests := object.remove(k8s.pod.requests(pod.spec), input.parameters.ignoredResources)
} else := placement.spec

_empty := k8s.nodes.room(_spec, placement.nodes, placement.ignored, [])

_cluster_residents := [other |
	some objects in data.inventory.namespace
	some other in k8s.workloads(objects, ["DaemonSet", "Pod"])
	_stays(other)
]

_stays(other) if other.kind == "DaemonSet"

_stays(other) if other.spec.nodeName != ""

_room := k8s.nodes.room(_spec, placement.nodes, placement.ignored, residents) if {
	_empty.pods > 0
	scale.apart
	residents := [other.spec | some other in _cluster_residents; not scale.same(other)]
	residents != []
} else := _empty

# METADATA
# scope: document
# description: Whether the workload would fill so much of its Nodes that a closer look is worth its cost.
tight if {
	placement.nodes
	spec := object.union(placement.own, {"overhead": k8s.pod.requests(_spec)})

	# Most have room to spare, and then the audit keeps one question for all whose Pods are of a size.
	_fills(spec, max([scale.maximum, 50]))
	_fills(spec, scale.maximum)
}

tight if {
	scale.kind == "DaemonSet"
	_empty.full > 0
}

_fills(spec, maximum) if {
	empty := k8s.nodes.room(spec, placement.nodes, placement.ignored, [])
	empty.pods < 4 * max([maximum + 1, empty.nodes])
}

default _beside := ""

_beside := " beside DaemonSets and bound Pods" if _room != _empty

_request := object.get(k8s.pod.requests(pod.spec), _room.resource, "1")

_field := ["wicket", "replicas"] if _room.resource == "pods"

else := resources.field(resources.largest("requests", _room.resource), "requests", _room.resource)

_unoffered if {
	_empty.most == "0"
	resources.exclusive(_empty.resource)
}

# A pool that scales from zero is how devices are commonly offered, and a provisioner makes Nodes to measure.
_may_come if {
	not placement.pinned(pod.spec)
	placement.scaling in _scalings_that_help
}

default _scalings_that_help := {"AnyNodes"}

_scalings_that_help := {"AnyNodes", "MoreNodes"} if _unoffered

findings contains _too_large if _room.pods == 0

_too_large := finding.skipped("no Node is large enough, but one may come on demand") if {
	_may_come
} else := finding.new(_size.msg, {"id": ["size", _room.resource], "field": _field, "fix": _size.fix})

_size := {
	"msg": sprintf("the Pod requests %v of %s, which no Node that it may use offers", [_request, _room.resource]),
	"fix": "request a resource that is in the Nodes' status.allocatable, or add Nodes that offer this one",
} if {
	_unoffered
} else := {
	"msg": sprintf(
		"the Pod requests %v of %s, but no Node that it may use has more than %s allocatable%s",
		[_request, _room.resource, _room.most, _beside],
	),
	"fix": sprintf("request at most %s of %s for the whole Pod, or add larger Nodes", [_room.most, _room.resource]),
} if {
	_room.most
} else := {
	"msg": sprintf(
		"no Node that the Pod may use has all of its requests allocatable%s: those with enough of the rest lack %v of %s",
		[_beside, _request, _room.resource],
	),
	"fix": sprintf("request less %s, or add larger Nodes", [_room.resource]),
}

findings contains finding.new(msg, {"id": ["some Nodes", _room.resource], "field": _field, "fix": fix}) if {
	scale.kind == "DaemonSet"
	_room.pods > 0
	_room.full > 0

	# Asking for a device is a way to choose the Nodes that have it.
	not resources.extended(_room.resource)
	msg := sprintf(
		"the DaemonSet's Pod requests %v of %s, which is more than %d of its %d Nodes have allocatable%s",
		[_request, _room.resource, _room.full, _room.nodes, _beside],
	)
	fix := sprintf("request less %s, or keep the DaemonSet off those Nodes with a nodeSelector", [_room.resource])
}

limits contains {"id": "allocatable", "pods": _room.pods, "why": why, "field": _field, "fix": fix} if {
	_room.pods > 0
	_room.pods <= scale.maximum
	why := sprintf(
		"the allocatable %s of the %d Node(s) that it may use holds %d Pod(s) that request %v%s",
		[_room.resource, _room.nodes, _room.pods, _request, _beside],
	)
	fix := "add Nodes"
}

# Wherever a Pod at least as large lands, it displaces some of these. One of another priority may give way.
_displaced[other] := other.replicas * times if {
	_room.pods > 0
	some other in scale.neighbours
	not _stays(other)
	object.get(other.spec, "priorityClassName", "") == object.get(pod.spec, "priorityClassName", "")
	times := floor(_thousandths(k8s.pod.requests(other.spec)[_room.resource]) / _thousandths(_request))
	times > 0
	_confined(other)
}

_confined(other) if {
	shared := placement.shared([other.spec, placement.spec])
	shared > 0
	shared == placement.shared([other.spec])
}

_thousandths(amount) := k8s.quantity.number(k8s.quantity.mul(amount, 1000))

limits contains {"id": "allocatable", "pods": pods, "why": why, "field": _field, "fix": "add Nodes"} if {
	_displaced != {}
	alone := object.union(_unsized, {"overhead": {_room.resource: _request}})
	slots := k8s.nodes.room(alone, placement.nodes, placement.ignored, [])
	slots.resource == _room.resource
	pods := max([0, slots.pods - sum([n | some n in _displaced])])
	pods < _room.pods
	why := sprintf(
		"the allocatable %s of the %d Node(s) that it may use holds %d Pod(s) that request %v%s",
		[_room.resource, _room.nodes, pods, _request, rivals.listed(" beside", object.keys(_displaced))],
	)
}
