apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketEnvConflicts
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Pod]
      - apiGroups: [redhatcop.redhat.io, settings.k8s.io]
        kinds: [PodPreset]
