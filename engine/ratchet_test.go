package engine_test

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/wicket-policy/wicket/engine"
)

func TestRatchet(t *testing.T) {
	const ratchet = `c, annotations: {wicket.dev/ratchet: "true"}`
	over := template("Over", `violation contains {"msg": sprintf("%d:%d", [i, n]), "details": {"wicket": {"id": "size", "excess": n}}} if {
  some i, n in input.review.object.spec.sizes
}`)
	frozen := template("Over", `violation contains {"msg": "changed"} if input.review.object != input.review.oldObject`)
	thing := func(finalizers string, replicas int, sizes string) string {
		return fmt.Sprintf(`{apiVersion: x/v1, kind: Thing, metadata: {name: t, finalizers: [%s]}, spec: {replicas: %d, sizes: [%s]}}`, finalizers, replicas, sizes)
	}
	for _, test := range []struct {
		name, template, metadata, before, after string
		want                                    []string
	}{
		{"unchanged", over, ratchet, thing("", 1, "5"), thing("", 2, "5"), []string{"warn c: 0:5"}},
		{"better", over, ratchet, thing("", 1, "5"), thing("", 1, "4"), []string{"warn c: 0:4"}},
		{"worse", over, ratchet, thing("", 1, "5"), thing("", 1, "6"), []string{"deny c: 0:6"}},
		{"new", over, ratchet, thing("", 1, ""), thing("", 1, "1"), []string{"deny c: 0:1"}},
		{"one more of the same", over, ratchet, thing("", 1, "5"), thing("", 1, "5, 5"), []string{"deny c: 1:5", "warn c: 0:5"}},
		{"reordered", over, ratchet, thing("", 1, "1, 9"), thing("", 1, "9, 1"), []string{"warn c: 0:9", "warn c: 1:1"}},
		{"not opted in", over, "c", thing("", 1, "5"), thing("", 1, "5"), []string{"deny c: 0:5"}},
		{"removing a finalizer", frozen, ratchet, thing("a, b", 1, ""), thing("b", 1, ""), []string{"warn c: changed"}},
		{"scaling down", frozen, ratchet, thing("", 2, ""), thing("", 0, ""), []string{"warn c: changed"}},
		{"scaling up", frozen, ratchet, thing("a", 1, ""), thing("", 2, ""), []string{"deny c: changed"}},
		{"scaling down with another change", frozen, ratchet, thing("", 2, ""), thing("", 1, "1"), []string{"deny c: changed"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := load(t, engine.Options{}, test.template, constraint("Over", test.metadata, ""))
			expect(t, review(t, e, request(t, admissionv1.Update, test.after, test.before), engine.Webhook).Findings, test.want...)
		})
	}
}
