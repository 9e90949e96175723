package engine_test

import (
	"fmt"
	"testing"

	"github.com/wicket-policy/wicket/engine"
)

func TestAWorkloadConstraintSeesEachExpandedObjectOnce(t *testing.T) {
	expansion := func(name, from, source, group, kind string) string {
		return fmt.Sprintf(`{apiVersion: expansion.gatekeeper.sh/v1beta1, kind: ExpansionTemplate, metadata: {name: %s}, spec: {templateSource: %s,
  applyTo: [{groups: [batch], versions: [v1], kinds: [%s]}], generatedGVK: {group: %q, version: v1, kind: %s}}}`, name, source, from, group, kind)
	}
	e := load(t, engine.Options{}, template("Kinds", `violation contains {"msg": input.review.kind.kind}`),
		constraint("Kinds", `workloads, annotations: {wicket.dev/workloads: "true"}`, "enforcementAction: warn"), constraint("Kinds", "plain", ""),
		expansion("jobs", "CronJob", "spec.jobTemplate", "batch", "Job"), expansion("pods", "Job", "spec.template", "", "Pod"),
		expansion("extra", "CronJob", "spec.extra", "", "Pod"))
	const pod = `{spec: {containers: [{name: app, image: app}]}}`
	cronJob := `{apiVersion: batch/v1, kind: CronJob, metadata: {name: c, namespace: shop}, spec: {extra: ` + pod + `, jobTemplate: {spec: {template: ` + pod + `}}}}`
	expect(t, review(t, e, create(t, cronJob), engine.Webhook).Findings,
		"deny plain: CronJob", "deny plain: [Implied by extra] Pod", "deny plain: [Implied by jobs] Job", "deny plain: [Implied by pods] Pod",
		"warn workloads: CronJob", "warn workloads: Pod (spec.jobTemplate.spec.template)",
		"warn workloads: [Implied by extra] Pod (spec.extra)", "warn workloads: [Implied by jobs] Job")
}

func TestOneExpansionTemplatesActionDoesNotHideAnothers(t *testing.T) {
	const expansion = `{apiVersion: expansion.gatekeeper.sh/v1beta1, kind: ExpansionTemplate, metadata: {name: %s}, spec: {enforcementAction: %q,
  applyTo: [{groups: [x], versions: [v1], kinds: [Thing]}], templateSource: spec, generatedGVK: {version: v1, kind: Pod}}}`
	e := load(t, engine.Options{}, always(), constraint("Always", `c, annotations: {wicket.dev/workloads: "true"}`, `match: {kinds: [{kinds: [Pod]}]}`),
		fmt.Sprintf(expansion, "a", "warn"), fmt.Sprintf(expansion, "b", ""))
	thing := create(t, `{apiVersion: x/v1, kind: Thing, metadata: {name: t, namespace: shop}, spec: {spec: {containers: [{name: app}]}}}`)
	expect(t, review(t, e, thing, engine.Webhook).Findings, "deny c: [Implied by b] no (spec)", "warn c: [Implied by a] no (spec)")
}
