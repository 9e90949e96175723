// Package gitops holds docs/gitops.md against a real API server with the chart.
package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wicket-policy/wicket/test/fixture"
	"github.com/wicket-policy/wicket/test/need"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const values = "--set=mutation.enabled=true,builtins.enabled=false,audit.reports=none,webhook.timeoutSeconds=30"

type cluster struct {
	*testcluster.Cluster
	release *testcluster.Release
	replica *testcluster.Wicket
}

func template(kind, properties, rule string) string {
	return fmt.Sprintf(`
---
{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: %s}, spec: {
  crd: {spec: {names: {kind: %s}, validation: {openAPIV3Schema: {type: object, properties: {%s}}}}},
  targets: [{target: admission.k8s.gatekeeper.sh, rego: %q}]}}
`, strings.ToLower(kind), kind, properties, "package p\nviolation[{\"msg\": \"refused\"}] { input.review.name == "+rule+" }")
}

func constraint(kind, parameters string) string {
	return fixture.Constraint(kind, "one", `match: {kinds: [{apiGroups: [""], kinds: [ConfigMap]}]}, parameters: {`+parameters+`}`)
}

func exemption(name, end string) string {
	return fmt.Sprintf(`
---
{apiVersion: wicket.dev/v1alpha1, kind: Exemption, metadata: {name: %s}, spec: {reason: r, constraints: [{kind: Later}], match: {namespaces: [lab]}, expiresAt: %q}}
`, name, end)
}

func TestTheGuide(t *testing.T) {
	c := &cluster{Cluster: testcluster.New(t, testcluster.Options{})}
	c.release = need.Value(c.InstallChart(t.Context(), values))(t)
	c.replica = need.Value(c.release.StartReplica(t.Context(), testcluster.Binary(t), "wicket-0"))(t)
	t.Run("one apply converges", func(t *testing.T) {
		for kind, flags := range map[string][]string{"Client": nil, "Server": {"--server-side"}, "Lax": {"--validate=false"}} {
			t.Run(kind, func(t *testing.T) {
				t.Parallel()
				c.converges(t, kind, flags)
			})
		}
	})
	t.Run("fields", c.fields)
	t.Run("health", c.health)
}

func (c *cluster) get(t *testing.T, manifest string) []unstructured.Unstructured {
	t.Helper()
	out := need.Value(c.KubectlInput(t.Context(), manifest, "get", "-f-", "-o=json", "--show-managed-fields"))(t)
	var object unstructured.Unstructured
	need.NoError(t, object.UnmarshalJSON([]byte(out.Stdout)))
	if !object.IsList() {
		return []unstructured.Unstructured{object}
	}
	return need.Value(object.ToList())(t).Items
}

// is reports an object for which Argo CD or Flux would give another health.
func (c *cluster) is(t *testing.T, want, manifest string) error {
	for _, object := range c.get(t, manifest) {
		if argo, flux := argoHealth(t, &object), fluxHealth(t, &object); argo != want || flux != want {
			return fmt.Errorf("%s %s is %s in Argo CD and %s in Flux, want %s: %v", object.GetKind(), object.GetName(), argo, flux, want, object.Object["status"])
		}
	}
	return nil
}

func (c *cluster) becomes(t *testing.T, want, manifest string) {
	t.Helper()
	testcluster.Eventually(t, func() error { return c.is(t, want, manifest) })
}

func (c *cluster) denies(t *testing.T, name string) error {
	_, err := c.Kubectl(t.Context(), "create", "configmap", name, "--dry-run=server")
	if err == nil || !strings.Contains(err.Error(), "[one] refused") {
		return errors.Join(fmt.Errorf("the ConfigMap %s is not refused", name), err)
	}
	return nil
}

// converges applies a new policy, then a new parameter, a renamed one and one of another type,
// with the constraint first, as a controller that retries would.
func (c *cluster) converges(t *testing.T, kind string, flags []string) {
	name := strings.ToLower(kind)
	for i, manifest := range []string{
		constraint(kind, "a: "+name+"0") + template(kind, "a: {type: string}", "input.parameters.a"),
		constraint(kind, "a: x, b: "+name+"1") + template(kind, "a: {type: string}, b: {type: string}", "input.parameters.b"),
		constraint(kind, "c: "+name+"2") + template(kind, "c: {type: string}", "input.parameters.c"),
		constraint(kind, "c: ["+name+"3]") + template(kind, "c: {type: array, items: {type: string}}", "input.parameters.c[_]"),
	} {
		_, err := c.Apply(t.Context(), manifest, flags...)
		if dropped := kind == "Lax" && (i == 1 || i == 2); (err == nil) != dropped {
			t.Errorf("step %d: the first apply gave %v", i, err)
		}
		if kind == "Server" && i == 3 {
			testcluster.Eventually(t, func() error {
				if _, err := c.Apply(t.Context(), manifest, flags...); err == nil || !strings.Contains(err.Error(), "to smd typed") {
					return errors.Join(errors.New("the API server should fail on the stored constraint"), err)
				}
				return nil
			})
			need.Value(c.KubectlInput(t.Context(), constraint(kind, "c: ["+name+"3]"), "replace", "-f-"))(t)
		}
		testcluster.Eventually(t, func() error {
			if _, err := c.Apply(t.Context(), manifest, flags...); err != nil {
				return err
			}
			return c.denies(t, fmt.Sprint(name, i))
		})
		c.becomes(t, healthy, manifest)
		before := c.get(t, manifest)
		need.Value(c.Apply(t.Context(), manifest, flags...))(t)
		for j, after := range c.get(t, manifest) {
			if after.GetGeneration() != before[j].GetGeneration() {
				t.Errorf("step %d: one more apply changed %s", i, after.GetKind())
			}
		}
	}
}

func (c *cluster) health(t *testing.T) {
	ctx := t.Context()
	first, rule := template("Later", "a: {type: string}", "input.parameters.a"), constraint("Later", "a: later")
	need.Value(c.Apply(ctx, first))(t)
	c.becomes(t, healthy, first)
	exemptions := exemption("current", "2999-01-01T00:00:00Z") + exemption("expired", "2001-01-01T00:00:00Z")
	need.NoError(t, c.ApplyPatiently(ctx, rule+exemptions))
	c.becomes(t, healthy, rule+exemptions)

	// The template's wave must pass although it breaks the constraint, which the next wave mends.
	second := template("Later", "a: {type: array, items: {type: string}}", "input.parameters.a")
	need.Value(c.Apply(ctx, second))(t)
	c.becomes(t, healthy, second)
	c.becomes(t, degraded, rule)
	need.NoError(t, c.denies(t, "later"))
	rule = constraint("Later", "a: [later]")
	need.NoError(t, c.ApplyPatiently(ctx, rule))
	c.becomes(t, healthy, rule)

	// Without Wicket, a changed policy has the status of its last version, and a new one has none.
	need.NoError(t, c.release.StopReplica(c.replica))
	unseen := constraint("Later", "a: [other]") + template("Unseen", "", `"x"`) + exemption("new", "2999-01-01T00:00:00Z")
	need.Value(c.Apply(ctx, unseen))(t)
	need.NoError(t, c.is(t, progressing, unseen))
}

func (c *cluster) fields(t *testing.T) {
	ctx := t.Context()
	policies := fixture.Template("WicketRoom", `violation[{"msg": "no"}] { input.review.name == "x" }`) + constraint("WicketTemplateResidue", "") + `
---
{apiVersion: mutations.gatekeeper.sh/v1, kind: AssignMetadata, metadata: {name: tier}, spec: {location: metadata.labels.tier, parameters: {assign: {value: gold}}}}
`
	need.NoError(t, c.ApplyReady(ctx, policies))
	chart := need.Value(c.Helm(ctx, "get", "manifest", testcluster.ReleaseName, "--namespace="+testcluster.ReleaseNamespace))(t).Stdout
	crds := need.Value(c.Helm(ctx, "show", "crds", "../../deploy/helm"))(t).Stdout
	listed, written := documentedFields(t), map[string]bool{}
	for _, object := range c.get(t, strings.Join([]string{chart, crds, policies}, "\n---\n")) {
		kind := object.GetKind()
		if group := object.GroupVersionKind().Group; strings.HasSuffix(group, ".gatekeeper.sh") || group == "wicket.dev" {
			kind = "Every policy"
		}
		for _, entry := range object.GetManagedFields() {
			if entry.Manager != "wicket" && entry.Manager != "wicket-audit" {
				continue
			}
			var tree fieldTree
			need.NoError(t, json.Unmarshal(entry.FieldsV1.GetRawBytes(), &tree))
			tree.collect(kind+" ", listed, written)
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(listed)), slices.Sorted(maps.Keys(written))); diff != "" {
		t.Errorf("- in the guide, + in managedFields:\n%s", diff)
	}

	// The test's own routing has changed the Service.
	documents := slices.DeleteFunc(strings.Split(chart, "\n---\n"), func(document string) bool {
		return !strings.Contains(document, "WebhookConfiguration\n") && !strings.Contains(document, "kind: Secret\n")
	})
	shared := strings.Join(documents, "\n---\n")
	before := need.Value(c.KubectlInput(ctx, shared, "get", "-f-", "-o=jsonpath={.items[*].webhooks}{.items[*].data}"))(t).Stdout
	for _, flags := range [][]string{nil, {"--server-side", "--force-conflicts", "--field-manager=gitops"}} {
		// The answer to the apply shows a loss that Wicket would mend a moment later.
		out := need.Value(c.Apply(ctx, shared, append(flags, "-o=jsonpath={.items[*].webhooks}{.items[*].data}")...))(t)
		if out.Stdout != before || !strings.Contains(before, "caBundle") || !strings.Contains(before, "tls.key") {
			t.Errorf("apply %v reverts what Wicket wrote", flags)
		}
	}
}

// fieldTree is a FieldsV1.
type fieldTree map[string]fieldTree

// collect adds the path of each field, without the keys of lists. A path ends early where it is listed.
func (tree fieldTree) collect(prefix string, listed, into map[string]bool) {
	for key, below := range tree {
		name, isField := strings.CutPrefix(key, "f:")
		switch path := prefix + name; {
		case !isField:
			below.collect(prefix, listed, into)
		case listed[path] || len(below) == 0:
			into[path] = true
		default:
			below.collect(path+".", listed, into)
		}
	}
}
