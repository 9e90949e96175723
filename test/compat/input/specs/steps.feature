Feature: The steps of a spec
  One small template shows what each step gives a policy, and what each can assert.

  Background:
    Given the policies in "guard.yaml"

  Scenario: A request that breaks nothing
    When I create:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      """
    Then the request is allowed
    And there are no findings
    And "Guard" reports nothing
    And nothing is skipped
    And nothing is exempted

  Scenario: A kind that no constraint matches
    When I create:
      """
      {apiVersion: v1, kind: Secret, metadata: {name: token}}
      """
    Then the request is allowed because no constraint matches

  Scenario: Findings by field, fix and count
    When I create the objects in "banned.yaml"
    Then the request is denied with "key \"banned-a\" is banned"
    And the request is denied by "Guard/maps"
    And there are 2 denials
    And there are no warnings
    And "Guard" reports 2 findings
    And there is a finding at "data.banned-b"
    And there is no finding at "data.fine"
    And the finding at "data.banned-a" says "is banned"
    And the fix at "data.banned-b" says "remove banned-b"
    And no finding says "hunter2"
    And the findings are:
      | constraint | action | object             | message  |
      | Guard      | deny   | ConfigMap/settings | banned   |
      | Guard/maps | deny   | settings           | banned-a |

  Scenario: Warn mode
    Given the mode is warn
    When I create the objects in "banned.yaml"
    Then the request is allowed with a warning "is banned"
    And there are no denials

  Scenario: A constraint replaces one of the same kind and name
    Given the constraint:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: Guard
      metadata: {name: maps}
      spec: {enforcementAction: dryrun}
      """
    When I create the objects in "banned.yaml"
    Then the request is allowed
    And there are 2 findings

  Scenario: What is allowed joins the cluster, and an update sees it
    When I create:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {tier: gold}}
      """
    And I update:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {tier: iron}}
      """
    Then the request is allowed with a notice "tier was gold"

  Scenario: The requesting user, and delete
    Given the cluster contains the objects in "banned.yaml"
    And I am the user "guest" in the groups "visitors, readers"
    When I delete the ConfigMap "default/settings"
    Then the request is denied with "guest of visitors+readers may not delete settings"
    Given I am the user "admin"
    When I delete the ConfigMap "settings"
    Then the request is allowed

  Scenario: A subresource
    When I create the "snapshot" subresource:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      """
    Then the request is denied with "CREATE of snapshot"

  Scenario: Context that is missing, and context beside the object
    When I check:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: child}, data: {parent: root}}
      """
    Then "Guard" is skipped with "no parent"
    When I check:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: child}, data: {parent: root}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: root}}
      """
    Then nothing is skipped

  Scenario: Another scenario's objects are not context
    When I create:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: child}, data: {parent: root}}
      """
    Then "Guard" is skipped with "no parent"

  Scenario: An exemption expires
    Given the policies:
      """
      apiVersion: wicket.dev/v1alpha1
      kind: Exemption
      metadata: {name: migration}
      spec: {constraints: [{kind: Guard}], reason: moving, expiresAt: "2020-06-01T00:00:00Z"}
      """
    And the time is "2020-05-31T23:59:59Z"
    When I create the objects in "banned.yaml"
    Then the request is allowed
    And "Guard" is exempted by "migration"
    Given the time is "2020-06-01T00:00:01Z"
    When I update the objects in "banned.yaml"
    Then the request is denied with "is banned"

  Scenario: A broken constraint
    Given the constraint:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: Guard
      metadata: {name: typo}
      spec: {enforcementAction: denny}
      """
    Then the policies are refused with "denny"

  Scenario: The built-ins with and without their defaults
    Given the built-in policies without their default constraints
    When I create the objects in "unlimited.yaml"
    Then the request is allowed because no constraint matches
    Given the built-in policies
    When I check the objects in "unlimited.yaml"
    Then the request is denied by "WicketContainerLimits/default"

  Scenario: The other ways to say it
    Given the mode is deny
    And I am the user "guest" in the group "visitors"
    And the constraints:
      """
      {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Guard, metadata: {name: maps}}
      """
    And the cluster contains:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      """
    When I delete:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      """
    Then there is 1 denial
    And there is 1 finding
    And there are no notices
    And "Guard" reports 1 finding
    And a finding says "may not delete"
    When I update the "snapshot" subresource:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      """
    Then the request is denied with "UPDATE of snapshot"
    When I check the object in "banned.yaml"
    Then the fix says "remove banned-a"
    When I update the object in "banned.yaml"
    Then the findings are:
      | field         | fix             |
      | data.banned-a | remove banned-a |
      | data.banned-b | remove banned-b |

  Scenario: Opt-in mode denies only in a labelled Namespace
    Given the mode is opt-in
    And the cluster contains:
      """
      {apiVersion: v1, kind: Namespace, metadata: {name: default}}
      ---
      {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {wicket.dev/mode: deny}}}
      """
    When I create the objects in "banned.yaml"
    Then the request is allowed with a warning "is banned"
    When I create:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {banned: "1"}}
      """
    Then the request is denied with "is banned"

  Scenario: In a whole cluster, what is not given does not exist
    Given the built-in policies
    And the cluster contains nothing else
    When I check:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: "nginx:1", envFrom: [{configMapRef: {name: absent}}]}]
      """
    Then a finding says "absent"

  Scenario: Mutators
    Given the policies:
      """
      apiVersion: mutations.gatekeeper.sh/v1
      kind: Assign
      metadata: {name: tier}
      spec:
        applyTo: [{groups: [""], versions: [v1], kinds: [ConfigMap]}]
        location: data.tier
        parameters: {assign: {value: gold}}
      ---
      apiVersion: mutations.gatekeeper.sh/v1
      kind: ModifySet
      metadata: {name: args}
      spec:
        applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
        location: "spec.containers[name: *].args"
        parameters: {values: {fromList: [--quiet]}}
      """
    When I create:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}
      """
    Then the request is mutated by "Assign/tier"
    And the request is not mutated by "ModifySet"
    And the stored object has "data.tier" set to "gold"
    And the stored object has no "immutable"
    And the stored object contains:
      """
      data: {tier: gold}
      """
    When I create:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: golden}, data: {tier: gold}}
      """
    Then nothing is mutated
    When I create:
      """
      {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: nginx, args: loud}]}}
      """
    Then the mutation fails with "is a string"
