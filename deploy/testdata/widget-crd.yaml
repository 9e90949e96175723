apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgetry.example.com
spec:
  group: example.com
  scope: Namespaced
  # No rule could guess this plural.
  names: {kind: Widget, plural: widgetry}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
