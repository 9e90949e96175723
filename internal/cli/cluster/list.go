package cluster

import (
	"context"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/retain"
)

// parallelLists hides the round trips of a cluster with a CRD for each of many templates.
const parallelLists = 8

// listing is a query, with the function that trims each of its objects or leaves it out, and what came of it.
type listing struct {
	kube.Query
	admit func(*unstructured.Unstructured) bool
	// compact, unless it is nil, gives the form in which an object is kept.
	compact func(*engine.Object) *engine.Object

	// objects is empty if err is set.
	objects []*engine.Object
	err     error
}

// String names what the listing reads. A namespaced object that is asked for by name may be in any namespace.
func (l *listing) String() string {
	if l.Resource.Namespaced && l.Namespace == "" {
		return l.Resource.String() + " of other namespaces"
	}
	return l.Resource.String()
}

func admitAll(u *unstructured.Unstructured) bool {
	retain.DropBookkeeping(u)
	return true
}

// list reads the listings. Those with the same query share one request, and so see the same objects.
func (p *Preparation) list(ctx context.Context, listings ...*listing) {
	byQuery := map[kube.Query][]*listing{}
	for _, l := range listings {
		byQuery[l.Query] = append(byQuery[l.Query], l)
	}
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for query, sharing := range byQuery {
		group.Go(func() error {
			if err := p.fill(ctx, query, sharing); err != nil {
				for _, l := range sharing {
					l.objects, l.err = nil, err
				}
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (p *Preparation) fill(ctx context.Context, query kube.Query, listings []*listing) error {
	add := func(u *unstructured.Unstructured) error {
		for i, l := range listings {
			own := u
			if i < len(listings)-1 {
				own = u.DeepCopy()
			}
			if l.admit(own) {
				obj, err := kube.Parse(own)
				if err != nil {
					return err
				}
				if l.compact != nil {
					obj = l.compact(obj)
				}
				l.objects = append(l.objects, obj)
			}
		}
		return nil
	}
	if p.Tenant && query.Resource.GroupVersionKind == kube.NamespaceKind() {
		own, err := p.client.GetNamespace(ctx, query)
		if own == nil {
			return err
		}
		return add(own)
	}
	_, err := p.client.Each(ctx, query, add)
	return err
}

// gather returns the objects of listings that have been read. Each that failed is a gap, unless a tenant need not have it.
func (p *Preparation) gather(listings ...*listing) (objects []*engine.Object) {
	for _, l := range listings {
		if objects = append(objects, l.objects...); l.err != nil && !p.excused(l) {
			p.Gaps = append(p.Gaps, kube.GapOf(l.Resource.String(), l.err))
		}
	}
	return objects
}
