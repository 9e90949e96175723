apiVersion: constraints.gatekeeper.sh/v1beta1
kind: PlainPod
metadata: {name: plain}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
  parameters: {group: 150}
