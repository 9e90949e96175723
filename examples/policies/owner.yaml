# A plain Gatekeeper template in CEL. Its constraint only warns.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: requiredlabel
spec:
  crd:
    spec:
      names:
        kind: RequiredLabel
      validation:
        openAPIV3Schema:
          type: object
          required: [label]
          properties:
            label:
              description: The label that an object must have.
              type: string
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: K8sNativeValidation
      source:
        validations:
        - expression: variables.params.label in variables.anyObject.metadata.?labels.orValue({})
          messageExpression: '"the label " + variables.params.label + " is missing"'
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: RequiredLabel
metadata:
  name: owner
spec:
  enforcementAction: warn
  match:
    kinds:
    - apiGroups: [apps]
      kinds: [Deployment]
  parameters:
    label: owner
