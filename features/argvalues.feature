Feature: WicketArgValues
  A flag's value matches a pattern. By default, the index of an NRI plugin is two digits.

  Background:
    Given the built-in policies without their default constraints
    And the constraint:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: WicketArgValues
      metadata: {name: default}
      """

  Scenario Outline: These pass: <case>
    When I create:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: app, namespace: shop}
      spec:
        containers:
          - {name: app, <container>}
      """
    Then the request is allowed
    And nothing is skipped

    Examples:
      | case                  | container                                                      |
      | two digits            | args: [--nri-plugin-index, "05"]                               |
      | joined by =           | args: [-nri-plugin-index=90]                                   |
      | the value starts args | command: [plugin, --nri-plugin-index], args: ["10"]            |
      | in env                | env: [{name: NRI_PLUGIN_IDX, value: "40"}]                     |
      | by way of a variable  | args: [--nri-plugin-index=$(I)], env: [{name: I, value: "40"}] |
      | in a script           | command: [sh, -c, "exec plugin --nri-plugin-index '07'; true"] |
      | a longer flag         | args: [--nri-plugin-index-file, /etc/index]                    |
      | --idx without NRI     | image: henri/search:1, args: [--idx, products]                 |

  Scenario Outline: These are denied: <case>
    When I create:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, namespace: shop}
      spec:
        template:
          metadata: {labels: {tier: web}}
          spec:
            containers:
              - {name: app, <container>}
      """
    Then the findings are:
      | action | field                                    | message   | fix        |
      | deny   | spec.template.spec.containers[0].<field> | <message> | two digits |

    Examples:
      | case                    | container                                                           | field      | message                                 |
      | one digit               | args: [--nri-plugin-index, "5"]                                     | args[1]    | is "5", but must be an NRI plugin index |
      | three digits            | args: [--nri-plugin-index=100]                                      | args[0]    | is "100"                                |
      | one dash                | command: [plugin, -nri-plugin-index, ab]                            | command[2] | is "ab"                                 |
      | empty                   | args: [--nri-plugin-index, ""]                                      | args[1]    | is ""                                   |
      | no value                | args: [--nri-plugin-index]                                          | args[0]    | has no value                            |
      | the value starts args   | command: [plugin, --nri-plugin-index], args: ["5"]                  | args[0]    | is "5"                                  |
      | in a script             | command: [sh, -ec, plugin --nri-plugin-index 5 -v]                  | command[2] | is "5"                                  |
      | --idx of an NRI image   | image: nri-plugins/memory-qos:1, args: [--idx, "5"]                 | args[1]    | --idx of container "app"                |
      | --idx beside the socket | args: [--idx=5], volumeMounts: [{name: s, mountPath: /var/run/nri}] | args[0]    | is "5"                                  |

  Scenario Outline: A variable's value is not shown: <case>
    When I create:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: app, namespace: shop}
      spec:
        containers:
          - {name: app, <container>}
      """
    Then the request is denied with "exactly two digits"
    And there is a finding at "spec.containers[0].<field>"
    And no finding says "hunter2"

    Examples:
      | case           | container                                                         | field        |
      | in env         | env: [{name: NRI_PLUGIN_IDX, value: hunter2}]                     | env[0].value |
      | through a flag | args: [--nri-plugin-index=$(I)], env: [{name: I, value: hunter2}] | args[0]      |

  Scenario Outline: A value that comes at run time is skipped: <case>
    When I create:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: app, namespace: shop}
      spec:
        containers:
          - {name: app, <container>}
      """
    Then the request is allowed
    And "WicketArgValues" is skipped with "known only at run time"

    Examples:
      | case             | container                                                              |
      | from a ConfigMap | env: [{name: NRI_PLUGIN_IDX, valueFrom: {configMapKeyRef: {name: m, key: k}}}] |
      | from envFrom     | args: [--nri-plugin-index, $(I)]                                       |
      | from a shell     | command: [sh, -c, plugin --nri-plugin-index $I]                        |

  Scenario: A step's parameter is skipped until it has a value
    When I create:
      """
      apiVersion: argoproj.io/v1alpha1
      kind: WorkflowTemplate
      metadata: {name: w, namespace: shop}
      spec:
        templates:
          - name: t
            inputs: {parameters: [{name: i}]}
            container: {args: [--nri-plugin-index, "{{inputs.parameters.i}}"]}
      """
    Then the request is allowed
    And "WicketArgValues" is skipped with "known only at run time"

  Scenario: Rules replace the default, and match the whole value
    Given the constraint:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: WicketArgValues
      metadata: {name: default}
      spec: {parameters: {rules: [{flags: [--level], pattern: info|warn, fix: use info}]}}
      """
    When I create:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: app, namespace: shop}
      spec:
        containers:
          - {name: app, args: [--level=information, --nri-plugin-index=5]}
      """
    Then the findings are:
      | field                      | message                                     | fix      |
      | spec.containers[0].args[0] | is "information", but must match info\|warn | use info |

  Scenario: A pattern that is none does not pass in silence
    Given the constraint:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: WicketArgValues
      metadata: {name: default}
      spec: {parameters: {rules: [{flags: [level], pattern: "("}]}}
      """
    When I create:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: app, namespace: shop}
      spec:
        containers:
          - {name: app, args: [--level=x]}
      """
    Then "WicketArgValues" is skipped with "is not a regular expression"

  Scenario: An update may keep a fault that it had
    Given the cluster contains:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, namespace: shop}
      spec:
        template:
          metadata: {labels: {tier: web}}
          spec:
            containers:
              - {name: app, args: [--nri-plugin-index=5]}
      """
    When I update:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, namespace: shop}
      spec:
        template:
          metadata: {labels: {tier: web}}
          spec:
            containers:
              - {name: app, args: [-v, --nri-plugin-index=5]}
      """
    Then the request is allowed with a warning "two digits"

  Scenario: An update may not add a fault
    Given the cluster contains:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, namespace: shop}
      spec:
        template:
          metadata: {labels: {tier: web}}
          spec:
            containers:
              - {name: app, args: [--nri-plugin-index=5]}
      """
    When I update:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, namespace: shop}
      spec:
        template:
          metadata: {labels: {tier: web}}
          spec:
            containers:
              - {name: app, args: [--nri-plugin-index=5], env: [{name: NRI_PLUGIN_IDX, value: "5"}]}
      """
    Then the request is denied with "NRI_PLUGIN_IDX"
    And there is 1 denial
