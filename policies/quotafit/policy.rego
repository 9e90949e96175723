# METADATA
# description: A workload's Pods could be admitted if they had their namespace to themselves.
package quotafit

import data.lib.finding
import data.lib.ordering
import data.lib.pod
import data.lib.quantity
import data.lib.quotafit_limitrange as limitrange
import data.lib.resources
import data.lib.review

_context := data.inventory.namespace[review.namespace].v1

_applies if {
	pod.spec
	pod.resizable
	not pod.finished
	some kind in ["ResourceQuota", "LimitRange"]
	_context[kind]
}

_unknown if {
	review.facts.unknown
	some holder in array.concat(pod.containers, [pod.itself])
	not pod.known(array.concat(holder.field, ["resources"]))
}

_unknown if {
	review.facts.unknown
	some name in ["priorityClassName", "activeDeadlineSeconds"]
	not pod.known(["spec", name])
}

_checked if {
	_applies
	not _unknown
}

violation contains finding.skipped("the Pod's resources or scope are known only at run time") if {
	_applies
	_unknown
}

violation contains found if {
	_checked
	some name, range in _context.LimitRange
	some item in range.spec.limits
	some found in limitrange.findings(name, item)
}

violation contains resources.report(problem.holder, problem.side, problem.resource, explained) if {
	_checked
	some filled in review.facts.defaulted
	startswith(filled.source, "LimitRange")
	some problem in ordering.problems
	problem.resource == filled.resource
	problem.holder.name in {filled.container, ""}
	explained := object.union(problem, {"msg": sprintf("%s, with the defaults of %s", [problem.msg, filled.source])})
}

# The hard limits of each quota whose scopes match the Pod.
_quotas[name] := quota.spec.hard if {
	_checked
	some name, quota in _context.ResourceQuota
	k8s.quota.matches(quota.spec, _scoped_spec)
}

# Admission gives the cluster's default PriorityClass to a Pod that names none.
_scoped_spec := object.union(pod.spec, {"priorityClassName": min(_default_classes)[1]}) if {
	_default_classes != set()
	object.get(pod.spec, "priorityClassName", "") == ""
	not pod.spec.priority
} else := pod.spec

_default_classes contains [class.value, name] if {
	some name, class in data.inventory.cluster["scheduling.k8s.io/v1"].PriorityClass
	class.globalDefault == true
}

# The quota keys that oblige every container to set a value.
_obliging := {"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"}

violation contains resources.report(container, side, name, problem) if {
	not _has_pod_level_resources
	some quota, hard in _quotas
	some key, _ in hard
	key in _obliging
	[side, name] := _measured(key)
	some container in pod.containers
	not _sets(container, side, name)
	problem := {
		"check": ["required", quota, side],
		"msg": sprintf(
			"%s has no %s %s, which ResourceQuota %q requires by capping %s",
			[pod.title(container), name, resources.sides[side], quota, key],
		),
		"fix": sprintf("set resources.%s.%s, or give the namespace a LimitRange with a default", [side, name]),
	}
}

_has_pod_level_resources if {
	some side, _ in resources.sides
	some _ in pod.spec.resources[side]
}

_sets(container, side, name) if {
	some source in {side, "limits"}
	container.spec.resources[source][name]
}

# The side and resource that a quota key measures.
_measured(key) := ["limits", trim_prefix(key, "limits.")] if startswith(key, "limits.")

else := ["requests", trim_prefix(key, "requests.")]

_usage := k8s.quota.usage(pod.spec)

_replicas := object.get(review.facts, "replicas", 1)

# What other Pods use now is left out: it passes, and a running Pod would count against itself.
violation contains finding.new(msg, details) if {
	some quota, hard in _quotas
	some key, most in hard
	total := k8s.quantity.mul(_usage[key], _replicas)
	quantity.above(total, most)
	msg := sprintf("%s %s of %s, but ResourceQuota %q allows %v", [_who_needs, total, key, quota, most])
	details := object.union(_remedy(key, most), {"id": [quota, key], "excess": quantity.excess(total, most)})
}

_who_needs := "the Pod needs" if _replicas == 1

else := sprintf("%d Pods need", [_replicas])

_remedy(key, most) := {"field": ["wicket", "replicas"], "fix": fix} if {
	room := floor(k8s.quantity.number(most) / k8s.quantity.number(_usage[key]))
	room > 0
	fix := sprintf("run at most %d at once (each needs %s), or have the quota raised", [room, _usage[key]])
} else := {"field": ["spec"], "fix": "have the quota raised, or run the Pod outside its scopes"} if {
	key in {"pods", "count/pods"}
} else := {"field": resources.field(holder, side, name), "fix": fix} if {
	[side, name] := _measured(key)
	holder := resources.largest(side, name)
	fix := sprintf("lower the Pod's %s from %s to at most %v, or have the quota raised", [key, _usage[key], most])
}
