package auditor

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/kube/scan"
	"github.com/wicket-policy/wicket/server/internal/telemetry"
)

// maxStatusMessage is Gatekeeper's limit.
const maxStatusMessage = 256

type constraintKey struct{ kind, name string }

func keyOf(c *engine.Constraint) constraintKey { return constraintKey{c.Kind, c.Name} }

// violation is an entry of a constraint's status.violations.
type violation struct {
	Group              string          `json:"group"`
	Version            string          `json:"version"`
	Kind               string          `json:"kind"`
	Namespace          string          `json:"namespace,omitempty"`
	Name               string          `json:"name"`
	Message            string          `json:"message"`
	EnforcementAction  string          `json:"enforcementAction"`
	EnforcementActions []engine.Action `json:"enforcementActions,omitempty"`
}

func compareObjects(a, b violation) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func compareViolations(a, b violation) int {
	return cmp.Or(compareObjects(a, b), cmp.Compare(a.Message, b.Message), cmp.Compare(a.EnforcementAction, b.EnforcementAction))
}

// tally counts a constraint's violations, and keeps the smallest few in ascending order.
type tally struct {
	constraint *engine.Constraint
	total      int
	byAction   map[string]int
	sample     []violation
	limit      int
	// trimmed says that the sample has lost some of its end.
	trimmed bool
	// skipped counts objects, and skipReasons counts them for each reason.
	skipped     int
	skipReasons map[string]int
}

type tallies map[constraintKey]*tally

func newTallies(view *scan.View, limit int) tallies {
	all := tallies{}
	for _, c := range view.Policies.Constraints() {
		all.of(c, limit)
	}
	return all
}

// of returns the tally of a constraint, which it begins if there is none.
func (all tallies) of(c *engine.Constraint, limit int) *tally {
	if all[keyOf(c)] == nil {
		all[keyOf(c)] = &tally{constraint: c, byAction: map[string]int{}, limit: limit, skipReasons: map[string]int{}}
	}
	return all[keyOf(c)]
}

// merge adds the tallies of other objects.
func (all tallies) merge(others tallies) {
	for _, other := range others {
		t := all.of(other.constraint, other.limit)
		t.total, t.skipped = t.total+other.total, t.skipped+other.skipped
		for action, n := range other.byAction {
			t.byAction[action] += n
		}
		for reason, n := range other.skipReasons {
			t.skipReasons[reason] += n
		}
		for _, v := range other.sample {
			t.insert(v)
		}
	}
}

// trim keeps of each sample what is in that of the whole, and one more, which tells when the rest is needed again.
// A sample for every constraint in every namespace would outweigh the ledger.
func (all tallies) trim(whole tallies) {
	for key, t := range all {
		if i := slices.IndexFunc(t.sample, whole[key].beyond); i >= 0 && i+1 < len(t.sample) {
			t.sample, t.trimmed = slices.Clone(t.sample[:i+1]), true
		}
	}
}

// lack reports whether what trim has dropped may now belong in a sample of the whole.
func (all tallies) lack(whole tallies) bool {
	for key, t := range all {
		if t.trimmed && !whole[key].beyond(t.sample[len(t.sample)-1]) {
			return true
		}
	}
	return false
}

// beyond reports whether a violation's object comes after those of a full sample.
func (t *tally) beyond(v violation) bool {
	return len(t.sample) == t.limit && (t.limit == 0 || compareObjects(v, t.sample[t.limit-1]) > 0)
}

func (all tallies) sorted() []*tally {
	return slices.SortedFunc(maps.Values(all), func(a, b *tally) int {
		return cmp.Or(cmp.Compare(a.constraint.Kind, b.constraint.Kind), cmp.Compare(a.constraint.Name, b.constraint.Name))
	})
}

// addSkips takes those of one object.
func (all tallies) addSkips(skips []engine.Skip, limit int) {
	for i, skip := range skips {
		t := all.of(skip.Constraint, limit)
		t.skipReasons[skip.Reason]++
		if !slices.ContainsFunc(skips[:i], func(earlier engine.Skip) bool { return earlier.Constraint == skip.Constraint }) {
			t.skipped++
		}
	}
}

func (t *tally) add(ref engine.Ref, f *engine.Finding) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	v := violation{
		Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Namespace: ref.Namespace, Name: ref.Name,
		EnforcementAction: string(f.Action), EnforcementActions: f.Actions,
	}
	if len(f.Actions) > 0 {
		v.EnforcementAction = string(engine.Scoped)
	}
	t.total++
	t.byAction[v.EnforcementAction]++
	if t.beyond(v) {
		return
	}
	v.Message = statusText(f)
	t.insert(v)
}

func (t *tally) insert(v violation) {
	i, _ := slices.BinarySearchFunc(t.sample, v, compareViolations)
	t.sample = slices.Insert(t.sample, i, v)
	t.sample = t.sample[:min(len(t.sample), t.limit)]
}

func statusText(f *engine.Finding) string { return telemetry.Shorten(f.Text(), maxStatusMessage) }
