apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaFit
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Pod]
