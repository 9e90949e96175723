apiVersion: test.gatekeeper.sh/v1alpha1
kind: Suite
tests:
- name: wrong
  template: ../../policies/owner.yaml
  constraint: ../../policies/owner-deny.yaml
  cases:
  - {name: none, object: ../unowned.yaml, assertions: [{violations: no}]}
  - {name: some, object: ../owned.yaml, assertions: [{message: owner}]}
  - {name: exact, object: ../unowned.yaml, assertions: [{violations: 2}]}
  - {name: word, object: ../owned.yaml, assertions: [{violations: maybe}]}
  - {name: pattern, object: ../unowned.yaml, assertions: [{message: "("}]}
  - {name: silent, object: ../owned.yaml}
  - {name: objectless, assertions: [{violations: no}]}
- {name: incomplete, template: ../../policies/owner.yaml}
