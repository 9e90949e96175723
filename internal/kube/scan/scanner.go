// Package scan reviews the objects of a live cluster, for `wicket audit` and the in-cluster audit.
//
// Objects stream from the API server to the engine one at a time and are then dropped. What stays
// is a Ledger of their names and findings, and a list of whatever could not be read.
package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/owners"
)

// parallelLists hides the round trips of the many kinds that have few objects.
const parallelLists = 4

// Options narrow and observe a Scanner. The zero value scans the whole cluster.
type Options struct {
	Namespace, LabelSelector, FieldSelector string
	// SyncedKindsOnly scans only the kinds that the Config or a SyncSet lists.
	SyncedKindsOnly bool
	// Namespaces is a cache that the caller runs. Without one each scan lists them.
	Namespaces *kube.Namespaces
	Progress   Progress
	// Revised says that the caller will call Revise, for which each review has to record what it reads.
	Revised bool
	// OnEvaluated is told what each review took. Calls are concurrent.
	OnEvaluated func([]engine.Evaluation)
}

// Progress is told how many objects are to come, and how many are done. Calls are concurrent.
type Progress interface {
	Expect(n int)
	Add(n int)
}

// Scanner keeps a Ledger true to a cluster. Calls of Scan, Rescan, Revisit and Follow must not overlap; View and Revise may.
type Scanner struct {
	Ledger *Ledger

	client     *kube.Client
	engine     *engine.Engine
	opts       Options
	namespaces *kube.Namespaces
	// lookups has, by name, the answer for each Namespace that the cache lacked.
	lookups sync.Map
	// follow starts a target's watch. It is nil until Follow is called.
	follow func(*target)
	// compared, unless it is nil, has other policies whose kinds are scanned too.
	compared *engine.Policies
	breaches breaches
	// settled is held throughout a scan under other policies than those of the scan before.
	settled sync.Mutex

	mu      sync.Mutex
	targets []*target
	// policies are those that the latest scan began with. A constraint added since has no results yet.
	policies *engine.Policies
	// unlistable has the constraints among them that match only kinds which cannot be listed.
	unlistable map[constraintKey]bool
	// namespaceReaders has those among them that cannot decide without an object's Namespace.
	namespaceReaders map[constraintKey]bool
	// unavailable has the broken APIs of the latest scan, and failures the resources whose latest list failed.
	unavailable []kube.Gap
	failures    map[string]error
	// unselected has the kinds that the latest scan left out. optional has, by resource, those
	// that it took only to warn about: a failure to list one is no gap.
	unselected []schema.GroupKind
	optional   map[string]schema.GroupKind
	// unreadNamespace is the first failure to read Namespaces since the latest scan began. As a rule all have one cause.
	unreadNamespace error
}

// New returns a Scanner for an engine whose policies are loaded.
func New(client *kube.Client, e *engine.Engine, opts Options) *Scanner {
	return &Scanner{
		Ledger: newLedger(), client: client, engine: e, opts: opts,
		namespaces: cmp.Or(opts.Namespaces, kube.NewNamespaces(client)), policies: e.Policies(), failures: map[string]error{},
	}
}

// Scan reviews every object of the kinds that constraints match. What cannot be read keeps its
// findings and shows in View.Gaps. An error means that nothing was scanned, or that ctx ended.
func (s *Scanner) Scan(ctx context.Context) error { return s.ScanEach(ctx, nil) }

// Visitor is given an object with its result, of which the ledger keeps only a part. Calls are concurrent.
type Visitor func(context.Context, *engine.Object, *engine.Result)

// ScanEach is Scan that passes each object that it has reviewed to visit, unless that is nil.
func (s *Scanner) ScanEach(ctx context.Context, visit Visitor) error {
	catalog, err := s.client.Discover(ctx)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unavailable = []kube.Gap{{What: "the cluster", Reason: err.Error()}}
		return err
	}
	policies := s.engine.Policies()
	if before, _, _ := s.latest(); policies != before {
		s.settled.Lock()
		defer s.settled.Unlock()
	}
	targets := s.retarget(catalog, policies)
	s.readNamespaces(ctx, targets)
	each(targets, func(t *target) { s.refresh(ctx, t, part{Query: t.Query, visit: visit}) })
	return ctx.Err()
}

// retarget chooses the resources to scan, and forgets those that no longer exist or matter.
func (s *Scanner) retarget(catalog *kube.Catalog, policies *engine.Policies) []*target {
	patterns, warnOnly := s.patterns(policies), policies.WarnOnlyKinds(engine.Audit)
	if s.compared != nil {
		patterns, warnOnly = slices.Concat(patterns, s.patterns(s.compared)), slices.Concat(warnOnly, s.compared.WarnOnlyKinds(engine.Audit))
	}
	needed, wanted := catalog.Select(patterns), patterns
	if !s.opts.SyncedKindsOnly {
		wanted = slices.Concat(patterns, warnOnly)
	}
	selected := catalog.Select(wanted)
	targets := s.plan(selected)
	for _, old := range s.targets {
		if i := slices.IndexFunc(targets, func(t *target) bool { return t.Query == old.Query }); i >= 0 {
			targets[i] = old
		} else {
			old.stopFollowing()
		}
	}
	readers, unlistable := namespaceReaders(policies), map[constraintKey]bool{}
	for _, c := range policies.Constraints() {
		unlistable[keyOf(c)] = catalog.ListsNone(namedKinds(c))
	}
	s.Ledger.dropKinds(func(kind schema.GroupKind) bool {
		return !catalog.IsBroken(kind.Group) &&
			!slices.ContainsFunc(targets, func(t *target) bool { return t.Resource.GroupKind() == kind })
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.policies, s.unlistable, s.targets, s.unavailable = policies, unlistable, targets, catalog.Gaps(patterns)
	s.namespaceReaders = readers
	s.unselected, s.optional = nil, map[string]schema.GroupKind{}
	for _, r := range catalog.Select([]schema.GroupKind{{Group: "*", Kind: "*"}}) {
		if !slices.Contains(selected, r) {
			s.unselected = append(s.unselected, r.GroupKind())
		} else if !slices.Contains(needed, r) {
			s.optional[r.String()] = r.GroupKind()
		}
	}
	maps.DeleteFunc(s.failures, func(name string, _ error) bool {
		return !slices.ContainsFunc(targets, func(t *target) bool { return t.Resource.String() == name })
	})
	return targets
}

// Rescan reviews one namespace again, for the kinds of the latest Scan.
func (s *Scanner) Rescan(ctx context.Context, namespace string) {
	each(s.targets, func(t *target) {
		q := t.Query
		q.Namespace = namespace
		if q.Resource.Namespaced {
			s.refresh(ctx, t, part{Query: q})
		}
	})
}

func each(targets []*target, do func(*target)) {
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for _, t := range targets {
		group.Go(func() error {
			do(t)
			return nil
		})
	}
	_ = group.Wait()
}

func (s *Scanner) patterns(policies *engine.Policies) []schema.GroupKind {
	patterns := policies.Kinds(engine.Audit)
	if !s.opts.SyncedKindsOnly {
		return patterns
	}
	var synced []schema.GroupKind
	for _, kind := range policies.Context() {
		if kind.Listed && slices.ContainsFunc(patterns, func(p schema.GroupKind) bool { return kube.Matches(p, kind.GroupKind()) }) {
			synced = append(synced, kind.GroupKind())
		}
	}
	return synced
}

// plan returns the lists to make.
func (s *Scanner) plan(resources []kube.Resource) (targets []*target) {
	for _, r := range resources {
		t := newTarget(kube.Query{Resource: r, Namespace: s.opts.Namespace, LabelSelector: s.opts.LabelSelector, FieldSelector: s.opts.FieldSelector})
		if t.isNamespaces() {
			t.Query = t.Named(t.Namespace)
		} else if !r.Namespaced && t.Namespace != "" {
			continue
		}
		targets = append(targets, t)
	}
	return targets
}

// review reviews an object, and returns the function that enters it in the ledger. Nothing else is kept of it.
func (s *Scanner) review(ctx context.Context, obj *engine.Object, visit Visitor) (store func()) {
	member := owners.MemberOf(obj)
	namespace, unread := s.namespaceOf(ctx, member.Object.Namespace)
	result, basis, err := s.decide(ctx, engine.ObjectRequest(obj), engine.ReviewOptions{Point: engine.Audit, Namespace: namespace})
	if err == nil {
		skipUnread(result, s.doubted(unread))
		if visit != nil {
			visit(ctx, obj, result)
		}
		if s.opts.OnEvaluated != nil {
			s.opts.OnEvaluated(result.Evaluated)
		}
	}
	if s.opts.Progress != nil {
		s.opts.Progress.Add(1)
	}
	return func() {
		switch {
		case ctx.Err() != nil:
		case err == nil && result.Excluded:
			s.Ledger.remove(member.Object.Ref)
		default:
			s.Ledger.put(member, result, basis, err)
		}
	}
}

func (s *Scanner) decide(ctx context.Context, request *engine.Request, options engine.ReviewOptions) (*engine.Result, engine.Basis, error) {
	if s.opts.Revised {
		return s.engine.ReviewWithBasis(ctx, request, options)
	}
	result, err := s.engine.Review(ctx, request, options)
	return result, engine.Basis{}, err
}

// doubted returns the constraints that cannot decide on an object, given why its Namespace was not read.
func (s *Scanner) doubted(unread error) map[constraintKey]bool {
	if unread == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.namespaceReaders
}

func (s *Scanner) setFailure(t *target, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := t.Resource.String()
	if (s.failures[name] == nil) != (err == nil) {
		s.Ledger.changed.send()
	}
	if s.failures[name] = err; err == nil {
		delete(s.failures, name)
	}
}

func (s *Scanner) latest() (policies *engine.Policies, unlistable map[constraintKey]bool, gaps []kube.Gap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	gaps = slices.Clone(s.unavailable)
	for name, err := range s.failures {
		if _, optional := s.optional[name]; !optional {
			gaps = append(gaps, kube.GapOf(name, err))
		}
	}
	if s.unreadNamespace != nil {
		gaps = append(gaps, kube.GapOf("namespaces", s.unreadNamespace))
	}
	return s.policies, s.unlistable, kube.MergeGaps(gaps)
}

// isOptional reports whether a target can wait for the next scan if its list fails.
func (s *Scanner) isOptional(t *target) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, optional := s.optional[t.Resource.String()]
	return optional
}

// Unlisted returns the kinds that the latest scan left out, and those that it could do without and failed to list.
func (s *Scanner) Unlisted() (leftOut, failed []schema.GroupKind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.failures {
		if kind, optional := s.optional[name]; optional {
			failed = append(failed, kind)
		}
	}
	return s.unselected, failed
}
