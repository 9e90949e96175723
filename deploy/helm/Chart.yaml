apiVersion: v2
name: wicket
description: A Kubernetes policy engine that runs Gatekeeper's policies and catches what Kubernetes accepts in silence.
type: application
version: 0.1.0
appVersion: dev
# The webhook configuration uses matchConditions.
kubeVersion: ">=1.28.0-0"
