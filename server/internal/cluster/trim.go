package cluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/server/internal/cluster/watch"
)

// demand says who wants a kind as context, and so how much of it is kept.
type demand int

const (
	byBuiltins demand = iota
	byTemplate        // a user's template, which may read any field
	byName            // a Config or SyncSet: the only way to get a Secret's data
)

func contextSpecs(policies *engine.Policies, builtins map[string]bool) map[schema.GroupVersionKind]watch.Spec[content] {
	demands := map[schema.GroupVersionKind]demand{}
	for _, t := range policies.Templates() {
		if !builtins[t.Name] {
			for _, gvk := range t.Requires {
				demands[gvk] = byTemplate
			}
		}
	}
	for _, gvk := range policies.Synced() {
		demands[gvk] = byName
	}
	exclusions := syncExclusions(policies)
	specs := map[schema.GroupVersionKind]watch.Spec[content]{}
	for _, gvk := range policies.Context() {
		wanted := demands[gvk]
		specs[gvk] = watch.Spec[content]{
			Names:   policies.ContextNames(gvk),
			Variant: fmt.Sprint(wanted, exclusions),
			Convert: func(u *unstructured.Unstructured, old *content) (*content, error) {
				if policies.Excludes("sync", namespaceOf(u)) {
					return nil, nil
				}
				trim(u, wanted)
				return newContent(u, old)
			},
		}
	}
	return specs
}

// syncExclusions is the patterns of the namespaces that the Config keeps out of
// the inventory.
func syncExclusions(policies *engine.Policies) []string {
	var config struct {
		Spec struct {
			Match []struct {
				Processes          []string `json:"processes"`
				ExcludedNamespaces []string `json:"excludedNamespaces"`
			} `json:"match"`
		} `json:"spec"`
	}
	if object := policies.Config(); object == nil || object.Decode(&config) != nil {
		return nil
	}
	var patterns []string
	for _, match := range config.Spec.Match {
		if slices.Contains(match.Processes, "sync") || slices.Contains(match.Processes, "*") {
			patterns = append(patterns, match.ExcludedNamespaces...)
		}
	}
	return patterns
}

func namespaceOf(u *unstructured.Unstructured) string {
	if u.GroupVersionKind() == corev1.SchemeGroupVersion.WithKind("Namespace") {
		return u.GetName()
	}
	return u.GetNamespace()
}

// trim removes what is secret, and what changes all the time with no policy
// reading it.
func trim(u *unstructured.Unstructured, wanted demand) {
	if u.GetAPIVersion() != "v1" {
		return
	}
	switch kind := u.GetKind(); {
	case kind == "Secret" && wanted != byName:
		delete(u.Object, "data")
	case (kind == "Node" || kind == "ResourceQuota") && wanted == byBuiltins:
		delete(u.Object, "status")
	case kind == "Node":
		field, _, _ := unstructured.NestedFieldNoCopy(u.Object, "status", "conditions")
		conditions, _ := field.([]any)
		for _, condition := range conditions {
			if condition, ok := condition.(map[string]any); ok {
				delete(condition, "lastHeartbeatTime")
			}
		}
	}
}
