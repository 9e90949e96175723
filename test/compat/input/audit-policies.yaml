# For the fields of an audit that only these bring out.
apiVersion: wicket.dev/v1alpha1
kind: Exemption
metadata: {name: expired}
spec: {constraints: [{kind: Guard}], reason: It is over., expiresAt: "2020-01-01T00:00:00Z"}
---
apiVersion: wicket.dev/v1alpha1
kind: Exemption
metadata: {name: unused}
spec: {constraints: [{kind: Guard}], reason: Nothing needs it., match: {namespaces: [search]}}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: RequiredLabel
metadata: {name: clean}
spec:
  enforcementAction: warn
  match: {kinds: [{apiGroups: [""], kinds: [Namespace]}]}
  parameters: {label: kubernetes.io/metadata.name}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: RequiredLabel
metadata: {name: webhook-only}
spec:
  enforcementAction: scoped
  scopedEnforcementActions: [{action: warn, enforcementPoints: [{name: validation.gatekeeper.sh}]}]
  parameters: {label: owner}
