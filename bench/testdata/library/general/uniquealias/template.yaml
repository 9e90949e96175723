apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: uniquealias}
spec:
  crd:
    spec:
      names: {kind: UniqueAlias}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package uniquealias

      violation[{"msg": sprintf("%v has the same external name", [name])}] {
        data.inventory.namespace[_].v1.Service[name].spec.externalName == input.review.object.spec.externalName
      }
