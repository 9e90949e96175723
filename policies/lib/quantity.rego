# METADATA
# description: Compares quantities exactly, and says what is wrong with one.
package lib.quantity

import data.lib.finding

above(a, b) if k8s.quantity.compare(a, b) == 1

positive(q) if k8s.quantity.compare(q, 0) == 1

# METADATA
# description: By how much a is above b, as a number for the ratchet.
excess(a, b) := k8s.quantity.number(k8s.quantity.sub(a, b))

# METADATA
# description: A computed amount in the unit of another, so that 9 reads as 9000m beside 8000m.
like(amount, other) := concat("", [amount, "000m"]) if {
	regex.match(`^[1-9][0-9]*$`, amount)
	regex.match(`^[0-9]+m$`, sprintf("%v", [other]))
} else := amount

# METADATA
# description: A limit divided by a request, as a number for the ratchet.
ratio(limit, request) := k8s.quantity.number(limit) / k8s.quantity.number(request) if positive(request)

else := finding.unbounded

# METADATA
# description: |
#   Why q cannot be meant as an amount of the resource, and the fix. Undefined for a sound value.
#   The resource may be a quota key, such as limits.memory.
flaw(resource, q) := _misreading(resource, q, n) if {
	n := k8s.quantity.number(q)
} else := {"why": "is not a valid quantity", "fix": _respelling(resource, q)} if {
	not k8s.quantity.valid(q)
}

# The API server rewrites 2000m as 2, and 1.2Gi as 1288490188800m, so a slip shows in the size and not the suffix.
_misreading(resource, q, n) := {"why": "is negative", "fix": "write an amount of 0 or more"} if {
	n < 0
} else := {"why": "is too large to count", "fix": _respelling(resource, "")} if {
	n >= _ceiling
} else := {"why": sprintf("means %v bytes", [n]), "fix": _respelling(resource, q)} if {
	_in_bytes(resource)
	n < 1000000
	n > 0
	not _binary(q)
} else := {"why": sprintf("means %v CPUs", [n]), "fix": _respelling(resource, q)} if {
	n >= _too_many_cpus[resource]
}

# The k8s.quantity functions count anything larger as this.
_ceiling := k8s.quantity.number("1e100")

# A quota can cover a whole fleet, where a container has one Node.
_too_many_cpus := {"cpu": 10000, "requests.cpu": 1000000, "limits.cpu": 1000000}

_in_bytes(resource) if resource in {
	"memory", "requests.memory", "limits.memory", "requests.storage",
	"ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage",
}

_in_bytes(resource) if startswith(trim_prefix(resource, "requests."), "hugepages-")

_binary(q) if {
	is_string(q)
	endswith(q, "i")
}

_respelling(resource, q) := sprintf("write %s%si", [parts[1], _byte_prefix(parts[2])]) if {
	_in_bytes(resource)
	[parts] := regex.find_all_string_submatch_n(`^([0-9]+(?:\.[0-9]+)?) *(?i:([kmgt]?)i?b?)$`, sprintf("%v", [q]), 1)
} else := "write a quantity such as 512Mi or 2Gi" if {
	_in_bytes(resource)
} else := "write a quantity such as 500m or 2"

_byte_prefix(letter) := "M" if letter == ""

else := upper(letter)

# METADATA
# description: Findings for the entries of the named parameters, which are maps, that are not quantities.
invalid_parameters(names) := {finding.new(msg, {"id": [name, key], "fix": "correct the constraint"}) |
	some name in names
	some key, q in input.parameters[name]
	not k8s.quantity.valid(q)
	msg := sprintf("the constraint's %s of %s, %v, is not a valid quantity", [name, key, q])
}
