# Warns with what the inventory holds for the kind and name that a Pod template's labels give.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: mirror
  annotations:
    wicket.dev/context: '[{"version": "v1", "kind": "Secret"}, {"group": "example.com", "version": "v1", "kind": "Widget"}]'
spec:
  crd:
    spec:
      names: {kind: Mirror}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package mirror

        violation[{"msg": msg}] {
          labels := input.review.object.metadata.labels
          found := data.inventory.namespace[input.review.namespace][_][labels.kind][labels.name]
          msg := sprintf("found %v %v", [object.get(found, "data", "no data"), {key | found.metadata[key]}])
        }
