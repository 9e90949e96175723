# A template of each language, a constraint of each built-in with every parameter, an Exemption with every field, and a mutator.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: guard}
spec:
  crd: {spec: {names: {kind: Guard}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: Rego
      source:
        version: v1
        rego: |
          package guard

          review := input.review

          violation contains {"msg": sprintf("key %q is banned", [key]), "details": {"wicket": where}} if {
          	review.operation != "DELETE"
          	some key, _ in review.object.data
          	startswith(key, "banned")
          	where := {"field": ["data", key], "fix": concat(" ", ["remove", key])}
          	print("banning", key)
          }

          violation contains {"msg": sprintf("tier was %s", [old]), "details": {"wicket": {"outcome": "notice"}}} if {
          	old := review.oldObject.data.tier
          	old != review.object.data.tier
          }

          violation contains {"msg": sprintf("guest of %s may not delete %s", [groups, review.name])} if {
          	review.operation == "DELETE"
          	review.userInfo.username == "guest"
          	groups := concat("+", review.userInfo.groups)
          }

          violation contains {"msg": sprintf("%s of %s", [review.operation, review.subResource])} if review.subResource

          violation contains {"msg": "no parent", "details": {"wicket": {"outcome": "skipped"}}} if {
          	parent := review.object.data.parent
          	not data.inventory.namespace[review.namespace].v1.ConfigMap[parent]
          }

          # Two values for one rule are an evaluation error.
          only := value if some value in split(review.object.data.conflict, ",")

          violation contains {"msg": only}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Guard
metadata: {name: maps}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: requiredlabel
spec:
  crd:
    spec:
      names:
        kind: RequiredLabel
      validation:
        openAPIV3Schema:
          type: object
          required: [label]
          properties:
            label:
              description: The label that an object must have.
              type: string
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: K8sNativeValidation
      source:
        validations:
        - expression: variables.params.label in variables.anyObject.metadata.?labels.orValue({})
          messageExpression: '"the label " + variables.params.label + " is missing"'
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: RequiredLabel
metadata:
  name: owner
spec:
  enforcementAction: warn
  match:
    kinds:
    - apiGroups: [apps]
      kinds: [Deployment]
  parameters:
    label: owner
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: trustedregistries
spec:
  crd:
    spec:
      names:
        kind: TrustedRegistries
      validation:
        openAPIV3Schema:
          type: object
          required: [prefixes]
          properties:
            prefixes:
              description: An image must start with one of these.
              type: array
              items: {type: string}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: Rego
      source:
        version: v1
        rego: |
          package trustedregistries

          violation contains {"msg": msg, "details": {"wicket": where}} if {
            some list in ["initContainers", "containers", "ephemeralContainers"]
            some i, container in input.review.object.spec[list]
            not strings.any_prefix_match(container.image, input.parameters.prefixes)
            msg := sprintf("container %q runs %s, which is not from a trusted registry", [container.name, container.image])
            where := {
              "field": ["spec", list, i, "image"],
              "container": container.name,
              "fix": sprintf("use an image from %s", [concat(" or ", input.parameters.prefixes)]),
            }
          }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: TrustedRegistries
metadata:
  name: company
  annotations:
    wicket.dev/workloads: "true"
spec:
  match:
    kinds:
    - apiGroups: [""]
      kinds: [Pod]
  parameters:
    prefixes: [registry.example/]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketArgValues
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
  parameters:
    rules: [{flags: [--level], env: [LEVEL], pattern: "^[0-9]$", context: tuner, description: one digit, fix: give one digit}]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketContainerLimits
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}], namespaces: [shop]}
  parameters:
    requiredLimits: [memory]
    requiredRequests: [cpu]
    min: {memory: 16Mi}
    max: {cpu: 4, memory: 8Gi}
    maxRatio: {cpu: 4}
    exemptImages: ["registry.example/free*"]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketDevicePlaceholder
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: ["akri.sh"], kinds: [Configuration]}]}
  parameters:
    containers: [reader]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketEnvConflicts
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
  parameters:
    conflictHandling: fail
    precedence: spec
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaCeiling
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: [""], kinds: [Namespace, ResourceQuota]}]}
  parameters:
    max: {requests.cpu: 8}
    budget: {requests.cpu: 10}
    groupLabel: team
    requireQuota: false
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketQuotaFit
metadata: {name: ours}
spec:
  enforcementAction: dryrun
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketRancherQuota
metadata: {name: ours}
spec:
  enforcementAction: warn
  match: {kinds: [{apiGroups: [""], kinds: [Namespace]}]}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketSchedulable
metadata: {name: ours}
spec:
  enforcementAction: warn
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}], namespaces: [lab]}
  parameters:
    ignoredTaints: [example.com/starting]
    nodePools: [{name: gpu, labels: {pool: gpu}, taints: [{key: pool, value: gpu, effect: NoSchedule}]}]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketTemplateResidue
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: [""], kinds: [ConfigMap]}]}
  parameters:
    ignoreKeys: [sample]
    ignoreKinds: [noValue]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketTolerations
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}], namespaces: [agents]}
  parameters:
    defaultTolerationSeconds: 300
    minTolerationSeconds: 10
    maxTolerationSeconds: 600
    protectedTaints: [{key: dedicated, value: db, effect: NoSchedule}]
    requiredTolerations: [{key: agents, value: "true", effect: NoSchedule}]
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: WicketWorkflow
metadata: {name: ours}
spec:
  enforcementAction: deny
  match: {kinds: [{apiGroups: ["argoproj.io"], kinds: [Workflow]}]}
  parameters:
    providedParameters: [region]
---
apiVersion: wicket.dev/v1alpha1
kind: Exemption
metadata: {name: legacy}
spec:
  constraints: [{kind: WicketContainerLimits, name: "*"}]
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
    scope: Namespaced
    namespaces: [shop]
    excludedNamespaces: [search]
    labelSelector: {matchLabels: {app: legacy}, matchExpressions: [{key: tier, operator: NotIn, values: [gold]}]}
    namespaceSelector: {matchLabels: {team: retail}}
    name: legacy*
    source: All
  containers: [app]
  reason: Limits follow once the load test has run.
  expiresAt: "2200-01-01T00:00:00Z"
---
apiVersion: mutations.gatekeeper.sh/v1
kind: AssignMetadata
metadata: {name: team}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}], namespaces: [shop]}
  location: metadata.labels.team
  parameters: {assign: {value: retail}}
