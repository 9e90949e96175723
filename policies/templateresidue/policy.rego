package templateresidue

import data.lib.finding
import data.lib.pod
import data.lib.residue
import data.lib.review

# Parts that the user does not write, or that are read as an implied Pod.
_passed_over := [
	["status"],
	["metadata", "managedFields"],
	["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
	["spec", "template"],
	["spec", "jobTemplate", "spec", "template"],
	["spec", "brokerSpec"],
	["spec", "brokerPodSpec"],
]

_secret if review.is("", "Secret")

_texts contains found if {
	some found in wicket.find_strings(review.object, residue.signs)
	every prefix in _passed_over {
		array.slice(found.field, 0, count(prefix)) != prefix
	}

	not _named_after_parent(found.field)
}

# Residue survives Helm's b64enc.
_texts contains {"field": ["data", key], "text": text} if {
	_secret
	some key, encoded in review.object.data
	text := base64.decode(encoded)
}

_named_after_parent(field) if {
	review.facts.implied
	review.is("", "Pod")
	field[0] == "metadata"
	field[1] in {"name", "generateName", "namespace", "ownerReferences"}
}

violation contains finding.new(msg, details) if {
	some found in _texts
	key := _key(found.field)
	not _ignored_key(key)
	some kind, text in residue.find(found.text, _context(found.field))
	not kind in object.get(input, ["parameters", "ignoreKinds"], [])
	msg := sprintf("%s holds %s%s", [_subject(found.field, key), residue.kinds[kind].name, _quoted(found.field, text)])
	details := object.union(_container(found.field), {
		"id": [kind, key, [step | some step in found.field; is_string(step)], _container(found.field)],
		"field": found.field,
		"fix": residue.kinds[kind].fix,
	})
}

_ignored_key(key) if {
	some pattern in input.parameters.ignoreKeys
	glob.match(pattern, null, key)
}

# A variable is known by its name, and anything else by the last key of its path.
_key(field) := name if {
	field[count(field) - 3] == "env"
	name := object.get(review.object, array.concat(array.slice(field, 0, count(field) - 1), ["name"]), null)
	is_string(name)
} else := keys[count(keys) - 1] if {
	keys := [step | some step in field; is_string(step)]
}

_context(field) := "name" if field[count(field) - 1] == "image"

else := "name" if field[count(field) - 2] == "labels"

else := "text"

_container(field) := {"container": container.name} if {
	some container in pod.all_containers
	array.slice(field, 0, 3) == container.field
} else := {}

_subject(field, key) := sprintf("variable %s of container %q", [key, _container(field).container]) if {
	field[count(field) - 3] == "env"
} else := sprintf("%s of container %q", [key, _container(field).container]) if {
	_container(field).container
} else := sprintf("%q", [key])

_quoted(field, text) := "" if _private(field)

else := sprintf(": %s", [substring(text, 0, 80)])

_private(_) if _secret

_private(field) if {
	some step in field
	step in {"env", "brokerProperties"}
}

# These hold whole manifests, variables and all.
_private(field) if {
	input.review.kind.group == "argoproj.io"
	field[0] == "spec"
}
