# For the fields that only an expansion or an excluded namespace brings out.
apiVersion: expansion.gatekeeper.sh/v1beta1
kind: ExpansionTemplate
metadata: {name: deployments}
spec:
  applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}]
  templateSource: spec.template
  generatedGVK: {group: "", version: v1, kind: Pod}
---
apiVersion: config.gatekeeper.sh/v1alpha1
kind: Config
metadata: {name: config, namespace: gatekeeper-system}
spec:
  match: [{processes: ["*"], excludedNamespaces: [excluded]}]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Guard
metadata: {name: scoped}
spec:
  enforcementAction: scoped
  scopedEnforcementActions: [{action: warn, enforcementPoints: [{name: "*"}]}]
  match: {kinds: [{apiGroups: [""], kinds: [ConfigMap]}], name: settings}
