// Package owners reports the findings on a controller's Pods once, at their top owner.
//
// It concerns only constraints that review workloads, as the built-ins do. They find one mistake
// on a Deployment, on each of its ReplicaSets and on each Pod, and only the first can be edited.
package owners

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/private"
)

// Object identifies a reviewed object or an owner.
type Object struct {
	engine.Ref
	UID string
}

// Member is a reviewed object with its controller, which is zero unless findings move up to it.
type Member struct{ Object, Controller Object }

// MemberOf reads an object's identity and controller. The strings may share the object's memory.
func MemberOf(obj *engine.Object) Member {
	m := Member{Object: Object{Ref: obj.Ref(), UID: obj.UID()}}
	if rank(m.Object) == topRank {
		return m
	}
	if owner, uid, ok := obj.Private(private.Key{}).Controller(); ok && answersFor(owner.Kind, m.Object.Kind) {
		m.Controller = Object{Ref: owner, UID: uid}
	}
	return m
}

const (
	podRank = iota
	// revisionRank holds the kinds that an owner stamps out from its own template.
	revisionRank
	topRank
)

func rank(o Object) int {
	group, _, _ := strings.Cut(o.APIVersion, "/")
	switch {
	case o.APIVersion == "v1" && o.Kind == "Pod":
		return podRank
	case group == "apps" && o.Kind == "ReplicaSet", group == "batch" && o.Kind == "Job", group == "argoproj.io" && o.Kind == "Workflow":
		return revisionRank
	}
	return topRank
}

func answersFor(owner, kind string) bool {
	switch kind {
	case "ReplicaSet":
		return owner == "Deployment"
	case "Job":
		return owner == "CronJob"
	case "Workflow":
		return owner == "CronWorkflow"
	}
	// A Node "controls" its static Pods, and a Pod may control others, but neither defines them.
	return owner != "Node" && owner != "Pod"
}

// Fold passes each of n members to yield with its result after folding, Pods first and otherwise
// in order. Owners that are not members follow, with the index -1. It calls get at most twice for
// a member and result once, and holds no result past its yield.
func Fold(n int, get func(i int) Member, result func(i int) *engine.Result, yield func(i int, o Object, r *engine.Result)) {
	var ranks [topRank + 1][]int
	for i := range n {
		r := rank(get(i).Object)
		ranks[r] = append(ranks[r], i)
	}
	f := folder{}
	for _, i := range slices.Concat(ranks[:]...) {
		m, folded := get(i), *result(i)
		folded.Findings = f.fold(m, &folded)
		yield(i, m.Object, &folded)
	}
	for _, p := range f.sorted() {
		yield(-1, p.owner, &engine.Result{Findings: p.settle(&engine.Result{}, false)})
	}
}

// folder holds the findings that are on their way up to each owner.
type folder map[engine.Ref]*pending

// pending is an owner, with the findings that have moved up to it.
type pending struct {
	owner    Object
	findings []ownedFinding
}

// ownedFinding is a finding that an owner takes over from what it owns.
type ownedFinding struct {
	engine.Finding
	// from is the kind that had the finding, and name the first such object.
	from, name string
	// templated marks a Pod's finding that its revision's template explains.
	templated bool
}

// key leaves out the version, in which an owner reference and its owner may differ.
func key(o Object) engine.Ref {
	ref := o.Ref
	ref.APIVersion, _, _ = strings.Cut(ref.APIVersion, "/")
	return ref
}

func (f folder) fold(m Member, result *engine.Result) []engine.Finding {
	findings, fromOwned := result.Findings, cmp.Or(f[key(m.Object)], &pending{})
	delete(f, key(m.Object))
	if m.Controller == (Object{}) {
		return append(slices.Clip(findings), fromOwned.settle(result, true)...)
	}
	for _, owned := range fromOwned.findings {
		owned.templated = covered(owned.Finding, findings)
		f.pass(m.Controller, owned)
	}
	var kept []engine.Finding
	for _, finding := range findings {
		if finding.Constraint.Workloads {
			f.pass(m.Controller, ownedFinding{Finding: finding, from: m.Object.Kind, name: m.Object.Name})
		} else {
			kept = append(kept, finding)
		}
	}
	return kept
}

func (f folder) pass(to Object, owned ownedFinding) {
	p := f[key(to)]
	if p == nil {
		p = &pending{owner: to}
		f[key(to)] = p
	}
	if !slices.ContainsFunc(p.findings, owned.repeats) {
		p.findings = append(p.findings, owned)
	}
}

func (owned ownedFinding) repeats(other ownedFinding) bool {
	return owned.Constraint == other.Constraint && owned.Container == other.Container && owned.Field == other.Field &&
		owned.from == other.from && owned.templated == other.templated &&
		(owned.Message == other.Message || strings.ReplaceAll(owned.Message, owned.name, other.name) == other.Message)
}

// covered reports whether an owner already has a finding for the same constraint and container.
// The wording may differ, since the owner knows more, such as the number of replicas.
func covered(finding engine.Finding, own []engine.Finding) bool {
	return slices.ContainsFunc(own, func(o engine.Finding) bool {
		return o.Constraint == finding.Constraint && o.Container == finding.Container &&
			(o.Action != engine.Notice || finding.Action == engine.Notice) && !onlyWarns(o, finding)
	})
}

// onlyWarns reports whether an owner has a warning for a denial of its Pod, because its kind is
// not enforced. An ExpansionTemplate that sets the action has done so on purpose.
func onlyWarns(own, owned engine.Finding) bool {
	return own.Action == engine.Warn && owned.Action == engine.Deny && !strings.HasPrefix(own.Message, "[Implied by ")
}

// unjudged reports whether an owner lacks a finding only because it was exempted or skipped, which its Pods were not.
func unjudged(finding engine.Finding, own *engine.Result) bool {
	return covered(finding, own.Exempted) ||
		slices.ContainsFunc(own.Skipped, func(skip engine.Skip) bool { return skip.Constraint == finding.Constraint })
}

// settle returns the findings that the owner gains, given its own. An owner that was reviewed
// speaks for its revisions. If it is clean and Pods of an old revision are not, it has been fixed
// and is rolling out: that is a notice.
func (p *pending) settle(own *engine.Result, reviewed bool) []engine.Finding {
	var gained []engine.Finding
	for _, owned := range p.findings {
		fromPod := owned.from == "Pod"
		if covered(owned.Finding, own.Findings) || reviewed && !fromPod || !reviewed && owned.templated {
			continue
		}
		where := "its " + owned.from + "s"
		if owned.templated && !unjudged(owned.Finding, own) {
			where, owned.Action, owned.Actions = "Pods of an earlier revision", engine.Notice, nil
		}
		if owned.Field != "" {
			where += ", at " + owned.Field
		}
		owned.Message, owned.Field = owned.Message+" (in "+where+")", ""
		owned.Patch, owned.Edits = nil, nil // They are those of another object.
		gained = append(gained, owned.Finding)
	}
	return gained
}

func (f folder) sorted() []*pending {
	return slices.SortedFunc(maps.Values(f), func(a, b *pending) int {
		return cmp.Or(cmp.Compare(a.owner.String(), b.owner.String()), cmp.Compare(a.owner.APIVersion, b.owner.APIVersion))
	})
}
