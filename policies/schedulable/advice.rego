# METADATA
# description: Says why a Pod fits no Node, in the scheduler's terms, and what to change.
package lib.schedulable_advice

import data.lib.finding
import data.lib.taints

# METADATA
# description: The finding for a spec and its failed fit. The cluster holds nodes, pools and ignored.
unschedulable(spec, fit, cluster) := finding.new(
	_message(spec, fit),
	object.union(_remedy(spec, fit, cluster), {"id": "unschedulable"}),
)

_message(spec, fit) := sprintf(`no Node fits the Pod: there is no Node named "%v"`, [spec.nodeName]) if fit.nodes == 0

else := sprintf("no Node fits the Pod: 0/%d nodes are available: %s", [fit.nodes, concat(", ", _reasons(fit))])

_reasons(fit) := [sprintf("%d node(s) %s", reason) | some reason in array.concat(listed, rest); reason[0] > 0] if {
	listed := [[taint.nodes, concat(" ", ["had untolerated taint", taints.text(taint)])] | some taint in fit.taints]
	rest := [
		[fit.tainted - sum([taint.nodes | some taint in fit.taints]), "had other untolerated taints"],
		[fit.nodes - fit.tainted, "didn't match Pod's node affinity/selector"],
	]
}

_remedy(spec, fit, cluster) := {"field": ["spec", "nodeName"], "fix": "name a Node that exists, or none"} if {
	fit.nodes == 0
} else := _tolerate(fit.tolerate) if {
	fit.selected > 0
} else := _tolerate(pooled.tolerate) if {
	pooled := k8s.nodes.fit(spec, cluster.pools, cluster.ignored)
	pooled.selected > 0
} else := {"field": ["spec", "nodeSelector"], "fix": sprintf("no Node has %s: %s", [labels, _other_nodes])} if {
	k8s.nodes.fit(object.filter(spec, ["nodeName", "nodeSelector"]), cluster.nodes, cluster.ignored).selected == 0
	labels := concat(" and ", [sprintf("the label %s=%v", [key, value]) | some key, value in spec.nodeSelector])
} else := {
	"field": ["spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"],
	"fix": sprintf("no Node meets any of the nodeSelectorTerms: %s", [_other_nodes]),
}

_other_nodes := "select Nodes that exist, or declare a pool that scales from zero in the constraint's nodePools"

_tolerate(list) := {
	"field": ["spec", "tolerations"],
	"fix": concat(" and ", [sprintf("add the toleration %s", [taints.toleration_for(taint)]) | some taint in list]),
}
