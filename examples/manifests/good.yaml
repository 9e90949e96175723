apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
  labels: {owner: payments}
spec:
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
      - name: cart
        image: registry.example.com/shop/cart:1.4.0
        resources:
          limits:
            cpu: 500m
            memory: 512Mi
