apiVersion: v1
kind: ConfigMap
metadata: {name: ports}
data:
  http: 8080
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fault}
data: {conflict: "a,b"}
