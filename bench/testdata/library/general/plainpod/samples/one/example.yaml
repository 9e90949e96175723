{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default}, spec: {hostPID: true, containers: [{name: web, image: web}]}}
