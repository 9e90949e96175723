apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaCeiling
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Namespace, ResourceQuota]
