package scan

import (
	"iter"
	"slices"
	"time"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube"
	"github.com/wicket-policy/wicket/internal/kube/owners"
)

// View is the state of an audit at one moment.
type View struct {
	Policies *engine.Policies
	// Gaps names what the latest attempt could not read or review. Its earlier findings remain.
	Gaps []kube.Gap
	// NotAuditable has the constraints whose findings, or lack of any, say little about admission.
	NotAuditable []engine.Skip

	shelves     []shelf
	breaches    *breaches
	constraints map[constraintKey]*engine.Constraint
	// partial says that a namespace or a selector narrowed the scan, or that it lacked inventory or an optional kind.
	partial bool
	// waiting has the namespaces that are not enforced yet, and of which everything was read.
	waiting []string
}

// View returns the present state. It has only the constraints that the latest scan began with.
// It waits for a scan under new policies, during which totals would mix those with the old.
func (s *Scanner) View() *View {
	s.settled.Lock()
	defer s.settled.Unlock()
	_, unlisted := s.Unlisted()
	v := &View{
		shelves: s.Ledger.byNamespace(), breaches: &s.breaches, constraints: map[constraintKey]*engine.Constraint{},
		partial: s.opts.Namespace != "" || s.opts.LabelSelector != "" || s.opts.FieldSelector != "" || s.opts.SyncedKindsOnly || len(unlisted) > 0,
	}
	var unlistable map[constraintKey]bool
	v.Policies, unlistable, v.Gaps = s.latest()
	unread := map[constraintKey]string{}
	for m := range v.marks {
		if m.unread() {
			unread[m.constraint], v.partial = max(unread[m.constraint], m.message), true
		}
	}
	for section := range v.Sections() {
		for _, e := range section.sorted(func(e *entry) bool { return e.failure() != "" }) {
			v.Gaps = append(v.Gaps, kube.Gap{What: e.member(section.Namespace).Object.String(), Reason: e.failure()})
		}
	}
	if len(v.Gaps)+len(unread)+len(unlisted) == 0 {
		v.waiting = s.waiting(v.Policies)
	}
	for _, c := range v.Policies.Constraints() {
		if len(c.Actions(engine.Audit)) > 0 {
			v.constraints[keyOf(c)] = c
		}
		if reason := whyNotAuditable(c, unlistable[keyOf(c)], unread[keyOf(c)]); reason != "" {
			v.NotAuditable = append(v.NotAuditable, engine.Skip{Constraint: c, Reason: reason})
		}
	}
	return v
}

func whyNotAuditable(c *engine.Constraint, unlistable bool, unread string) string {
	switch {
	case c.FilesOnly:
	case len(c.Actions(engine.Audit)) == 0:
		return "its scopedEnforcementActions leave out audit.gatekeeper.sh"
	case unlistable:
		return "it matches only kinds that exist in requests, and cannot be listed"
	case unread != "":
		return unread
	// A built-in reads the old object only to tell what is new.
	case c.Template.NeedsRequest && !c.Workloads:
		return "it reads the requesting user or the old object, which an audit does not have"
	}
	return ""
}

// namedKinds returns the kinds in a constraint's match, without their groups, or nil if it leaves them open.
func namedKinds(c *engine.Constraint) (kinds []string) {
	var constraint struct {
		Spec struct {
			Match struct {
				Kinds []struct {
					Kinds []string `json:"kinds"`
				} `json:"kinds"`
			} `json:"match"`
		} `json:"spec"`
	}
	if c.Object.Decode(&constraint) != nil {
		return nil
	}
	for _, entry := range constraint.Spec.Match.Kinds {
		if len(entry.Kinds) == 0 {
			return nil
		}
		kinds = append(kinds, entry.Kinds...)
	}
	return kinds
}

// Objects returns the number of objects reviewed.
func (v *View) Objects() int { return count(v.shelves) }

func count(shelves []shelf) (n int) {
	for i := range shelves {
		n += shelves[i].len()
	}
	return n
}

// marks yields those of all objects. One that objects share may come once for all of them.
func (v *View) marks(yield func(mark) bool) {
	for i := range v.shelves {
		for o := range v.shelves[i].outcomes() {
			for _, handle := range o.marks {
				if !yield(handle.Value()) {
					return
				}
			}
		}
	}
}

// Section is the part of a view that lies in one namespace, or in none.
type Section struct {
	Namespace string

	view    *View
	shelves []shelf
}

// Sections returns the namespaces that have objects, in order.
func (v *View) Sections() iter.Seq[Section] {
	return func(yield func(Section) bool) {
		for rest := v.shelves; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].namespace == rest[0].namespace {
				n++
			}
			if !yield(Section{Namespace: rest[0].namespace, view: v, shelves: rest[:n]}) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Version is equal for two Sections of one Scanner and namespace only if they have the same results.
type Version struct {
	policies *engine.Policies
	// Every change raises latest, but for the end of a shelf, which lowers objects.
	latest  uint64
	objects int
}

// Version is much cheaper than Each.
func (s Section) Version() Version {
	v := Version{policies: s.view.Policies, objects: count(s.shelves)}
	for i := range s.shelves {
		v.latest = max(v.latest, s.shelves[i].serial)
	}
	return v
}

// Each passes every object to visit in a stable order, with the findings on a controller's Pods
// moved to their owner. reviewed is false for an owner that was not scanned itself.
func (s Section) Each(visit func(object owners.Object, result *engine.Result, reviewed bool)) {
	entries := s.sorted(func(*entry) bool { return true })
	owners.Fold(len(entries),
		func(i int) owners.Member { return entries[i].member(s.Namespace) },
		func(i int) *engine.Result { return s.view.result(entries[i]) },
		func(i int, object owners.Object, result *engine.Result) { visit(object, result, i >= 0) })
}

func (s Section) sorted(wanted func(*entry) bool) (entries []*entry) {
	for _, shelf := range s.shelves {
		for e := range shelf.entries() {
			if wanted(e) {
				entries = append(entries, e)
			}
		}
	}
	slices.SortFunc(entries, compareEntries)
	return entries
}

func (v *View) result(e *entry) *engine.Result {
	result := &engine.Result{Findings: make([]engine.Finding, 0, len(e.marks))}
	for _, handle := range e.marks {
		m := handle.Value()
		if c := v.constraints[m.constraint]; c != nil {
			m.addTo(result, c, e.name)
		}
	}
	return result
}

// Advice is what an audit says about the policies themselves.
type Advice struct {
	// ReadyForDeny has the warn constraints that nothing violates.
	ReadyForDeny                        []*engine.Constraint
	UnusedExemptions, ExpiredExemptions []string
	// NamespacesReadyForDeny lack the label wicket.dev/mode=deny, and have nothing that it would deny.
	NamespacesReadyForDeny []string
	// Violated has for each violated constraint the namespaces with a violation that no Exemption covers, in order.
	Violated map[*engine.Constraint][]string
}

// Advice calls nothing ready or unused unless the whole cluster was read.
func (v *View) Advice(now time.Time) Advice {
	var advice Advice
	advice.Violated, advice.NamespacesReadyForDeny = v.readiness()
	whole := !v.partial && len(v.Gaps) == 0
	doubted, used := v.usage()
	for c := range advice.Violated {
		doubted[keyOf(c)] = true
	}
	for _, skip := range v.NotAuditable {
		doubted[keyOf(skip.Constraint)] = true
	}
	for _, c := range v.Policies.Constraints() {
		actions := c.Actions(engine.Webhook)
		if whole && len(actions) > 0 && actions[0] == engine.Warn && !doubted[keyOf(c)] {
			advice.ReadyForDeny = append(advice.ReadyForDeny, c)
		}
	}
	for _, x := range v.Policies.Exemptions() {
		if !x.ExpiresAt.IsZero() && !now.Before(x.ExpiresAt) {
			advice.ExpiredExemptions = append(advice.ExpiredExemptions, x.Name)
		} else if whole && !used[x.Name] {
			advice.UnusedExemptions = append(advice.UnusedExemptions, x.Name)
		}
	}
	return advice
}

// usage returns the constraints that skipped some object, and the exemptions that lift a finding.
func (v *View) usage() (doubted map[constraintKey]bool, used map[string]bool) {
	doubted, used = map[constraintKey]bool{}, map[string]bool{}
	for m := range v.marks {
		if m.exemption != "" {
			used[m.exemption] = true
		} else if m.skip {
			doubted[m.constraint] = true
		}
	}
	return doubted, used
}
