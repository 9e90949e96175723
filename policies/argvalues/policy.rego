package argvalues

import data.lib.finding
import data.lib.flags
import data.lib.pod

_index := {
	"pattern": "[0-9]{2}",
	"description": "an NRI plugin index: exactly two digits, 00 to 99",
	"fix": `write two digits in quotes, such as "05"; in a Helm chart, pipe the value through int before printf "%02d"`,
}

# Many programs have an --idx, so that name counts only where something else speaks of NRI.
_written := input.parameters.rules if {
	is_array(input.parameters.rules)
} else := [
	object.union(_index, {"flags": ["nri-plugin-index"], "env": ["NRI_PLUGIN_IDX"]}),
	object.union(_index, {"flags": ["idx"], "context": `(?i)(^|[^a-z])nri([^a-z]|$)`}),
]

_rules := [rule |
	some written in _written
	rule := {
		"flags": {trim_left(flag, "-") | some flag in written.flags},
		"env": {name | some name in written.env},
		"pattern": sprintf("^(?:%s)$", [written.pattern]),
		"context": object.get(written, "context", ""),
		"allowed": _allowed(written),
		"fix": object.get(written, "fix", "correct the value"),
	}
]

_allowed(written) := sprintf("be %s", [written.description]) if written.description

else := sprintf("match %s", [written.pattern])

_broken contains expression if {
	some written in _written
	some expression in [written.pattern, object.get(written, "context", "")]
	not regex.is_valid(expression)
}

# A rule that cannot be read must not pass for one that holds.
violation contains finding.skipped(sprintf("%q in its parameters is not a regular expression", [expression])) if {
	some expression in _broken
}

violation contains _judge(container, rule, setting) if {
	some container in pod.all_containers
	some rule in _rules
	some flag in rule.flags
	some setting in flags.settings(container.spec, flag)
	_applies(rule, container.spec)
}

violation contains _judge(container, rule, setting) if {
	some container in pod.all_containers
	some rule in _rules
	some name in rule.env
	_applies(rule, container.spec)
	setting := flags.variable(container.spec, name)
}

_applies(rule, _) if rule.context == ""

_applies(rule, spec) if {
	rule.context != ""
	some text in array.concat(
		[object.get(spec, path, "") | some path in [["name"], ["image"], ["command", 0]]],
		[mount.mountPath | some mount in spec.volumeMounts],
	)

	regex.match(rule.context, text)
}

_judge(container, rule, setting) := finding.skipped(reason) if {
	setting.unknown
	reason := sprintf("%s of %s is known only at run time", [setting.name, pod.title(container)])
} else := finding.new(msg, details) if {
	regex.is_valid(rule.pattern)
	not _matches(rule, setting)
	msg := sprintf("%s of %s %s, but must %s", [setting.name, pod.title(container), _found(setting), rule.allowed])
	details := {
		"id": [container.name, msg],
		"container": container.name,
		"field": array.concat(container.field, setting.field),
		"fix": rule.fix,
	}
}

_matches(rule, setting) if regex.match(rule.pattern, setting.value)

_found(setting) := "has no value" if not setting.value

else := "has a value from the environment that is not allowed" if setting.private

else := sprintf("is %q", [setting.value])
