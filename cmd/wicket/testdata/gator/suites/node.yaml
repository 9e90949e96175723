apiVersion: v1
kind: Node
metadata: {name: web}
