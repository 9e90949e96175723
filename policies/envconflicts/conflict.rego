# METADATA
# description: How the constraint wants a conflict reported.
package lib.conflict

import data.lib.finding

overriding if input.parameters.conflictHandling == "override"

# METADATA
# description: A violation, or a notice if the constraint allows overrides.
report(msg, details) := finding.notice(msg, details) if overriding

else := finding.new(msg, details)

# METADATA
# description: The details of a finding below a container, or below the Pod itself.
details(holder, id, below, fix) := object.union(_named(holder), {
	"id": array.concat([holder.name], id),
	"field": array.concat(holder.field, below),
	"fix": fix,
})

_named(holder) := {"container": holder.name} if holder.name != ""

else := {}
