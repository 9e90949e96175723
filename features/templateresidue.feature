Feature: WicketTemplateResidue
  Workloads, ConfigMaps and Secrets hold nothing that a failed Go or Helm template left behind.

  Background:
    Given the built-in policies without their default constraints
    And the constraint:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: WicketTemplateResidue
      metadata: {name: default}
      """

  Scenario Outline: These are residue: <text>
    When I create:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: '<text>'
      """
    Then the findings are:
      | action | field        | message   |
      | deny   | data.setting | <message> |

    Examples:
      | text                           | message                            |
      | port=%!d(float64=90)           | failed printf: %!d(float64=90)     |
      | %!d(string=08)                 | %!d(string=08)                     |
      | %!s([]interface {}=[a])        | failed printf                      |
      | %!s(<nil>)                     | %!s(<nil>)                         |
      | a,%!s(MISSING)                 | %!s(MISSING)                       |
      | a%!(EXTRA string=b)            | %!(EXTRA string=b)                 |
      | %!(NOVERB)                     | %!(NOVERB)                         |
      | %!(BADWIDTH)5                  | %!(BADWIDTH)                       |
      | %!(BADPREC)                    | %!(BADPREC)                        |
      | %!d(BADINDEX)                  | %!d(BADINDEX)                      |
      | %!v(PANIC=String method: boom) | %!v(PANIC=                         |
      | host: <no value>               | a missing key                      |
      | <nil>                          | an unset value                     |
      | https://<nil>/api              | an unset value                     |
      | map[a:1 b:2]                   | a map as Go prints it              |
      | --labels=map[]                 | a map as Go prints it              |
      | {{ .Values.host }}             | never rendered: {{ .Values.host }} |
      | {{ .Values.DB_HOST }}          | never rendered                     |
      | Contains(%!d(float64=90))      | failed printf                      |
      | {{- quote $.Release.Name }}    | never rendered                     |

  Scenario Outline: These are not: <text>
    When I create:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: '<text>'
      """
    Then the request is allowed

    Examples:
      | text                                                   |
      | 100%! Really (yes)                                     |
      | %s of %d%%                                             |
      | date +%Y-%m-%d                                         |
      | a%21b%20c                                              |
      | %!PS-Adobe-3.0                                         |
      | {{PLACEHOLDER}}                                        |
      | {{inputs.parameters.x}}                                |
      | {{ $labels.instance }} is at {{ $value \| humanize }}% |
      | {{ .Status \| toUpper }}                               |
      | var m map[string]int                                   |
      | threshold: 1e+06                                       |
      | [a b]                                                  |
      | if [ "$x" = "<no value>" ]; then                       |
      | {{ if ne .x "<no value>" }}                            |
      | grep -v "%!s(MISSING)" log                             |
      | s = strings.ReplaceAll(s, "<no value>", "")            |
      | if strings.Contains(s, "%!s(MISSING)") {               |
      | if "<no value>" in text:                               |
      | case "<no value>":                                     |
      | {"expr": "up{team!=\\"<no value>\\"}"}                 |
      | load is {{ .Values.B }}, was {{ .Values.A0.Value }}    |
      | returns <nil> on success                               |
      | # set {{ .Values.host }} to change this                |

  Scenario: A file that is itself a template may use Helm expressions
    When I create:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: |
          {{- if .Values.proxy }}
          image: {{ .Values.proxy.image }}
          {{- end }}
      """
    Then the request is allowed

  Scenario Outline: So may one named <key>
    When I create:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        <key>: "host: {{ .Release.Name }}-db"
      """
    Then the request is allowed

    Examples:
      | key           |
      | values.yaml   |
      | app.conf.tpl  |
      | README.md     |
      | ARGO_TEMPLATE |

  Scenario: Residue is found on any line of a file
    When I create:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: |
          name: shop
          host: {{ .Values.host }}
      """
    Then the request is denied with "never rendered"

  Scenario Outline: Each part of a workload is read once: <case>
    When I create:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, namespace: shop}
      spec:
        template:
          metadata: {labels: {<labels>}}
          spec:
            containers:
              - {name: app, <container>}
      """
    Then the findings are:
      | field                 | message   |
      | spec.template.<field> | <message> |

    Examples:
      | case              | container                     | labels         | field                      | message                 |
      | an argument       | args: ["%!d(string=a)"]       | a: b           | spec.containers[0].args[0] | args of container "app" |
      | a large image tag | image: "app:2.0240101123e+10" | a: b           | spec.containers[0].image   | printed as a float      |
      | a label           | image: app                    | build: "1e+06" | metadata.labels.build      | printed as a float      |

  Scenario: A workload's own metadata is read
    When I create:
      """
      apiVersion: batch/v1
      kind: Job
      metadata: {name: app, namespace: shop, annotations: {owner: <no value>}}
      """
    Then the findings are:
      | field                      |
      | metadata.annotations.owner |

  Scenario: A variable's value is not shown
    When I create:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: app, namespace: shop}
      spec:
        containers:
          - {name: app, env: [{name: TOKEN, value: "%!d(string=hunter2)"}]}
      """
    Then the request is denied with "variable TOKEN of container \"app\" holds the residue of a failed printf"
    And no finding says "hunter2"

  Scenario Outline: Nor is a copy of it in an annotation: <copy>
    When I create:
      """
      apiVersion: v1
      kind: Pod
      metadata:
        name: app
        namespace: shop
        annotations: {example.com/original: '<copy>'}
      """
    Then the request is denied with "failed printf"
    And no finding says "hunter2"

    Examples:
      | copy                                                      |
      | {"env":[{"name":"A","value":"%!d(string=hunter2)"}]}      |
      | {"kind":"Secret","stringData":{"a":"%!d(string=hunter2)"}} |

  Scenario Outline: A Secret's data is read and not shown: <field>
    When I create:
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: app, namespace: shop}
      <field>: {token: "<value>"}
      """
    Then the findings are:
      | field         | message       |
      | <field>.token | failed printf |
    And no finding says "hunter2"

    Examples:
      | field      | value                        |
      | data       | JSFkKHN0cmluZz1odW50ZXIyKQ== |
      | stringData | %!d(string=hunter2)          |

  Scenario: Binary data in a Secret passes
    When I create:
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: app, namespace: shop}
      data: {key: ACUhZChhPWIp}
      """
    Then the request is allowed

  Scenario: The Pod of an Argo step is read
    When I create:
      """
      apiVersion: argoproj.io/v1alpha1
      kind: WorkflowTemplate
      metadata: {name: w, namespace: shop}
      spec:
        templates:
          - name: t
            container: {args: ["{{workflow.name}}", "%!s(MISSING)"]}
      """
    Then the findings are:
      | field                               |
      | spec.templates[0].container.args[1] |

  Scenario: So is its script
    When I create:
      """
      apiVersion: argoproj.io/v1alpha1
      kind: WorkflowTemplate
      metadata: {name: w, namespace: shop}
      spec:
        templates:
          - name: t
            script: {source: "curl host:%!d(float64=80)"}
      """
    Then the findings are:
      | field                           |
      | spec.templates[0].script.source |

  Scenario: A script may write a chart
    When I create:
      """
      apiVersion: argoproj.io/v1alpha1
      kind: WorkflowTemplate
      metadata: {name: w, namespace: shop}
      spec:
        templates:
          - name: t
            script: {source: "echo {{ .Values.host }} > templates/a.yaml"}
      """
    Then the request is allowed

  Scenario Outline: Some can be ignored: <parameters>
    Given the constraint:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: WicketTemplateResidue
      metadata: {name: default}
      spec: {parameters: <parameters>}
      """
    When I create:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        app.txt: "{{ .Values.host }}"
      """
    Then the request is allowed

    Examples:
      | parameters                  |
      | {ignoreKinds: [unrendered]} |
      | {ignoreKeys: ["*.txt"]}     |

  Scenario: An update may keep a fault that it had
    Given the cluster contains:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: <nil>
      """
    When I update:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: <nil>
        other: fine
      """
    Then the request is allowed with a warning "an unset value"

  Scenario: An update may not add a fault
    Given the cluster contains:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: <nil>
      """
    When I update:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app, namespace: shop}
      data:
        setting: <nil>
        other: <nil>
      """
    Then the request is denied with "other"
    And there is 1 denial
