apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsLabel
metadata: {name: pod-owner}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
  parameters: {}
