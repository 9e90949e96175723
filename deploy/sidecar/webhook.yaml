# Sends each API server to the Wicket in its own Pod. Replace CA_BUNDLE: see docs/serve.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: wicket-sidecar
webhooks:
- name: validation.gatekeeper.sh
  clientConfig:
    url: https://127.0.0.1:8443/v1/admit
    caBundle: CA_BUNDLE
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 3
  failurePolicy: Fail
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  # A sidecar cannot keep these rules up to date: add the kinds that your own constraints match.
  rules:
  - operations: [CREATE, UPDATE]
    apiGroups: [""]
    apiVersions: ["*"]
    resources: [pods, pods/ephemeralcontainers, pods/resize, replicationcontrollers]
  - operations: [CREATE, UPDATE]
    apiGroups: [apps, batch]
    apiVersions: ["*"]
    resources: [deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs]
