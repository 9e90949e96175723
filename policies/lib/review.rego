# METADATA
# description: The object under review. Deleting an object breaks no built-in policy.
package lib.review

# regal ignore:rule-shadows-builtin
object := input.review.object if not _deleting

_deleting if input.review.operation == "DELETE"

# METADATA
# description: Whether a request is being admitted, as opposed to a file or a stored object being checked.
admitting if input.review.operation in {"CREATE", "UPDATE"}

updating if input.review.operation == "UPDATE"

is(group, kind) if {
	input.review.kind.kind == kind
	input.review.kind.group == group
	not _deleting
}

# METADATA
# description: Whether the object is a kubelet's record of a static Pod. No kubelet runs a Pod that is marked so.
mirror if {
	is_string(input.review.object.metadata.annotations["kubernetes.io/config.mirror"])
	input.review.object.spec.nodeName != ""
	is("", "Pod")
	not facts.implied
}

default namespace := "default"

namespace := input.review.namespace if input.review.namespace != ""

default subresource := ""

subresource := input.review.subResource

# What the engine knows about an implied Pod, such as its owner and replicas.
default facts := {}

facts := input.review.wicket

# The object's name, which is also its key in the inventory.
default name := ""

name := object.metadata.name if object.metadata.name != ""

else := object.metadata.generateName
