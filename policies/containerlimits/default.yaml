apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketContainerLimits
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Pod]
