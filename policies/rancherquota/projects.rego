# METADATA
# description: The Projects in the inventory, and what their Namespaces are allotted.
package lib.rancherquota_projects

import data.lib.budget
import data.lib.rancherquota_limits as limits

# METADATA
# description: Whether a projectId has the form <project namespace>:<project name>.
well_formed(id) if regex.match(`^[^:]+:[^:]+$`, id)

by_id(id) := data.inventory.namespace[ns]["management.cattle.io/v3"].Project[name] if [ns, name] := split(id, ":")

# METADATA
# description: The allotments of a project's Namespaces under the given default.
ledger(id, defaults) := _ledgers[id] if defaults == _defaults(id)

else := _ledger(id, defaults)

_ledgers[id] := _ledger(id, _defaults(id)) if some id, _ in _members

_defaults(id) := limits.of_project(by_id(id), "namespaceDefaultResourceQuota")

_ledger(id, defaults) := budget.ledger({name: limits.allotted(data.inventory.cluster.v1.Namespace[name], defaults) |
	some name in _members[id]
})

_members[ns.metadata.annotations[limits.project_annotation]] contains name if {
	some name, ns in data.inventory.cluster.v1.Namespace
}
