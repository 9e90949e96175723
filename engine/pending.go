package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/workload"
)

// workloadKinds is made once, since every review goes through it for each constraint.
var workloadKinds = workload.InventoryKinds()

// lacks returns a kind that is pending and on which a constraint's verdict on a subject rests, or "".
// listed has the kinds of the Config and the SyncSets.
func (snapshot *inventorySnapshot) lacks(c *Constraint, s *subject, listed []schema.GroupVersionKind) string {
	if snapshot.complete == nil {
		return ""
	}
	for _, kind := range c.needs(listed) {
		if !snapshot.complete(c.Template, kind) {
			return kind.Kind
		}
	}
	if c.Workloads {
		for _, kind := range workloadKinds {
			if !snapshot.complete(nil, kind) && workload.Reads(s.origin, kind) {
				return kind.Kind
			}
		}
	}
	return ""
}

// Needs returns the kinds that a constraint's code reads in the inventory. While one is pending it reports a fault.
func (p privatePolicies) Needs(c *Constraint) []schema.GroupVersionKind {
	return slices.Clone(c.needs(p.config.sync))
}

func (c *Constraint) needs(listed []schema.GroupVersionKind) (kinds []schema.GroupVersionKind) {
	t := c.Template
	if len(t.Requires) > 0 || c.Workloads || t.Optional != nil || t.rego == nil {
		return t.Requires
	}
	// A template written for Gatekeeper need not say what it requires, so its code has to.
	for _, kind := range listed {
		if t.rego.ReadsKind(kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
