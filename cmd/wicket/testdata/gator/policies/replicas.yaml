apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: fewreplicas}
spec:
  crd: {spec: {names: {kind: FewReplicas}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package fewreplicas

      violation[{"msg": "Rego: too many replicas"}] { input.review.object.spec.replicas > 2 }
    code:
    - engine: K8sNativeValidation
      source:
        validations: [{expression: "object.spec.replicas <= 2", message: "CEL: too many replicas"}]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: FewReplicas
metadata: {name: few}
spec:
  enforcementAction: dryrun
  match:
    kinds: [{apiGroups: [apps], kinds: [Deployment]}]
