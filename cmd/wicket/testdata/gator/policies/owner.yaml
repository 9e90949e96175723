apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: needslabel}
spec:
  crd:
    spec:
      names: {kind: NeedsLabel}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            label: {type: string, default: owner}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package needslabel

      violation[{"msg": msg, "details": {"label": label}}] {
        label := input.parameters.label
        not input.review.object.metadata.labels[label]
        msg := sprintf("%s has no <%s> label %q", [input.review.name, input.review.kind.kind, label])
      }

      violation[{"msg": sprintf("%s may not delete it", [input.review.userInfo.username])}] {
        input.review.operation == "DELETE"
        print("deleting", input.review.name)
      }

      violation[{"msg": sprintf("%s is taken", [name])}] {
        name := input.review.object.metadata.name
        data.inventory.cluster.v1.Node[name]
      }
