package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/retain"
)

// inventoryKind is a kind that an engine wants, with the listings that give its objects. One that the cluster lacks has none.
type inventoryKind struct {
	retain.Kind
	listings []*listing
	// broken has the APIs that might serve the kind, and did not answer.
	broken []kube.Gap
	// confined says that only a tenant's own objects are asked for.
	confined bool
}

func (k inventoryKind) unread() bool {
	return len(k.broken) > 0 || slices.ContainsFunc(k.listings, func(l *listing) bool { return l.err != nil })
}

// loadInventory gives each engine what its policies need, from one list of each kind.
func (p *Preparation) loadInventory(ctx context.Context, engines []*engine.Engine) {
	wanted := make([][]inventoryKind, len(engines))
	var listings []*listing
	for i, e := range engines {
		for _, kind := range slices.Concat(retain.Kinds(e.Policies()), retain.OptionalKinds(e.Policies(), p.opts.ReadSecrets)) {
			planned := p.plan(kind)
			wanted[i], listings = append(wanted[i], planned), append(listings, planned.listings...)
		}
	}
	p.list(ctx, listings...)
	for i, e := range engines {
		p.give(e, wanted[i])
	}
}

func (p *Preparation) plan(kind retain.Kind) inventoryKind {
	planned := inventoryKind{Kind: kind}
	resource, served := p.Catalog.Find(kind.GroupVersionKind)
	if !served {
		planned.broken = p.Catalog.Gaps([]schema.GroupKind{kind.GroupKind()})
		return planned
	}
	if kind.Names == nil {
		whole := &listing{admit: kind.Admit, compact: kind.Compact}
		whole.Query, planned.confined = p.confine(kube.Query{Resource: resource})
		planned.listings = []*listing{whole}
	}
	for _, name := range kind.Names {
		planned.listings = append(planned.listings, &listing{Query: kube.Query{Resource: resource}.Named(name), admit: kind.Admit})
	}
	return planned
}

// give fills an engine's inventory, and tells it which kinds it has in full. A required kind that could not be
// read stays pending. An optional one is no gap: the checks that need it say that they were skipped.
func (p *Preparation) give(e *engine.Engine, kinds []inventoryKind) {
	var required, optional []*engine.Object
	var pending, confined, covered []schema.GroupVersionKind
	for _, kind := range kinds {
		if kind.Optional {
			for _, l := range kind.listings {
				optional = append(optional, l.objects...)
			}
		} else {
			required, p.Gaps = append(required, p.gather(kind.listings...)...), append(p.Gaps, kind.broken...)
		}
		for _, l := range kind.listings {
			if p.excused(l) {
				p.closedInventory = append(p.closedInventory, l.String())
			}
		}
		// A tenant's own Namespace says nothing of the others, over which budgets are summed.
		switch unread := kind.unread() || kind.confined && kind.GroupVersionKind == kube.NamespaceKind(); {
		case unread && !kind.Optional:
			pending = append(pending, kind.GroupVersionKind)
		case unread, kind.Names != nil:
		case kind.confined && (optionalToOthers(e.Policies(), kind.GroupVersionKind) || hidesAutoscaler(kind, kinds)):
		default:
			covered = append(covered, kind.GroupVersionKind)
		}
		if kind.confined {
			confined = append(confined, kind.GroupVersionKind)
		}
	}
	p.objects = slices.Concat(p.objects, required, optional)
	e.UpdateInventory(required, nil)
	e.UpdateOptionalContext(optional, nil)
	setConfined(e, pending, confined)
	e.SetCoverage(&engine.Coverage{Kinds: covered})
}
