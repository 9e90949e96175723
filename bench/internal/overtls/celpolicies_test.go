package overtls

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/wicket-policy/wicket/engine"
)

// entry is a template and its constraint.
func entry(name, language, match string) string {
	return fmt.Sprintf(`---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: %[1]s}
spec:
  targets:
  - code:
    - engine: %[2]s
      source: {variables: [{name: most, expression: variables.params.most}], validations: [{expression: variables.most > 1}]}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: %[1]s
metadata: {name: sample}
spec: {match: %[3]s, parameters: {most: 3}}
`, name, language, match)
}

func readPolicies(t *testing.T, entries ...string) (celPolicies, error) {
	t.Helper()
	library, err := engine.ParseYAML([]byte(strings.Join(entries, "")))
	if err != nil {
		t.Fatal(err)
	}
	return podPolicies(library)
}

func TestPodPoliciesAreThoseWithCELThatMatchPods(t *testing.T) {
	policies, err := readPolicies(t,
		entry("pods", "K8sNativeValidation", `{kinds: [{apiGroups: [""], kinds: [Pod]}], excludedNamespaces: [kube-system]}`),
		entry("rego", "Rego", `{}`),
		entry("namespaces", "K8sNativeValidation", `{kinds: [{apiGroups: [""], kinds: [Namespace]}], name: a}`),
		entry("all", "K8sNativeValidation", `{}`))
	if err != nil || len(policies) != 2 {
		t.Fatalf("got %d policies, want 2: %v", len(policies), err)
	}
	for i, want := range []string{"pods", "all"} {
		if got := policies[i].constraint.Ref().Name; got != want {
			t.Errorf("constraint %d is named %s, want %s", i, got, want)
		}
	}
	for _, becomes := range []func(celPolicy) []any{nativeObjects, kyvernoObjects} {
		manifest := policies[:1].manifest(becomes)
		for _, want := range []string{
			`{"name":"params","expression":"dyn({\"most\": dyn(3)})"},{"name":"most",`, `"operator":"NotIn","values":["kube-system"]`, `"validationActions":["Deny"]`,
		} {
			if !strings.Contains(manifest, want) {
				t.Errorf("%s lacks %s", manifest, want)
			}
		}
	}
}

func TestPodPoliciesRefuseWhatWouldNotBeEquivalent(t *testing.T) {
	for want, library := range map[string]string{
		"labelSelector":        entry("labelled", "K8sNativeValidation", `{labelSelector: {matchLabels: {a: b}}}`),
		"no template with CEL": entry("rego", "Rego", `{}`),
	} {
		if _, err := readPolicies(t, library); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCELLiteralEvaluatesToItsValue(t *testing.T) {
	env, err := cel.NewEnv(cel.HomogeneousAggregateLiterals())
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range []any{nil, "a \"b\" \\ <é>\n", map[string]any{}, map[string]any{
		"on": false, "ranges": []any{map[string]any{"min": int64(-1), "share": 0.5}, "text", nil}, "none": []any{},
	}} {
		ast, issues := env.Compile(celLiteral(value))
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		program, err := env.Program(ast)
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := program.Eval(cel.NoVars()); err != nil || got.Equal(types.DefaultTypeAdapter.NativeToValue(value)) != types.True {
			t.Errorf("%s is %v, want %v: %v", celLiteral(value), got, value, err)
		}
	}
}
