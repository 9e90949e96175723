package engine

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/match"
)

// BeyondCEL says what besides its code, its match, the Config and Exemptions decides a constraint's verdicts, or
// returns "". An API server that runs the same CEL knows nothing of it. denies says whether it would deny.
func (p privatePolicies) BeyondCEL(c *Constraint, denies bool) string {
	source := match.Source(c.Object.value.At("spec", "match", "source").Str())
	switch {
	case c.FilesOnly:
		return "wicket.dev/files-only keeps it out of admission"
	case c.Workloads:
		return "with wicket.dev/workloads it reviews implied Pods"
	case c.ratchet && denies:
		return "with wicket.dev/ratchet it admits violations that are not new"
	case c.trustControllers && denies:
		return "with " + trustAnnotation + " it admits what controllers create"
	case source == match.Generated:
		return "with spec.match.source Generated it reviews only implied objects"
	case source == match.Original || p.expansions == nil || len(c.actions[Webhook]) == 0:
		return ""
	}
	var names []string
	for key, entry := range p.loaded {
		if entry.expansion == nil {
			continue
		}
		child := entry.object.value.At("spec", "generatedGVK")
		if slices.ContainsFunc(c.matcher.Kinds(), func(gk schema.GroupKind) bool {
			return (gk.Group == match.AnyName || gk.Group == child.Field("group").Str()) && (gk.Kind == match.AnyName || gk.Kind == child.Field("kind").Str())
		}) {
			names = append(names, key.name)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("it reviews what the ExpansionTemplate %s implies, unless spec.match.source is Original", slices.Min(names))
}
