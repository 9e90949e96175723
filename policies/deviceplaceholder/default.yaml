apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketDevicePlaceholder
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [akri.sh]
        kinds: [Configuration]
