{apiVersion: v1, kind: Service, metadata: {name: old, namespace: default}, spec: {externalName: db.example.com}}
