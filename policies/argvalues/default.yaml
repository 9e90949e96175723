apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketArgValues
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Pod]
