# A Gatekeeper template that uses Wicket's extras: it names the field and the fix,
# and its constraint also reviews Deployments, CronJobs and other workloads.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: trustedregistries
spec:
  crd:
    spec:
      names:
        kind: TrustedRegistries
      validation:
        openAPIV3Schema:
          type: object
          required: [prefixes]
          properties:
            prefixes:
              description: An image must start with one of these.
              type: array
              items: {type: string}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: Rego
      source:
        version: v1
        rego: |
          package trustedregistries

          violation contains {"msg": msg, "details": {"wicket": where}} if {
            some list in ["initContainers", "containers", "ephemeralContainers"]
            some i, container in input.review.object.spec[list]
            not strings.any_prefix_match(container.image, input.parameters.prefixes)
            msg := sprintf("container %q runs %s, which is not from a trusted registry", [container.name, container.image])
            where := {
              "field": ["spec", list, i, "image"],
              "container": container.name,
              "fix": sprintf("use an image from %s", [concat(" or ", input.parameters.prefixes)]),
            }
          }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: TrustedRegistries
metadata:
  name: company
  annotations:
    wicket.dev/workloads: "true"
spec:
  match:
    kinds:
    - apiGroups: [""]
      kinds: [Pod]
  parameters:
    prefixes: [registry.example.com/]
