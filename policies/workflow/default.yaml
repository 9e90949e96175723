apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketWorkflow
metadata:
  name: default
spec:
  enforcementAction: deny
  match:
    kinds:
      - apiGroups: [argoproj.io]
        kinds: [Workflow, WorkflowTemplate, ClusterWorkflowTemplate, CronWorkflow]
      - apiGroups: [litmuschaos.io]
        kinds: [ChaosEngine, ChaosExperiment]
