package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/policyfiles"
	"github.com/wicket-policy/wicket/internal/scan"
)

// parallelLists hides the round trips of a cluster with a CRD for each of many templates.
const parallelLists = 8

// preparation gives an engine what Wicket's controllers would, were they installed.
type preparation struct {
	client  *scan.Client
	catalog *scan.Catalog
	engine  *engine.Engine

	mu   sync.Mutex
	gaps []scan.Gap
}

func policyKinds() []schema.GroupKind {
	return []schema.GroupKind{
		{Group: "templates.gatekeeper.sh", Kind: "ConstraintTemplate"},
		{Group: "constraints.gatekeeper.sh", Kind: "*"},
		{Group: "config.gatekeeper.sh", Kind: "Config"},
		{Group: "syncset.gatekeeper.sh", Kind: "SyncSet"},
		{Group: "expansion.gatekeeper.sh", Kind: "ExpansionTemplate"},
		{Group: "externaldata.gatekeeper.sh", Kind: "Provider"},
		{Group: "wicket.dev", Kind: "Exemption"},
	}
}

// loadPolicies fails for a broken file. A broken policy in the cluster is a gap, and the rest still run.
func (p *preparation) loadPolicies(ctx context.Context, bundle *policyfiles.Bundle) error {
	p.gaps = p.catalog.Gaps(policyKinds())
	var queries []scan.Query
	for _, resource := range p.catalog.Select(policyKinds()) {
		queries = append(queries, scan.Query{Resource: resource})
	}
	installed, _ := p.listAll(ctx, queries, nil)
	installed = p.oneConfig(installed)
	var refused []error
	for _, failure := range p.engine.LoadEach(ctx, slices.Concat(bundle.Builtins, installed, bundle.Policies.Objects())...) {
		if slices.Contains(installed, failure.Object) {
			p.gaps = append(p.gaps, scan.Gap{What: failure.Object.Ref().String(), Reason: "this policy does not load: " + failure.Err.Error()})
		} else {
			refused = append(refused, bundle.Locate(failure))
		}
	}
	return errors.Join(refused...)
}

// oneConfig keeps the Config that counts, which is the one named "config" in the install namespace.
// From outside that namespace is unknown, so with several the usual ones decide.
func (p *preparation) oneConfig(policies []*engine.Object) []*engine.Object {
	var configs, rest []*engine.Object
	for _, obj := range policies {
		if ref := obj.Ref(); ref.Kind != "Config" || ref.Namespace == "" {
			rest = append(rest, obj)
		} else if ref.Name == "config" {
			configs = append(configs, obj)
		}
	}
	if len(configs) <= 1 {
		return append(rest, configs...)
	}
	for _, namespace := range []string{"wicket-system", "gatekeeper-system"} {
		if i := slices.IndexFunc(configs, func(obj *engine.Object) bool { return obj.Ref().Namespace == namespace }); i >= 0 {
			return append(rest, configs[i])
		}
	}
	p.gaps = append(p.gaps, scan.Gap{What: "configs.config.gatekeeper.sh", Reason: "several namespaces have a Config, so none was used"})
	return rest
}

// loadContext fills the inventory, and returns the kinds that exist but could not be read.
func (p *preparation) loadContext(ctx context.Context) (missing []schema.GroupVersionKind) {
	policies := p.engine.Policies()
	var queries []scan.Query
	for _, kind := range policies.Context() {
		if resource, ok := p.catalog.Find(kind); ok {
			queries = append(queries, contextQueries(resource, policies.ContextNames(kind))...)
		} else if gaps := p.catalog.Gaps([]schema.GroupKind{kind.GroupKind()}); len(gaps) > 0 {
			p.gaps, missing = append(p.gaps, gaps...), append(missing, kind)
		}
	}
	objects, failed := p.listAll(ctx, queries, policies.Synced())
	p.engine.UpdateInventory(slices.DeleteFunc(objects, func(obj *engine.Object) bool {
		ref := obj.Ref()
		if ref.APIVersion == "v1" && ref.Kind == "Namespace" {
			return policies.Excludes("sync", ref.Name)
		}
		return policies.Excludes("sync", ref.Namespace)
	}), nil)
	return append(missing, failed...)
}

func contextQueries(resource scan.Resource, names []string) []scan.Query {
	if names == nil {
		return []scan.Query{{Resource: resource}}
	}
	queries := make([]scan.Query, len(names))
	for i, name := range names {
		queries[i] = scan.Query{Resource: resource, FieldSelector: "metadata.name=" + name}
	}
	return queries
}

// slim drops the bulk that policies have no use for, since context stays in memory. It is most of a Node.
// As in the cluster, a Secret keeps its data only if the Config or a SyncSet lists that kind.
func slim(obj *engine.Object, synced bool) *engine.Object {
	var content map[string]any
	if data, err := obj.MarshalJSON(); err != nil || json.Unmarshal(data, &content) != nil {
		return obj
	}
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	unstructured.RemoveNestedField(content, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	switch ref := obj.Ref(); {
	case ref.APIVersion != "v1":
	case ref.Kind == "Node":
		unstructured.RemoveNestedField(content, "status", "images")
	case ref.Kind == "Secret" && !synced:
		delete(content, "data")
	}
	data, err := json.Marshal(content)
	if err != nil {
		return obj
	}
	slimmed, _ := engine.ParseObject(data)
	return cmp.Or(slimmed, obj)
}

// listAll returns the objects of the queries that could be listed in full, and the kinds of the others.
func (p *preparation) listAll(ctx context.Context, queries []scan.Query, synced []schema.GroupVersionKind) (all []*engine.Object, failed []schema.GroupVersionKind) {
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for _, query := range queries {
		resource := query.Resource
		group.Go(func() error {
			var objects []*engine.Object
			err := p.client.Each(ctx, query, func(obj *engine.Object) {
				objects = append(objects, slim(obj, slices.Contains(synced, resource.GroupVersionKind)))
			})
			p.mu.Lock()
			defer p.mu.Unlock()
			if err != nil {
				p.gaps, failed = append(p.gaps, scan.Gap{What: resource.String(), Reason: err.Error()}), append(failed, resource.GroupVersionKind)
			} else {
				all = append(all, objects...)
			}
			return nil
		})
	}
	_ = group.Wait()
	return all, failed
}
