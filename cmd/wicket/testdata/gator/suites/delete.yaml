apiVersion: admission.k8s.io/v1
kind: AdmissionReview
request:
  operation: DELETE
  name: web
  userInfo: {username: bo}
  oldObject: {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {owner: ana}}}
