package policies_test

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/wicket-policy/wicket/engine"
)

// A fault denies, so no object, however malformed, may make a built-in fail.
// Each field of the manual's examples, context included, takes each wrong shape in turn.
func TestMalformedObjectsAreNoFault(t *testing.T) {
	junk := []any{nil, true, -1.5, "", "x", []any{}, []any{nil, "x", map[string]any{}}, map[string]any{}, map[string]any{"name": []any{}}}
	e := load(t, engine.New(engine.Options{}))
	for _, template := range e.Policies().Templates() {
		t.Run(template.Kind, func(t *testing.T) {
			for _, heading := range []string{"Bad", "Good"} {
				objects := withPolicies(t, e, example(t, page(t, template.Kind), heading))
				for i, original := range objects {
					var content map[string]any
					if err := original.Decode(&content); err != nil {
						t.Fatal(err)
					}
					eachField(content, func(set func(any)) {
						for _, wrong := range junk {
							set(wrong)
							if broken, err := engine.ParseObject(asJSON(t, content)); err == nil {
								objects[i] = broken
								requireReadable(t, check(t, e, template.Kind, objects))
							}
						}
					})
					objects[i] = original
				}
			}
		})
	}
}

// misprint is what sprintf makes of a number where it expects a string.
var misprint = regexp.MustCompile(`%![sq]\(`)

func requireReadable(t *testing.T, findings []engine.Finding) {
	t.Helper()
	for _, f := range findings {
		if misprint.MatchString(f.Text()) {
			t.Errorf("a finding is misprinted: %s", f.Text())
		}
	}
}

// eachField lets visit overwrite each field and element in turn, and puts the original back.
func eachField(node any, visit func(set func(any))) {
	try := func(child any, set func(any)) {
		eachField(child, visit)
		visit(set)
		set(child)
	}
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			try(node[key], func(v any) { node[key] = v })
		}
	case []any:
		for i := range node {
			try(node[i], func(v any) { node[i] = v })
		}
	}
}
