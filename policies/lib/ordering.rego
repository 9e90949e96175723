# METADATA
# description: Requests and limits that are out of order, which the API server refuses in a Pod.
package lib.ordering

import data.lib.pod
import data.lib.quantity
import data.lib.resources

# Each problem names its holder, side and resource, and has what resources.report needs.
problems contains _problem(holder, "requests", name, limit, words) if {
	some holder in array.concat(pod.containers, [pod.itself])
	some name, limit in holder.spec.resources.limits
	request := holder.spec.resources.requests[name]
	request != limit
	quantity.above(request, limit)
	not quantity.flaw(name, limit)
	not quantity.flaw(name, request)
	words := {"bound": "its limit", "fix": sprintf("request at most %v, or raise the limit to %v", [limit, request])}
}

problems contains _problem(container, "limits", name, shared, words) if {
	some name, shared in pod.spec.resources.limits
	some container in pod.containers
	quantity.above(container.spec.resources.limits[name], shared)
	words := {"bound": "the Pod's limit", "fix": sprintf("lower it to at most %v, or raise the Pod's limit", [shared])}
}

problems contains problem if {
	own := pod.spec.resources.requests
	some name, together in k8s.pod.requests(object.filter(pod.spec, ["containers", "initContainers"]))
	quantity.above(together, own[name])
	title := resources.title(pod.itself, "requests", name)
	problem := {
		"holder": pod.itself,
		"side": "requests",
		"resource": name,
		"check": "below its containers",
		"msg": sprintf("%s, %v, is below the %s that its containers request", [title, own[name], together]),
		"fix": sprintf("request at least %s for the Pod, or less for its containers", [together]),
		"excess": quantity.excess(together, own[name]),
	}
}

_problem(holder, side, name, bound, words) := {
	"holder": holder,
	"side": side,
	"resource": name,
	"check": ["above", words.bound],
	"msg": sprintf("%s, %v, is above %s of %v", [resources.title(holder, side, name), amount, words.bound, bound]),
	"fix": words.fix,
	"excess": quantity.excess(amount, bound),
} if {
	amount := holder.spec.resources[side][name]
}
