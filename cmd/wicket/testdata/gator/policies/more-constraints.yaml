apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsLabel
metadata: {name: team-in-production}
spec:
  enforcementAction: warn
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
    namespaceSelector: {matchLabels: {stage: production}}
  parameters: {label: team}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsLabel
metadata: {name: tier-when-namespaced}
spec:
  enforcementAction: scoped
  scopedEnforcementActions:
  - {action: dryrun, enforcementPoints: [{name: gator.gatekeeper.sh}]}
  - {action: deny, enforcementPoints: [{name: validation.gatekeeper.sh}]}
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
    scope: Namespaced
  parameters: {label: tier}
