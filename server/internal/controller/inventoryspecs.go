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
func inventorySpecs(policies *engine.Policies) map[schema.GroupVersionKind]kube.Spec[engine.Object] {
	return specsOf(policies, retain.Kinds(policies))
}

func specsOf(policies *engine.Policies, kinds []retain.Kind) map[schema.GroupVersionKind]kube.Spec[engine.Object] {
	exclusions, _ := policyset.Exclusions(policies, "sync") // A Config that cannot be decoded has none.
	specs := map[schema.GroupVersionKind]kube.Spec[engine.Object]{}
	for _, kind := range kinds {
		specs[kind.GroupVersionKind] = kube.Spec[engine.Object]{
			Names:    kind.Names,
			Optional: kind.Optional,
			Variant:  fmt.Sprint(kind.Variant(), exclusions),
			Convert: func(u *unstructured.Unstructured, old *engine.Object) (*engine.Object, error) {
				if !kind.Admit(u) {
					return nil, nil
				}
				next, err := kube.Parse(u)
				if err != nil || next.Equal(old) {
					return old, err
				}
				return kind.Compact(next), nil
			},
		}
	}
	return specs
}
