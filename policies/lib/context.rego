# METADATA
# description: The inventory's objects in the namespace under review.
package lib.context

import data.lib.review

# METADATA
# description: The objects of one kind, keyed by name.
objects(api_version, kind) := found if {
	found := data.inventory.namespace[review.namespace][api_version][kind]
} else := {}
