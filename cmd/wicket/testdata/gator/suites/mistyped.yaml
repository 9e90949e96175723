apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsLabel
metadata: {name: mistyped}
spec: {parameters: {label: 7}}
