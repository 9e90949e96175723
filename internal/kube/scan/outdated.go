package scan

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
)

// listShare is about how many objects in a list cost as much as one request.
const listShare = 10

// revision is the part of a Ledger that tells which reviews the inventory has overtaken.
type revision struct {
	// unrevised has the outcomes that have come since Revise last began. It stays empty unless Options.Revised.
	unrevised []shelved
	// outdated has the shelves with entries that Revisit is to review again, and some that have had them.
	outdated map[*shelf]bool
	// sample is one of the Bases that Revise last brought forward, and so stands for all.
	sample engine.Basis
}

// shelved is an outcome, and where its entries are.
type shelved struct {
	shelf *shelf
	*outcome
}

// Revise finds the objects on whose review a change of the inventory can bear. It makes no request.
// Its calls must not overlap, and should be frequent: until the next, each version of the inventory stays in memory.
func (s *Scanner) Revise(ctx context.Context) {
	l, latest := s.Ledger, s.engine.Revise()
	l.mu.Lock()
	outcomes := l.unrevised
	if l.unrevised = nil; l.sample == (engine.Basis{}) || !latest.Current(l.sample) {
		outcomes, l.sample = l.all(), engine.Basis{}
	}
	l.mu.Unlock()

	for _, o := range outcomes {
		basis, holds := latest.Update(ctx, o.basis)
		if basis != (engine.Basis{}) {
			l.sample = basis
		}
		l.mu.Lock()
		if o.basis = basis; !holds {
			o.outdated, l.outdated[o.shelf] = true, true
		}
		l.mu.Unlock()
	}
}

// Outdated reports whether Revise has left work for Revisit.
func (s *Scanner) Outdated() bool {
	s.Ledger.mu.Lock()
	defer s.Ledger.mu.Unlock()
	return len(s.Ledger.outdated) > 0
}

// Revisit fetches and reviews the objects that Revise has found. A resource that waits for a list is left to that.
func (s *Scanner) Revisit(ctx context.Context) {
	outdated := s.Ledger.selectOutdated()
	each(s.targets, func(t *target) {
		kind := t.Resource.GroupKind()
		if len(outdated[kind]) == 0 {
			return
		}
		for _, part := range outdated[kind].parts(t.Query, s.Ledger.census(kind)) {
			s.refresh(ctx, t, part)
		}
	})
	s.Ledger.selectOutdated()
}

// selection is some objects of one kind.
type selection map[objectKey]bool

// parts returns the cheapest lists that hold the selection: of the resource, of namespaces, or of single objects.
func (s selection) parts(whole kube.Query, census map[string]int) (parts []part) {
	byNamespace := map[string]selection{}
	for key := range s {
		if byNamespace[key.namespace] == nil {
			byNamespace[key.namespace] = selection{}
		}
		byNamespace[key.namespace][key] = true
	}
	cost, total := 0, 0
	for namespace, n := range census {
		total += n
		q, only := whole, byNamespace[namespace]
		q.Namespace = namespace
		if len(only)*listShare > listShare+n {
			parts, cost = append(parts, part{Query: q, only: only}), cost+listShare+n
			continue
		}
		for key := range only {
			parts, cost = append(parts, part{Query: q.Named(key.name), only: selection{key: true}}), cost+listShare
		}
	}
	if cost > listShare+total {
		return []part{{Query: whole, only: s}}
	}
	return parts
}

// selectOutdated returns the outdated objects by kind, and forgets those that have been replaced or removed.
func (l *Ledger) selectOutdated() map[schema.GroupKind]selection {
	l.mu.Lock()
	defer l.mu.Unlock()
	byKind, left := map[schema.GroupKind]selection{}, map[*shelf]bool{}
	for s := range l.outdated {
		if l.kinds[s.kind][s.namespace] != s {
			continue
		}
		for e := range s.entries() {
			if !e.outdated {
				continue
			}
			if byKind[s.kind] == nil {
				byKind[s.kind] = selection{}
			}
			byKind[s.kind][objectKey{s.namespace, e.name}], left[s] = true, true
		}
	}
	l.outdated = left
	return byKind
}

// census counts the objects of a kind in each namespace.
func (l *Ledger) census(kind schema.GroupKind) map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := map[string]int{}
	for namespace, s := range l.kinds[kind] {
		counts[namespace] = s.len()
	}
	return counts
}

// all needs l.mu.
func (l *Ledger) all() (outcomes []shelved) {
	for _, ofKind := range l.kinds {
		for _, s := range ofKind {
			for o := range s.outcomes() {
				outcomes = append(outcomes, shelved{s, o})
			}
		}
	}
	return outcomes
}
