package workload

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/wicket-policy/wicket/engine/internal/rego"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/engine/internal/workload/argo"
	"github.com/wicket-policy/wicket/engine/internal/workload/draft"
	"github.com/wicket-policy/wicket/engine/internal/workload/podpreset"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// Functions returns what this package adds to Rego. docs/workloads.md describes them.
func Functions() []rego.Function {
	record := types.NewObject(nil, types.NewDynamicProperty(types.S, types.A))
	records := types.NewArray(nil, record)
	return []rego.Function{
		{Name: "argo.outline", Decl: types.NewFunction(types.Args(types.A, types.S, types.A), record), Call: argo.Outline},
		{Name: "argo.faults", Decl: types.NewFunction(types.Args(types.A, types.S, types.A), types.NewSet(record)), Call: argo.Faults},
		{Name: "podpreset.selecting", Decl: types.NewFunction(types.Args(types.A, types.A), records), Call: podpreset.Selecting},
		{Name: "podpreset.overlapping", Decl: types.NewFunction(types.Args(types.A, types.A), records), Call: podpreset.Overlapping},
		{Name: "wicket.find_strings", Decl: types.NewFunction(types.Args(types.A, types.A), records), Call: findStrings},
	}
}

// findStrings is Rego's walk for the case that few strings are of interest: it builds no path for the others.
func findStrings(_ *rego.Call, args []value.Value) (value.Value, error) {
	var found []value.Value
	needles, b := args[1].Elems(), draft.NewBudget()
	marks := marksOf(needles)
	wanted := func(s string) bool {
		return marks.anyIn(s) && slices.ContainsFunc(needles, func(needle value.Value) bool { return strings.Contains(s, needle.Str()) })
	}
	// Most values hold none, which takes no path to learn.
	if glance := draft.NewBudget(); !anyString(glance, args[0], wanted) {
		return value.NewArray(), glance.Err()
	}
	b.WalkStrings(args[0], make(fieldpath.Path, 0, 12), func(path fieldpath.Path, s string) {
		if wanted(s) && b.Spend(draft.NodeCost*len(path)) {
			found = append(found, value.NewObject(value.Pair("field", value.FromPath(path)), value.Text("text", s)))
		}
	})

	return value.NewArray(found...), b.Err()
}

// anyString visits and spends as Budget.WalkStrings does, until a string is wanted.
func anyString(b *draft.Budget, v value.Value, wanted func(string) bool) bool {
	if !b.Spend(draft.NodeCost + len(v.Str())) {
		return false
	}
	for _, elem := range v.Elems() {
		if anyString(b, elem, wanted) {
			return true
		}
	}
	for _, m := range v.Members() {
		if anyString(b, m.Key, wanted) || anyString(b, m.Value, wanted) {
			return true
		}
	}
	return v.Kind() == value.String && wanted(v.Str())
}

// marks has a byte of each needle, so that one pass rules out most strings.
type marks struct {
	bytes [256]bool
	// always is set by an empty needle, which every string holds.
	always bool
}

// marksOf prefers a needle's first byte that is no letter, as keys have few of those.
func marksOf(needles []value.Value) (m marks) {
	for _, needle := range needles {
		s := needle.Str()
		if s == "" {
			return marks{always: true}
		}
		m.bytes[s[max(0, strings.IndexFunc(s, func(r rune) bool { return r < 'a' || r > 'z' }))]] = true
	}
	return m
}

func (m *marks) anyIn(s string) bool {
	for i := range len(s) {
		if m.bytes[s[i]] {
			return true
		}
	}
	return m.always
}
