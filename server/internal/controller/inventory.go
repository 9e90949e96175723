package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
)

// inventorySync fills the engine's inventory with the kinds that policies read.
type inventorySync struct {
	*Manager
	watched  *kube.Set[engine.Object]
	optional optionalSync
	// specs and wanted are those of the policies in latest.
	specs  map[schema.GroupVersionKind]kube.Spec[engine.Object]
	wanted extents
	// held is what the engine has been told is complete.
	held    extents
	counted map[string]int // the kinds that have a series, with their objects
	// crdsChanged spares a pass for changed objects the reading of all CRDs.
	crdsChanged atomic.Bool

	// changed triggers when the policies or a phase in latest change.
	changed signal
	latest  atomic.Pointer[synced]
}

// synced is how far the inventory of one set of policies has come.
type synced struct {
	policies *engine.Policies
	states   map[schema.GroupVersionKind]kube.State
}

func (m *Manager) addInventorySync() error {
	drainable := new(signal)
	c := &inventorySync{Manager: m, watched: kube.NewSet[engine.Object](m.config.Client, m.config.Namespaces, drainable.Notify)}
	c.optional.watched = kube.NewSet[engine.Object](m.config.Client, m.config.Namespaces, drainable.Notify)
	m.inventory = c
	m.config.Engine.SetCoverage(&engine.Coverage{})
	m.config.Engine.SetComplete(func(*engine.Template, schema.GroupVersionKind) bool { return false })
	crds := m.changes(&apiextensionsv1.CustomResourceDefinition{}, predicate.NewPredicateFuncs(func(client.Object) bool {
		c.crdsChanged.Store(true)
		return true
	}))
	return m.addLoop("context", c.reconcile, drainable, receive(m.config.Policies.Changed()), crds)
}

// ready does not wait for a kind that cannot be listed. The templates that need
// it fail, and hold up nothing else.
func (c *inventorySync) ready() error {
	latest := c.latest.Load()
	if latest == nil || latest.policies != c.config.Engine.Policies() {
		return errors.New("waiting for the watches on context to start")
	}
	if pending := describePending(latest.states, kube.Syncing); pending != "" {
		return fmt.Errorf("waiting for context: %s", pending)
	}
	return nil
}

func (c *inventorySync) reconcile(ctx context.Context) (time.Duration, error) {
	policies := c.config.Engine.Policies()
	if policies == nil {
		return 0, nil
	}
	latest := c.latest.Load()
	reloaded := latest == nil || latest.policies != policies
	if c.crdsChanged.Swap(false) || reloaded {
		crds, err := c.listCRDs(ctx)
		if err != nil {
			c.crdsChanged.Store(true)
			return 0, err
		}
		if reloaded {
			c.specs, c.wanted = inventorySpecs(policies), wantedExtents(policies)
		}
		c.watched.Want(ctx, c.specs, crds)
		c.wantOptional(ctx, policies, reloaded, crds)
	}
	changes, states := c.watched.Drain()
	c.withOptional(states, func() { c.publish(policies, reloaded, changes, c.held.reached(c.wanted, states)) })
	c.record(states)

	c.latest.Store(&synced{policies: policies, states: states})
	if reloaded || !samePhases(latest.states, states) {
		c.changed.Notify()
	}
	return 0, nil
}

// publish gives changes to the engine in the order in which it never takes a partial kind for complete.
func (c *inventorySync) publish(policies *engine.Policies, reloaded bool, changes map[kube.Key]*engine.Object, held extents) {
	differs := !maps.Equal(held, c.held)
	if differs {
		c.config.Engine.SetComplete(c.held.shared(held).isComplete(policies))
	}
	c.store(changes, c.config.Inventory.UpdateCluster)
	if c.held = held; differs || reloaded {
		c.config.Engine.SetComplete(held.isComplete(policies))
	}
}

func (c *inventorySync) store(changes map[kube.Key]*engine.Object, update func(put []*engine.Object, remove []engine.Ref)) {
	if len(changes) == 0 {
		return
	}
	var put []*engine.Object
	var remove []engine.Ref
	for key, value := range changes {
		ref := engine.Ref{APIVersion: key.Kind.GroupVersion().String(), Kind: key.Kind.Kind, Namespace: key.Namespace, Name: key.Name}
		if value == nil {
			remove = append(remove, ref)
		} else {
			put = append(put, value)
		}
	}
	start := time.Now()
	update(put, remove)
	c.config.Metrics.Duration.Observe(time.Since(start).Seconds())
	c.config.Metrics.LastRun.SetToCurrentTime()
}

func (c *inventorySync) record(states map[schema.GroupVersionKind]kube.State) {
	metrics := c.config.Metrics
	counts, watching, intended := map[string]int{}, 0, 0
	for gvk, state := range states {
		// An absent kind is optional, and must not look like a watch that is missing.
		if state.Phase != kube.Absent {
			intended++
		}
		if state.Phase == kube.Synced {
			watching++
			counts[gvk.Kind] += state.Objects
		}
	}
	for kind := range c.counted {
		if _, ok := counts[kind]; !ok {
			metrics.Objects.DeleteLabelValues(kind, "active")
		}
	}
	for kind, n := range counts {
		metrics.Objects.WithLabelValues(kind, "active").Set(float64(n))
	}
	c.counted = counts
	metrics.Watched.Set(float64(watching))
	metrics.Intended.Set(float64(intended))
}

func samePhases(a, b map[schema.GroupVersionKind]kube.State) bool {
	for gvk, state := range a {
		if b[gvk].Phase != state.Phase {
			return false
		}
	}
	return len(a) == len(b)
}
