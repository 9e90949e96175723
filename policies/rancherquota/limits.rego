# METADATA
# description: Reads Rancher's maps of limits as its controllers do, and says what they would lose.
package lib.rancherquota_limits

import data.lib.quantity

quota_annotation := "field.cattle.io/resourceQuota"

defaults_annotation := "field.cattle.io/containerDefaultResourceLimit"

project_annotation := "field.cattle.io/projectId"

# METADATA
# description: Rancher's keys for container defaults, with the ResourceQuota key of each.
container_keys := {
	"requestsCpu": "requests.cpu",
	"requestsMemory": "requests.memory",
	"limitsCpu": "limits.cpu",
	"limitsMemory": "limits.memory",
}

quota_keys := object.union(container_keys, {
	"requestsStorage": "requests.storage",
	"pods": "pods",
	"services": "services",
	"secrets": "secrets",
	"configMaps": "configmaps",
	"replicationControllers": "replicationcontrollers",
	"persistentVolumeClaims": "persistentvolumeclaims",
	"servicesNodePorts": "services.nodeports",
	"servicesLoadBalancers": "services.loadbalancers",
})

# METADATA
# description: The JSON in one of an object's annotations. Undefined when it is unset or does not parse.
parsed(obj, annotation) := content if {
	content := json.unmarshal(obj.metadata.annotations[annotation])
	content != null
}

# METADATA
# description: A quota's limit as one map, in which the keys under extended become extended.<key>.
flat(limit) := object.union(
	{key: limit[key] | some key, _ in quota_keys; _set(limit[key])},
	{concat(".", ["extended", key]): amount | some key, amount in limit.extended; _set(amount)},
)

_set(amount) if not amount in {null, ""}

# METADATA
# description: The flat limit of a Project's resourceQuota or namespaceDefaultResourceQuota.
of_project(project, name) := flat(object.get(project, ["spec", name, "limit"], {}))

# The flat limit that a Namespace's annotation asks for.
default asked(_) := {}

asked(ns) := flat(parsed(ns, quota_annotation).limit)

# METADATA
# description: What a Namespace is allotted, which is the default with the annotation's valid amounts over it.
allotted(ns, defaults) := object.union(defaults, {key: amount |
	some key, amount in object.filter(asked(ns), defaults)
	k8s.quantity.compare(amount, 0) >= 0
})

# METADATA
# description: The path of a flat key below a limit.
path(key) := ["extended", trim_prefix(key, "extended.")] if startswith(key, "extended.")

else := [key]

# METADATA
# description: What is wrong with the amounts of a flat map, each with its key, why and fix.
flaws(amounts) := [object.union(_flaw(key, amount), {"key": key}) | some key, amount in amounts; _set(amount)]

_flaw(key, amount) := {
	"why": sprintf("%s is %s, and Rancher reads only strings", [key, json.marshal(amount)]),
	"fix": sprintf(`write it in quotes: "%v"`, [amount]),
} if {
	not is_string(amount)
} else := {"why": sprintf("%s, %s, %s", [key, amount, flaw.why]), "fix": flaw.fix} if {
	flaw := quantity.flaw(object.get(quota_keys, key, key), amount)
}

# METADATA
# description: The keys of a map that are not among the known ones, each with its key, why and fix.
unknown(written, known) := [{"key": key, "why": why, "fix": _instead(key, known)} |
	is_object(written)
	some key in dropped(written, known)
	why := sprintf("Rancher does not know the key %q and drops it", [key])
]

# METADATA
# description: The keys of a map beyond the known ones. The schema name that Rancher's API adds is no loss.
dropped(written, known) := {key |
	some key, value in object.remove(written, known)
	not _names_schema(key, value)
}

_names_schema("type", value) if startswith(value, "/v3/")

_instead(key, known) := sprintf("write %s", [meant[0]]) if {
	meant := [name | some name in known; lower(name) == lower(regex.replace(key, `[._-]`, ""))]
} else := sprintf("use one of %s", [concat(", ", known)])

# METADATA
# description: The container defaults whose request is above their limit, each with its key, why and fix.
inverted(defaults) := [{
	"key": request,
	"limit": limit,
	"why": sprintf("%s, %v, is above %s, %v", [request, defaults[request], limit, defaults[limit]]),
	"fix": sprintf("lower %s to at most %v, or raise %s", [request, defaults[limit], limit]),
	"excess": quantity.excess(defaults[request], defaults[limit]),
} |
	some request, limit in {"requestsCpu": "limitsCpu", "requestsMemory": "limitsMemory"}
	quantity.above(defaults[request], defaults[limit])
]
