apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketTemplateResidue
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [""]
        kinds: [Pod, ConfigMap, Secret, ReplicationController]
      - apiGroups: [apps]
        kinds: [Deployment, ReplicaSet, StatefulSet, DaemonSet]
      - apiGroups: [batch]
        kinds: [Job, CronJob]
      - apiGroups: [akri.sh]
        kinds: [Configuration]
      - apiGroups: [argoproj.io]
        kinds: [Workflow, WorkflowTemplate, ClusterWorkflowTemplate, CronWorkflow]
