apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: needslabel}
spec:
  crd:
    spec:
      names: {kind: NeedsLabel}
      validation:
        openAPIV3Schema: {type: object, properties: {label: {type: string}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package needslabel

      violation[{"msg": sprintf("%s has no label %s", [input.review.name, input.parameters.label])}] {
        not input.review.object.metadata.labels[input.parameters.label]
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: noguests}
spec:
  crd: {spec: {names: {kind: NoGuests}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package noguests

      violation[{"msg": "no guests"}] { input.review.userInfo.username == "guest" }
