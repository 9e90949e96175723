package templateresidue

import data.lib.finding
import data.lib.pod
import data.lib.residue
import data.lib.review

_parts := [
	["metadata", "name"], ["metadata", "labels"], ["metadata", "annotations"],
	["spec"], ["data"], ["stringData"],
]

_secret if review.is("", "Secret")

_texts contains {"field": field, "text": found.text} if {
	some part in _parts
	some found in wicket.find_strings(object.get(review.object, part, null), residue.signs)
	field := array.concat(part, found.field)
	not _read_elsewhere(field)
}

# Residue survives Helm's b64enc.
_texts contains {"field": ["data", key], "text": text} if {
	_secret
	some key, encoded in review.object.data
	text := base64.decode(encoded)

	# Enough random bytes hold any short pattern.
	not contains(text, "\u0000")
}

_read_elsewhere(["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"])

# What describes a Pod is read in the implied Pod, which takes its name from its parent.
_read_elsewhere(["metadata", "name"]) if {
	review.facts.implied
	review.is("", "Pod")
}

_read_elsewhere(field) if {
	field[0] == "spec"
	_describes_pod(input.review.kind.group, field)
}

_describes_pod(group, field) if {
	group in {"", "apps", "batch"}
	field[1] == "template"
}

_describes_pod("batch", field) if array.slice(field, 1, 4) == ["jobTemplate", "spec", "template"]

_describes_pod("akri.sh", field) if field[1] in {"brokerSpec", "brokerPodSpec"}

_describes_pod("litmuschaos.io", _) if input.review.kind.kind == "ChaosEngine"

_describes_pod("argoproj.io", field) if {
	contains(input.review.kind.kind, "Workflow")
	array.slice(field, count(field) - 2, count(field)) != ["script", "source"]
}

violation contains finding.new(msg, details) if {
	some found in _texts
	key := _key(found.field)
	not _ignored_key(key)
	some kind, text in residue.find(found.text, _context(found.field))
	not kind in object.get(input, ["parameters", "ignoreKinds"], [])
	msg := sprintf("%s holds %s%s", [_subject(found.field, key), residue.kinds[kind].name, _quoted(found, text)])
	details := object.union(_container(found.field), {
		"id": [kind, key, [step | some step in found.field; is_string(step)], _container(found.field)],
		"field": found.field,
		"fix": residue.kinds[kind].fix,
	})
}

# Argo copies a whole template, raw artifacts and all, into its Pod.
_ignored_key(key) if key in {"ARGO_TEMPLATE", "workflows.argoproj.io/template"}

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

_context(field) := "name" if _is_name(array.reverse(field))

else := "template" if _is_template(array.reverse(field))

else := "text"

_is_name(backwards) if backwards[0] == "image"

_is_name(backwards) if backwards[1] == "labels"

# A chart may pass its values through tpl, a manual may quote one, and a step's script may write one.
_is_template(backwards) if regex.match(`^values.*\.ya?ml$|\.(tpl|tmpl|gotmpl|md)$`, backwards[0])

_is_template(backwards) if array.slice(backwards, 0, 2) == ["source", "script"]

_container(field) := {"container": container.name} if {
	some container in pod.all_containers
	array.slice(field, 0, 3) == container.field
} else := {}

_subject(field, key) := sprintf("variable %s of container %q", [key, _container(field).container]) if {
	field[count(field) - 3] == "env"
} else := sprintf("%s of container %q", [key, _container(field).container]) if {
	_container(field).container
} else := sprintf("%q", [key])

_quoted(found, text) := "" if _private(found)

else := sprintf(": %s", [substring(text, 0, 80)])

_private(_) if _secret

_private(found) if {
	some step in found.field
	step in {"env", "brokerProperties"}
}

# Deployment tools keep copies of whole manifests in annotations and ConfigMaps.
_private(found) if regex.match(`\b(?:env|brokerProperties|stringData)\\*["']?\s*:|\bSecret\b`, found.text)
