apiVersion: test.gatekeeper.sh/v1alpha1
kind: Suite
tests:
- name: owner
  template: ../policies/owner.yaml
  constraint: ../policies/owner-deny.yaml
  expansion: ../policies/expansion.yaml
  cases:
  - name: with-inventory
    object: owned.yaml
    inventory: [node.yaml]
    assertions: [{violations: 1, message: is taken}]
  - name: inventory-is-gone
    object: owned.yaml
    assertions: [{violations: no}]
  - name: unowned
    object: unowned.yaml
    assertions: [{violations: yes}, {message: '^web has no .* "owner"$'}, {violations: 0, message: taken}]
  - name: expanded
    object: ../objects/deployment.yaml
    assertions: [{message: '^\[Implied by deployments\] cart-pod'}]
  - name: deleted
    object: delete.yaml
    assertions: [{violations: 1, message: bo may not delete}]
  - {name: left-out, skip: true}
- {name: schema, template: ../policies/owner.yaml, constraint: mistyped.yaml, invalid: true}
- {name: left-out, skip: true}
