{apiVersion: v1, kind: Service, metadata: {name: new, namespace: default}, spec: {externalName: db.example.com}}
