package policies_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/engine"
)

const manual = "../docs/policies"

// page returns the manual's page for a kind.
func page(t *testing.T, kind string) string {
	t.Helper()
	name := strings.ToLower(strings.TrimPrefix(kind, "Wicket")) + ".md"
	if index := must[[]byte](t)(os.ReadFile(filepath.Join(manual, "README.md"))); !strings.Contains(string(index), "("+name+")") {
		t.Errorf("the index does not link to %s", name)
	}
	return string(must[[]byte](t)(fs.ReadFile(os.DirFS(manual), name)))
}

// example returns the objects in the first YAML block under a heading.
func example(t *testing.T, page, heading string) []*engine.Object {
	t.Helper()
	block := regexp.MustCompile("(?s)\n## " + heading + "\n.*?```yaml[^\n]*\n(.*?)```").FindStringSubmatch(page)
	if block == nil {
		t.Fatalf("the page has no YAML under %q", heading)
	}
	return parse(t, block[1])
}

// withPolicies loads the policies among objects beside the built-ins, and returns the rest.
func withPolicies(t *testing.T, e *engine.Engine, objects []*engine.Object) []*engine.Object {
	t.Helper()
	load(t, e, slices.DeleteFunc(slices.Clone(objects), func(o *engine.Object) bool { return !o.IsPolicy() })...)
	return slices.DeleteFunc(objects, (*engine.Object).IsPolicy)
}

// check reviews objects as wicket check does, and returns the findings of one kind of constraint.
func check(t *testing.T, e *engine.Engine, kind string, objects []*engine.Object) []engine.Finding {
	t.Helper()
	e.UpdateInventory(objects, nil)
	var findings []engine.Finding
	var refs []engine.Ref
	for _, object := range objects {
		findings = append(findings, review(t, e, kind, object).Findings...)
		refs = append(refs, object.Ref())
	}
	e.UpdateInventory(nil, refs)
	return findings
}

func TestTheManualsExamplesHold(t *testing.T) {
	e := load(t, engine.New(engine.Options{}))
	for _, template := range e.Policies().Templates() {
		t.Run(template.Kind, func(t *testing.T) {
			text := page(t, template.Kind)
			bad := check(t, e, template.Kind, withPolicies(t, e, example(t, text, "Bad")))
			if len(bad) == 0 {
				t.Error("the bad example has no finding")
			}
			for _, f := range bad {
				if f.Field == "" || f.Fix == "" {
					t.Errorf("a finding lacks its field or fix: %s", f.Text())
				}
			}
			for _, f := range check(t, e, template.Kind, withPolicies(t, e, example(t, text, "Good"))) {
				t.Errorf("the good example has a finding: %s", f.Text())
			}
		})
	}
}

func TestEveryParameterIsDescribed(t *testing.T) {
	for _, template := range load(t, engine.New(engine.Options{})).Policies().Templates() {
		crd, err := template.CRD()
		if err != nil {
			t.Fatal(err)
		}
		_, section, _ := strings.Cut(page(t, template.Kind), "\n## Parameters\n")
		for name, schema := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["parameters"].Properties {
			if schema.Description == "" {
				t.Errorf("%s: the schema does not describe %s", template.Kind, name)
			}
			if !strings.Contains(section, "`"+name) {
				t.Errorf("%s: the manual does not describe %s", template.Kind, name)
			}
		}
	}
}
