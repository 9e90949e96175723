Feature: Policies from the API
  Templates and constraints take effect on every replica as they are applied,
  changed and deleted. Nothing restarts between these steps.

  Scenario: The life of a template and its constraint
    Given the policies in "testdata/label-template.yaml" are ready
    And this policy is ready:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: NeedsLabel
      metadata: {name: owner}
      spec:
        enforcementAction: warn
        match: {namespaces: [life], kinds: [{apiGroups: [""], kinds: [PodTemplate]}]}
        parameters: {label: owner}
      """
    When I create, in the namespace "life":
      """
      apiVersion: v1
      kind: PodTemplate
      metadata: {generateName: unowned-}
      template: {spec: {containers: [{name: app, image: app}]}}
      """
    Then the request is allowed with a warning "[owner] needs the label owner"
    And there is a "WarningAdmission" Event that says "needs the label owner"
    And the constraint "owner" has "warn" decisions in the metrics
    And the constraint "owner" has no "deny" decisions in the metrics

    When I patch "needslabel/owner" with '{"spec": {"enforcementAction": "deny"}}'
    Then the request is denied with "[owner] needs the label owner"
    And there is a "FailedAdmission" Event that says "needs the label owner"
    And the constraint "owner" has "deny" decisions in the metrics

    When I patch "needslabel/owner" with '{"spec": {"parameters": {"label": "team"}}}'
    Then the request is denied with "[owner] needs the label team"

    When the policies in "testdata/label-template.yaml" say "lacks" for "needs"
    Then the request is denied with "[owner] lacks the label team"

    When I delete "needslabel/owner"
    Then the request is allowed
    And the constraint "owner" has no "deny" decisions in the metrics

  Scenario: Deleting a template takes its constraints with it
    Given the policies in "testdata/label-template.yaml" are ready
    And this policy is ready:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: NeedsLabel
      metadata: {name: doomed}
      spec:
        match: {namespaces: [doomed], kinds: [{apiGroups: [""], kinds: [ServiceAccount]}]}
        parameters: {label: owner}
      """
    When I create, in the namespace "doomed":
      """
      apiVersion: v1
      kind: ServiceAccount
      metadata: {generateName: unowned-}
      """
    Then the request is denied with "[doomed] needs the label owner"
    When I delete "constrainttemplate/needslabel"
    Then the request is allowed
    And "crd/needslabel.constraints.gatekeeper.sh" goes away

  Scenario: A referential constraint sees a new object, with no Config
    Given the policies in "testdata/unique-template.yaml" are ready
    And this policy is ready:
      """
      apiVersion: constraints.gatekeeper.sh/v1beta1
      kind: UniqueAlias
      metadata: {name: aliases}
      spec:
        match: {kinds: [{apiGroups: [""], kinds: [ServiceAccount]}]}
      """
    When I create, in the namespace "referential":
      """
      apiVersion: v1
      kind: ServiceAccount
      metadata: {generateName: twin-, labels: {alias: twin}}
      """
    Then the request is allowed
    And the same request is then denied with "the alias twin is taken"
    When I delete "serviceaccounts --namespace=referential --selector=alias=twin"
    Then the request is allowed
