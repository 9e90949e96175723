package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/retain"
)

// kindSet is a set of kinds.
type kindSet map[schema.GroupVersionKind]bool

// optionalSync follows the kinds that policies can do without. They have watches of their own: no request
// waits for them, and a role that may list only Argo's ConfigMap must go on getting that one.
type optionalSync struct {
	watched *kube.Set[engine.Object]
	specs   map[schema.GroupVersionKind]kube.Spec[engine.Object]
	// covered is what the engine has been told is complete, required kinds included.
	covered kindSet
	// listing says that the first attempt to list some kind has not ended.
	listing atomic.Bool
}

// ReadyToAudit is Ready that also waits for a first attempt to list each kind of optional context.
// A scan that began sooner would have to review every object again.
func (m *Manager) ReadyToAudit() error {
	if err := m.Ready(); err != nil {
		return err
	}
	if m.inventory.optional.listing.Load() {
		return errors.New("waiting for optional context")
	}
	return nil
}

func (c *inventorySync) wantOptional(ctx context.Context, policies *engine.Policies, reloaded bool, crds []apiextensionsv1.CustomResourceDefinition) {
	if reloaded {
		c.optional.specs = specsOf(policies, retain.OptionalKinds(policies, c.config.Options.Cluster.ReadSecrets))
	}
	c.optional.watched.Want(ctx, c.optional.specs, crds)
}

// withOptional publishes the optional context and the coverage around the publication of the required
// context, whose states are given. A kind counts as covered only while all its objects are in the engine.
func (c *inventorySync) withOptional(required map[schema.GroupVersionKind]kube.State, publishRequired func()) {
	changes, states := c.optional.watched.Drain()
	defer c.optional.listing.Store(slices.ContainsFunc(slices.Collect(maps.Values(states)), func(state kube.State) bool {
		return state.Phase == kube.Syncing && state.Err == nil
	}))
	for gvk, state := range required {
		if c.specs[gvk].Names == nil {
			states[gvk] = state
		}
	}
	covered, throughout := kindSet{}, kindSet{}
	for gvk, state := range states {
		if state.Phase == kube.Synced || state.Phase == kube.Absent {
			if covered[gvk] = true; c.optional.covered[gvk] {
				throughout[gvk] = true
			}
		}
	}
	differs := !maps.Equal(covered, c.optional.covered)
	if differs {
		c.config.Engine.SetCoverage(throughout.coverage())
	}
	publishRequired()
	c.store(changes, c.config.Engine.UpdateOptionalContext)
	if c.optional.covered = covered; differs {
		c.config.Engine.SetCoverage(covered.coverage())
	}
}

func (s kindSet) coverage() *engine.Coverage {
	return &engine.Coverage{Kinds: slices.Collect(maps.Keys(s))}
}
