apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: uniquealias
  annotations:
    metadata.gatekeeper.sh/requires-sync-data: '"[[{"groups": [""], "versions": ["v1"], "kinds": ["ServiceAccount"]}]]"'
spec:
  crd:
    spec:
      names: {kind: UniqueAlias}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package unique

        violation[{"msg": msg}] {
          alias := input.review.object.metadata.labels.alias
          other := data.inventory.namespace[_].v1.ServiceAccount[_]
          other.metadata.labels.alias == alias
          other.metadata.name != input.review.object.metadata.name
          msg := sprintf("the alias %v is taken", [alias])
        }
