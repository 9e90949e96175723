apiVersion: constraints.gatekeeper.sh/v1beta1
kind: UniqueAlias
metadata: {name: aliases}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Service]}]}
