apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 3
  template:
    spec:
      containers: [{name: app, image: "cart:1", ports: [{containerPort: 8080}]}]
