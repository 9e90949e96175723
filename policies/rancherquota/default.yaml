apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketRancherQuota
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Namespace]
      - apiGroups: [management.cattle.io]
        kinds: [Project]
