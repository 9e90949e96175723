# METADATA
# description: What required pod affinity and anti-affinity leave of the Nodes.
package lib.room_affinity

import data.lib.finding
import data.lib.placement
import data.lib.pod
import data.lib.review
import data.lib.room_rivals as rivals
import data.lib.room_terms as terms
import data.lib.scale

_host := "kubernetes.io/hostname"

# The kubelet, which alone sees a Pod with nodeName, minds neither.
_terms(kind) := [{"term": term, "key": term.topologyKey, "field": field} |
	pod.spec.affinity[kind]
	object.get(pod.spec, "nodeName", "") == ""
	some i, term in placement.required(pod.spec, kind)
	is_string(term.topologyKey)
	field := ["spec", "affinity", kind, "requiredDuringSchedulingIgnoredDuringExecution", i]
]

_apart := _terms("podAntiAffinity")

_together := _terms("podAffinity")

_on_itself(entry) if terms.selects(entry.term, terms.own, terms.own)

_targets(entry) := {other | some other in scale.neighbours; terms.selects(entry.term, terms.own, other)}

_domains(specs, key) := placement.domains(specs, key) if {
	placement.nodes
} else := {"count": 1, "unlabelled": 0} if {
	placement.pinned(pod.spec)
	key == _host
}

_prefer := "make the term preferredDuringSchedulingIgnoredDuringExecution"

# No need exceeds the maximum by more than one, and a neighbour takes no more domains than it has Pods.
_ample(entry) if {
	others := _targets(entry)
	every other in others { other.kind != "DaemonSet" }
	need := max([scale.replicas, scale.maximum]) + sum([max([1, other.replicas]) | some other in others])
	_more_domains(placement.own, entry.key, need)
}

_more_domains(spec, key, than) if placement.domains([spec], key).count > than

# A Node without the key is in no domain, and takes any number of Pods.
limits contains limit if {
	some entry in _apart
	_on_itself(entry)
	not _ample(entry)
	domains := _domains([placement.spec], entry.key)
	domains.unlabelled == 0
	others := {other | some other in _targets(entry); _taken(entry, other) > 0}
	limit := {
		"id": "anti-affinity",
		"pods": max([0, domains.count - _taken_by_all(entry, others)]),
		"revision": terms.by_revision(entry.term),
		"why": sprintf(
			"required podAntiAffinity allows one Pod for each %s, of which the Nodes that it may use have %d%s",
			[entry.key, domains.count, rivals.listed(", and keeps it from", others)],
		),
		"field": entry.field,
		"fix": _prefer,
	}
}

limits contains {"id": "anti-affinity", "pods": 0, "why": why, "field": entry.field, "fix": _prefer} if {
	some entry in _apart
	not _on_itself(entry)
	domains := _domains([placement.spec], entry.key)
	domains.unlabelled == 0
	others := {other | some other in _targets(entry); _taken(entry, other) > 0}
	_taken_by_all(entry, others) >= domains.count
	why := sprintf(
		"required podAntiAffinity keeps it from every %s that it may use%s",
		[entry.key, rivals.listed(", as they have", others)],
	)
}

# The fewest of the Pod's domains that hold a Pod of another workload.
_taken(entry, other) := both if {
	other.kind == "DaemonSet"
	both := _domains([placement.spec, other.spec], entry.key).count
} else := min([both, max([0, _spans(entry.key, other) - (theirs.count - both)])]) if {
	placement.nodes
	theirs := _domains([other.spec], entry.key)
	theirs.unlabelled == 0
	both := _domains([placement.spec, other.spec], entry.key).count
}

_spans(key, other) := other.replicas if _repels(other, other, key)

else := 1

_repels(holder, target, key) if {
	some term in placement.required(holder.spec, "podAntiAffinity")
	term.topologyKey == key
	terms.selects(term, holder, target)
}

# Workloads that carry the same term keep from each other too. Any others may share their domains.
_taken_by_all(entry, others) := max({alike} | {_taken(entry, other) | some other in others}) if {
	alike := sum([_taken(entry, other) |
		some other in others
		entry.term in placement.required(other.spec, "podAntiAffinity")
	])
}

findings contains rivals.surge("required podAntiAffinity") if {
	scale.surges_on_node
	some entry in _apart
	entry.key == _host
	_on_itself(entry)
	not terms.by_revision(entry.term)
}

findings contains finding.new(msg, {"id": ["daemon anti-affinity", entry.key], "field": entry.field, "fix": fix}) if {
	scale.kind == "DaemonSet"
	some entry in _apart
	_on_itself(entry)
	domains := _domains([placement.spec], entry.key)
	domains.count + domains.unlabelled < placement.usable
	msg := sprintf("required podAntiAffinity allows one Pod for each %s, so the others stay Pending", [entry.key])
	fix := "remove the term, or use a Deployment"
}

findings contains _keyless(entry, "required podAntiAffinity keeps no Pods apart") if {
	scale.maximum > 1
	some entry in _apart
	placement.keyless(placement.everywhere, entry.key)
}

findings contains _keyless(entry, "required podAffinity can never be met") if {
	some entry in _together
	placement.keyless(placement.own, entry.key)
}

_keyless(entry, outcome) := finding.new(
	sprintf("%s: no Node that the Pod may use has the label %s", [outcome, entry.key]),
	{
		"id": ["topologyKey", entry.key],
		"field": array.concat(entry.field, ["topologyKey"]),
		"fix": "use a topologyKey that the Nodes have, such as kubernetes.io/hostname, or label them",
	},
)

# Pods that must be both with and away from the same Pods.
limits contains limit if {
	some near in _together
	some far in _apart
	far.key in {near.key, _host}
	near.key in {far.key, _host}
	near.term.labelSelector == far.term.labelSelector
	terms.local(near.term)
	terms.local(far.term)
	not far.term.matchLabelKeys[0]
	not far.term.mismatchLabelKeys[0]
	limit := {
		"id": "contradiction",
		"pods": count([1 | _on_itself(near)]),
		"why": sprintf("required podAffinity and podAntiAffinity select the same Pods by %s", [far.key]),
		"field": far.field,
		"fix": "remove one of the two terms",
		"certain": true,
	}
}

# One Pod on a Node, and only on the Nodes of another workload.
limits contains {"id": "affinity", "pods": pods, "why": why, "field": near.field, "fix": fix, "revision": revision} if {
	some near in _together
	near.key == _host
	some far in _apart
	far.key == _host
	_on_itself(far)
	others := _partners(near)
	not "DaemonSet" in {other.kind | some other in others}
	pods := sum([other.replicas | some other in others])
	pods < scale.replicas
	revision := terms.by_revision(far.term)
	why := sprintf(
		"required podAntiAffinity allows one Pod on a Node, and podAffinity only the %d Node(s)%s",
		[pods, rivals.listed(" of", others)],
	)
	fix := "give that workload as many replicas"
}

_partners(entry) := others if {
	terms.local(entry.term)
	not _on_itself(entry)
	others := _targets(entry)
	others != set()
}

findings contains finding.new(msg, {"id": ["out of reach", entry.key], "field": entry.field, "fix": fix}) if {
	placement.nodes
	some entry in _together
	_more_domains(placement.own, entry.key, 0)
	others := _partners(entry)
	every other in others {
		_disjoint(entry.key, other)
	}
	msg := sprintf(
		"required podAffinity needs a %s%s, but their selectors and tolerations leave none in common",
		[entry.key, rivals.listed(" with", others)],
	)
	fix := "let both use the same Nodes, or remove the term"
}

# Two sets of Nodes can share a wider domain, such as a zone, unless the other's are outside all of the Pod's.
_disjoint(key, other) if {
	key == _host
	placement.shared([other.spec]) > 0
	placement.shared([placement.spec, other.spec]) == 0
}

_disjoint(key, other) if other.spec.nodeSelector[key] != pod.spec.nodeSelector[key]

# The Pods of operators and Jobs are not in view, so an absent partner is reported only beside a likely one.
findings contains _absent(msg, {"id": ["no partner", entry.term.labelSelector], "field": field, "fix": hint.fix}) if {
	some entry in _together
	terms.local(entry.term)
	not k8s.selector.matches(entry.term.labelSelector, terms.own.labels)
	not _in_view(entry.term)
	hint := min(_hints(entry.term))
	msg := sprintf("required podAffinity selects no workload in the namespace, so the Pod stays Pending; %s", [hint.why])
	field := array.concat(entry.field, ["labelSelector"])
}

_in_view(term) if {
	some other in k8s.workloads(data.inventory.namespace[review.namespace], scale.lasting_kinds)
	k8s.selector.matches(term.labelSelector, other.labels)
}

_absent(msg, details) := finding.notice(msg, details) if review.admitting

else := finding.new(msg, details)

_hints(term) := _elsewhere(term) | _alike(term)

_elsewhere(term) := {{"why": sprintf("it selects %s", [scale.title(other)]), "fix": fix} |
	some objects in data.inventory.namespace
	some other in k8s.workloads(objects, scale.lasting_kinds)
	k8s.selector.matches(term.labelSelector, other.labels)
	fix := sprintf("add namespaces: [%s] to the term", [other.namespace])
}

_alike(term) := {{"why": why, "fix": "select the labels that its Pods have"} |
	some [key, wanted] in _wanted(term.labelSelector)
	some other in scale.neighbours
	some has, value in other.labels
	[has, value] != [key, wanted]
	_resembles([key, wanted], [has, value])
	not [has, value] in {[k, v] | some k, v in terms.own.labels}
	why := sprintf("%s has %s=%s", [scale.title(other), has, value])
}

_wanted(selector) := {[key, value] | some key, value in selector.matchLabels} | {[requirement.key, value] |
	some requirement in selector.matchExpressions
	requirement.operator == "In"
	some value in requirement.values
}

_resembles(wanted, has) if wanted[1] == has[1]

_resembles(wanted, has) if {
	wanted[0] == has[0]
	some [long, short] in [[wanted[1], has[1]], [has[1], wanted[1]]]
	count(short) > 2
	contains(long, short)
}
