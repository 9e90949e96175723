apiVersion: v1
kind: Pod
metadata: {name: tuner, namespace: agents}
spec:
  containers:
    - name: plugin
      image: registry.example/nri-tuner:0.7
      args: [--nri-plugin-index, "5"]
---
apiVersion: akri.sh/v0
kind: Configuration
metadata: {name: probes, namespace: edge}
spec:
  brokerProperties: {BAUD_RATE: "19200"}
  brokerSpec:
    brokerPodSpec:
      containers:
        - name: reader
          image: registry.example/reader:2.3
          resources:
            limits: {cpu: 200m, memory: 128Mi}
---
apiVersion: redhatcop.redhat.io/v1alpha1
kind: PodPreset
metadata: {name: defaults, namespace: shop}
spec:
  selector: {matchLabels: {tier: web}}
  env: [{name: LOG_LEVEL, value: warn}]
---
apiVersion: v1
kind: Pod
metadata: {name: cart, namespace: shop, labels: {tier: web}}
spec:
  containers:
    - name: app
      image: registry.example/cart:1.4
      env: [{name: LOG_LEVEL, value: debug}, {name: CURRENCY, value: EUR}]
---
apiVersion: management.cattle.io/v3
kind: Project
metadata: {name: p-data, namespace: c-east}
spec:
  displayName: Data # no resourceQuota, so the namespace silently gets none
---
apiVersion: v1
kind: Namespace
metadata:
  name: etl
  annotations:
    field.cattle.io/projectId: c-east:p-data
    field.cattle.io/resourceQuota: '{"limit":{"limitsCpu":"3000m"}}'
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cart, namespace: shop}
data:
  url: http://metrics:%!d(float64=9464)
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: drill, namespace: ci}
spec:
  entrypoint: run
  arguments: {parameters: [{name: grace, value: "120"}]}
  templates:
    - name: run # declares no input, and the quotes make a string
      podSpecPatch: '{"terminationGracePeriodSeconds": "{{inputs.parameters.grace}}"}'
      container: {image: registry.example/drill:3}
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: lab}
spec:
  containers: [{name: app, image: registry.example/train:2.0, args: [--level, high], resources: {limits: {cpu: 1, memory: 1Gi}}}]
  nodeSelector: {pool: gpu}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: search}
spec:
  hard: {requests.cpu: 9}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: memory, namespace: batch}
spec:
  hard: {limits.memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: crunch, namespace: batch, labels: {owner: data}}
spec:
  replicas: 5
  template:
    spec:
      containers: [{name: app, image: registry.example/crunch:1, resources: {limits: {cpu: 500m, memory: 1Gi}}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data: {banned: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: excluded}
