# It allows the benchmark's Pod, and its CEL denies each of the breaches in internal/overtls.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: plainpod}
spec:
  crd:
    spec:
      names: {kind: PlainPod}
      validation: {openAPIV3Schema: {type: object, properties: {group: {type: integer}}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: Rego
      source:
        rego: |
          package plainpod

          violation[{"msg": "it uses the host"}] { input.review.object.spec.hostPID }
    - engine: K8sNativeValidation
      source:
        variables:
        - {name: spec, expression: dyn(variables.anyObject).spec}
        - {name: context, expression: variables.spec.securityContext}
        validations:
        - message: it uses the host
          expression: >-
            !has(variables.spec.hostPID) && !has(variables.spec.hostNetwork) && !has(variables.spec.hostUsers) &&
            variables.spec.volumes.all(v, !has(v.hostPath))
        - message: it has a security context of its own
          expression: >-
            !has(variables.context.sysctls) && !has(variables.context.appArmorProfile) &&
            variables.context.fsGroup == variables.params.group && variables.context.seccompProfile.type == "RuntimeDefault"
        - message: a container asks for more
          expression: >-
            (variables.spec.containers + variables.spec.initContainers).all(c,
            !c.securityContext.allowPrivilegeEscalation && !has(c.securityContext.capabilities.add) &&
            !(has(c.livenessProbe) && has(c.livenessProbe.httpGet.host)))
