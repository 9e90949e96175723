package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/wicket-policy/wicket/engine"
)

const ownerPolicy = `
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: needsowner}
spec:
  crd: {spec: {names: {kind: NeedsOwner}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package needsowner
      violation[{"msg": "set the label owner"}] { not input.review.object.metadata.labels.owner }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsOwner
metadata: {name: everywhere}
`

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	ctx := context.Background()
	e := engine.New(engine.Options{})
	if err := e.Load(ctx, must(engine.ParseYAML([]byte(ownerPolicy)))...); err != nil {
		log.Fatal(err)
	}
	object := must(engine.ParseObject([]byte(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}`)))
	result := must(e.Review(ctx, engine.ObjectRequest(object), engine.ReviewOptions{Point: engine.Check}))
	for _, f := range result.Findings {
		fmt.Println(f.Action, f.Constraint.Name, f.Text())
	}
	// Output: deny everywhere set the label owner
}
