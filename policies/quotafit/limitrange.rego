# METADATA
# description: What the LimitRanger admission plugin refuses in a Pod that has had its defaults.
package lib.quotafit_limitrange

import data.lib.finding
import data.lib.pod
import data.lib.quantity
import data.lib.resources

# METADATA
# description: The findings for one item of the named LimitRange.
findings(range, item) := {_report(range, subject, name, check, problem) |
	some subject in _subjects(item.type)
	some check in ["min", "max", "maxLimitRequestRatio"]
	some name, bound in item[check]
	problem := _problem(check, name, bound, {side: list[name] | some side, list in subject.amounts})
}

_subjects("Container") := [{"holder": container, "amounts": object.filter(amounts, ["requests", "limits"])} |
	some container in pod.containers
	amounts := _own(container)
]

# A LimitRange leaves out the overhead of the runtime.
_subjects("Pod") := [{"amounts": {"requests": k8s.pod.requests(spec), "limits": k8s.pod.limits(spec)}}] if {
	spec := object.remove(pod.spec, ["overhead"])
}

_own(container) := container.spec.resources if is_object(container.spec.resources)

else := {}

_report(range, subject, name, check, problem) := resources.report(subject.holder, problem.side, name, {
	"check": [range, check],
	"msg": _message(range, pod.title(subject.holder), name, problem),
	"fix": problem.fix,
	"excess": problem.excess,
}) if {
	subject.holder
} else := resources.report(resources.largest(problem.side, name), problem.side, name, {
	"check": [range, check],
	"owner": "",
	"msg": _message(range, "the Pod as a whole", name, problem),
	"fix": problem.fix,
	"excess": problem.excess,
})

_message(range, title, name, problem) := sprintf(
	"%s has %s, but LimitRange %q %s",
	[title, _found(name, problem), range, problem.rule],
)

_found(name, problem) := sprintf("a %s %s of %v", [name, resources.sides[problem.side], problem.amount]) if {
	problem.amount
} else := sprintf("no %s %s", [name, resources.sides[problem.side]])

# Each problem names the side at fault, its amount if it has one, the rule, the fix and the excess.
_problem("min", name, bound, amounts) := object.union(_beyond(amounts, ["requests", "limits"], bound, -1), {
	"rule": sprintf("sets a minimum of %v", [bound]),
	"fix": sprintf("request at least %v of %s", [bound, name]),
})

_problem("max", name, bound, amounts) := object.union(_beyond(amounts, ["limits", "requests"], bound, 1), {
	"rule": sprintf("sets a maximum of %v", [bound]),
	"fix": sprintf("keep the %s request and limit at or below %v, and set the limit", [name, bound]),
})

_problem("maxLimitRequestRatio", name, bound, amounts) := object.union(_stretched(amounts, bound), {
	"rule": sprintf("needs a limit of at most %v times the request", [bound]),
	"fix": sprintf("set a %s request and a limit of at most %v times as much", [name, bound]),
})

# The first side must be set, and neither may compare to the bound with the given sign.
_beyond(amounts, sides, bound, sign) := {"side": sides[0], "excess": finding.unbounded} if {
	not amounts[sides[0]]
} else := {"side": beyond[0], "amount": amount, "excess": abs(quantity.excess(amount, bound))} if {
	beyond := [other | some other in sides; k8s.quantity.compare(amounts[other], bound) == sign]
	amount := amounts[beyond[0]]
}

_stretched(amounts, ratio) := {"side": unset[0], "excess": finding.unbounded} if {
	unset := [side | some side in ["requests", "limits"]; not quantity.positive(object.get(amounts, side, 0))]
} else := {"side": "limits", "amount": amounts.limits, "excess": quantity.ratio(amounts.limits, amounts.requests)} if {
	quantity.above(amounts.limits, k8s.quantity.mul(amounts.requests, ratio))
}
