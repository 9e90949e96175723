package controller

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/retain"
	"github.com/wicket-policy/wicket/server/internal/policyset"
)

// inventorySpecs says how to watch each kind that policies read from the inventory.
func inventorySpecs(policies *engine.Policies) map[schema.GroupVersionKind]kube.Spec[content] {
	return specsOf(policies, retain.Kinds(policies))
}

func specsOf(policies *engine.Policies, kinds []retain.Kind) map[schema.GroupVersionKind]kube.Spec[content] {
	exclusions, _ := policyset.Exclusions(policies, "sync") // A Config that cannot be decoded has none.
	specs := map[schema.GroupVersionKind]kube.Spec[content]{}
	for _, kind := range kinds {
		specs[kind.GroupVersionKind] = kube.Spec[content]{
			Names:    kind.Names,
			Optional: kind.Optional,
			Variant:  fmt.Sprint(kind.Variant(), exclusions),
			Convert: func(u *unstructured.Unstructured, old *content) (*content, error) {
				if !kind.Admit(u) {
					return nil, nil
				}
				next, err := newContent(u, old)
				if err == nil && next != old {
					next.object = kind.Compact(next.object)
				}
				return next, err
			},
		}
	}
	return specs
}
