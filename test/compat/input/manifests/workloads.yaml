apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: retail}}
---
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  template:
    spec:
      containers:
      - name: app
        image: elsewhere.example/cart:1
        resources: {requests: {cpu: 1}, limits: {cpu: 6, memory: 8Mi}}
---
# Source: shop/templates/legacy.yaml
apiVersion: v1
kind: Pod
metadata: {name: legacy, namespace: shop, labels: {app: legacy}}
spec:
  containers: [{name: app, image: registry.example/legacy:1}]
