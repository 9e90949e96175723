# The oldest version, whose schema need not be structural.
apiVersion: templates.gatekeeper.sh/v1alpha1
kind: ConstraintTemplate
metadata:
  name: signedimage
spec:
  crd:
    spec:
      names: {kind: SignedImage}
      validation:
        openAPIV3Schema:
          properties:
            provider: {type: string}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package signed

        violation[{"msg": msg}] {
          images := [image | image := input.review.object.spec.containers[_].image]
          reply := external_data({"provider": input.parameters.provider, "keys": images})
          msg := concat(" is ", reply.errors[_])
        }
