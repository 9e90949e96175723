# METADATA
# description: What topology spread constraints with DoNotSchedule leave of the Nodes.
package lib.room_spread

import data.lib.finding
import data.lib.placement
import data.lib.pod
import data.lib.room_terms as terms
import data.lib.scale

_binding[i] := constraint if {
	object.get(pod.spec, "nodeName", "") == ""
	some i, constraint in pod.spec.topologySpreadConstraints
	constraint.whenUnsatisfiable == "DoNotSchedule"
	is_string(constraint.topologyKey)
}

# The scheduler passes over a Node that lacks any of the keys.
_keyed := placement.meeting([{"matchExpressions": keys}]) if {
	keys := [{"key": each.topologyKey, "operator": "Exists"} |
		some each in _binding
		each.topologyKey != "kubernetes.io/hostname"
	]
	keys != []
} else := placement.everywhere

_domains(specs, key) := placement.domains(specs, key).count

findings contains finding.new(msg, {"id": ["spread key", constraint.topologyKey], "field": field, "fix": fix}) if {
	some i, constraint in _binding
	placement.keyless(placement.own, constraint.topologyKey)
	msg := sprintf(
		"topologySpreadConstraints need the label %s, which no Node that the Pod may use has",
		[constraint.topologyKey],
	)
	field := ["spec", "topologySpreadConstraints", i, "topologyKey"]
	fix := "use a topologyKey that the Nodes have, label them, or set whenUnsatisfiable to ScheduleAnyway"
}

# While a domain counts as empty, no other may hold more than maxSkew.
limits contains limit if {
	some i, constraint in _binding
	terms.selects(constraint, terms.own, terms.own)
	reached := _domains([placement.own, _keyed], constraint.topologyKey)
	reached > 0
	constraint.maxSkew >= 1
	empty := _empty(constraint, reached)
	limit := {
		"id": "spread",
		"pods": reached * floor(constraint.maxSkew),
		"revision": terms.by_revision(constraint),
		"why": sprintf(
			"topologySpreadConstraints allow %v Pod(s) (maxSkew) for each of the %d value(s) of %s that it may use, as %s",
			[constraint.maxSkew, reached, constraint.topologyKey, empty.why],
		),
		"field": ["spec", "topologySpreadConstraints", i],
		"fix": empty.fix,
	}
}

_empty(constraint, reached) := {
	"why": sprintf("minDomains is %v", [constraint.minDomains]),
	"fix": sprintf("lower minDomains to %d", [reached]),
} if {
	is_number(constraint.minDomains)
	constraint.minDomains > _counted(constraint)
} else := {
	"why": "Nodes that it may not use count as empty domains",
	"fix": "set nodeTaintsPolicy and nodeAffinityPolicy to Honor",
} if {
	_counted(constraint) > reached
}

_counted(constraint) := _domains([spec, _keyed], constraint.topologyKey) if {
	selecting := {key: pod.spec[key] |
		object.get(constraint, "nodeAffinityPolicy", "Honor") != "Ignore"
		some key in ["nodeSelector", "affinity"]
	}
	spec := placement.bearing(object.union(selecting, _tolerating(constraint)))
}

_tolerating(constraint) := object.filter(placement.own, ["tolerations"]) if constraint.nodeTaintsPolicy == "Honor"

else := placement.everywhere

findings contains finding.new(msg, {"id": ["spread selector", i], "field": field, "fix": fix}) if {
	scale.maximum > 1
	some i, constraint in _binding
	not constraint.matchLabelKeys[0]
	not _selects_any(object.get(constraint, "labelSelector", null))
	msg := "the labelSelector of this entry of topologySpreadConstraints does not select the Pod, so it spreads nothing"
	field := ["spec", "topologySpreadConstraints", i, "labelSelector"]
	fix := "select the labels of the Pod's template"
}

_selects_any(selector) if not k8s.selector.matches(selector, terms.own.labels) == false

_selects_any(selector) if {
	some other in scale.neighbours
	k8s.selector.matches(selector, other.labels)
}
