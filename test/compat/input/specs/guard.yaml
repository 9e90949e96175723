apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: guard}
spec:
  crd: {spec: {names: {kind: Guard}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: Rego
      source:
        version: v1
        rego: |
          package guard

          review := input.review

          violation contains {"msg": sprintf("key %q is banned", [key]), "details": {"wicket": where}} if {
          	review.operation != "DELETE"
          	some key, _ in review.object.data
          	startswith(key, "banned")
          	where := {"field": ["data", key], "fix": concat(" ", ["remove", key])}
          	print("banning", key)
          }

          violation contains {"msg": sprintf("tier was %s", [old]), "details": {"wicket": {"outcome": "notice"}}} if {
          	old := review.oldObject.data.tier
          	old != review.object.data.tier
          }

          violation contains {"msg": sprintf("guest of %s may not delete %s", [groups, review.name])} if {
          	review.operation == "DELETE"
          	review.userInfo.username == "guest"
          	groups := concat("+", review.userInfo.groups)
          }

          violation contains {"msg": sprintf("%s of %s", [review.operation, review.subResource])} if review.subResource

          violation contains {"msg": "no parent", "details": {"wicket": {"outcome": "skipped"}}} if {
          	parent := review.object.data.parent
          	not data.inventory.namespace[review.namespace].v1.ConfigMap[parent]
          }

          # Two values for one rule are an evaluation error.
          only := value if some value in split(review.object.data.conflict, ",")

          violation contains {"msg": only}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Guard
metadata: {name: maps}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
