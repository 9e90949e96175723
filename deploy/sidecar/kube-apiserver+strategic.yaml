# A kubeadm patch that puts Wicket in the kube-apiserver's static Pod. See docs/serve.md.
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver
  namespace: kube-system
spec:
  containers:
  - name: kube-apiserver # Naming it keeps it first, where kubeadm and kubectl look for it.
  - name: wicket
    image: wicket # Build it with make image, and push it to a registry of yours.
    args:
    - serve
    - --no-cluster
    - --host=127.0.0.1
    - --port=8443
    - --health-addr=127.0.0.1:9090
    - --cert-dir=/etc/wicket/certs
    - --policies=/etc/wicket/policies
    # Wicket has no account in the cluster here, so no account goes unreviewed.
    - --service-account=
    # Both containers are told to stop at once, and the API server still has requests to finish.
    - --shutdown-delay=20
    # There is no readiness probe, since a failing one would mark the API server unready.
    livenessProbe:
      httpGet: {host: 127.0.0.1, port: 9090, path: /healthz}
      initialDelaySeconds: 30
    resources:
      requests: {cpu: 100m, memory: 128Mi}
      limits: {cpu: "2", memory: 512Mi}
    securityContext:
      runAsNonRoot: true
      runAsUser: 65532
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts:
    - {name: wicket-certs, mountPath: /etc/wicket/certs}
    - {name: wicket-policies, mountPath: /etc/wicket/policies, readOnly: true}
  volumes:
  - name: wicket-certs
    hostPath: {path: /etc/wicket/certs, type: Directory}
  - name: wicket-policies
    hostPath: {path: /etc/wicket/policies, type: Directory}
