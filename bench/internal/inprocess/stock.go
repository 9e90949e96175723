package inprocess

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wicket-policy/wicket/bench/internal/size"
	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/policies"
)

func builtins() ([]*engine.Object, error) {
	templates, errTemplates := policies.Templates()
	defaults, errDefaults := policies.Defaults()
	return slices.Concat(templates, defaults), errors.Join(errTemplates, errDefaults)
}

// policies returns the library's policies, or else the built-in ones with a small cluster.
func (c Config) policies() ([]*engine.Object, []*unstructured.Unstructured, error) {
	if c.Library != nil {
		return c.Library.Policies(), nil, nil
	}
	objects, err := builtins()
	return objects, cluster(10), err
}

// AgainstStock times all the policies on the Pod.
func (c Config) AgainstStock(ctx context.Context) ([]Row, error) {
	objects, inventory, err := c.policies()
	if err != nil {
		return nil, err
	}
	requests, err := c.podRequests()
	if err != nil {
		return nil, err
	}
	r, matched, err := stockRow(ctx, objects, inventory, requests, c.Duration)
	r.work = fmt.Sprintf("%d built-in constraints on a Pod", matched)
	if c.Library != nil {
		r.work, r.goal = fmt.Sprintf("%d library constraints on a Pod", matched), goal{faster: 40}
	}
	return []Row{r}, err
}

// EachTemplate times each template of the library alone, on its own examples.
func (c Config) EachTemplate(ctx context.Context) ([]Row, error) {
	var rows []Row
	for _, e := range c.Library {
		work := e.constraint.Ref().Kind
		var inventory []*unstructured.Unstructured
		if e.referential() {
			if len(e.inventory) == 0 {
				return nil, fmt.Errorf("%s reads the inventory, but its samples have none", work)
			}
			inventory, work = e.grownInventory(c.Size.Inventory), work+", "+size.Text(c.Size.Inventory)+" objects"
		}
		requests, err := newRequests(e.examples...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", work, err)
		}
		r, _, err := stockRow(ctx, []*engine.Object{e.template, e.constraint}, inventory, requests, c.Duration/10)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", work, err)
		}
		r.work, r.goal = "  "+work, goal{faster: 1}
		rows = append(rows, r)
	}
	return rows, nil
}

// stockRow times Wicket and the stock driver on those requests that some
// constraint matches. It also returns how many match the first.
func stockRow(ctx context.Context, objects []*engine.Object, inventory []*unstructured.Unstructured, requests []*request, duration time.Duration) (Row, int, error) {
	r := Row{against: "stock driver"}
	w, err := newWicket(ctx, objects, inventory)
	if err != nil {
		return r, 0, err
	}
	s, err := newStock(ctx, w, inventory, requests)
	if err != nil {
		return r, 0, err
	}
	if requests = slices.DeleteFunc(requests, func(r *request) bool { return len(s.matched[r]) == 0 }); len(requests) == 0 {
		return r, 0, errors.New("no constraint matches any request")
	}
	r.wicket, r.baseline, err = compare(ctx, requests, w.review, s.review, duration)
	return r, len(s.matched[requests[0]]), err
}
