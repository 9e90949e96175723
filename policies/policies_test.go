package policies_test

import (
	"slices"
	"testing"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/policies"
)

func must[T any](tb testing.TB) func(T, error) T {
	return func(v T, err error) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return v
	}
}

func parse(tb testing.TB, text string) []*engine.Object {
	tb.Helper()
	return must[[]*engine.Object](tb)(engine.ParseYAML([]byte(text)))
}

// builtins returns the templates, then the default constraints.
func builtins(tb testing.TB) []*engine.Object {
	tb.Helper()
	objects := must[[]*engine.Object](tb)
	return slices.Concat(objects(policies.Templates()), objects(policies.Defaults()))
}

func load(tb testing.TB, e *engine.Engine, more ...*engine.Object) *engine.Engine {
	tb.Helper()
	if err := e.Load(tb.Context(), append(builtins(tb), more...)...); err != nil {
		tb.Fatal(err)
	}
	return e
}

func TestEveryTemplateHasADefaultAndCanBeAudited(t *testing.T) {
	loaded := load(t, engine.New(engine.Options{})).Policies()
	for _, template := range loaded.Templates() {
		if !slices.ContainsFunc(loaded.Constraints(), func(c *engine.Constraint) bool {
			return c.Template == template && c.Name == "default"
		}) {
			t.Errorf("%s has no constraint named default", template.Kind)
		}
		if template.NeedsRequest {
			t.Errorf("%s reads the user or the old object, so no audit can run it", template.Kind)
		}
	}
}
