Feature: A Rancher quota that does nothing
  A namespace asked for a quota in a project that had none, and silently got nothing.

  Background:
    Given the built-in policies

  Scenario: The project has no quota
    When I check the objects in "../examples/incidents/rancher/bad.yaml"
    Then the findings are:
      | constraint         | action | field                                                 | message                                                              |
      | WicketRancherQuota | deny   | metadata.annotations["field.cattle.io/resourceQuota"] | no effect, because Project c-7hq2w/p-m4x9t has no spec.resourceQuota |

  Scenario: Container defaults are not a quota
    When I check the objects in "../examples/incidents/rancher/bad-project-without-quota.yaml"
    Then the findings are:
      | constraint         | action | field                                                 | message                                                              |
      | WicketRancherQuota | deny   | metadata.annotations["field.cattle.io/resourceQuota"] | no effect, because Project c-7hq2w/p-m4x9t has no spec.resourceQuota |

  Scenario: The namespaces overrun the project
    When I check the objects in "../examples/incidents/rancher/bad-budget-exceeded.yaml"
    Then the findings are:
      | constraint         | action | field                                                 | message               |
      | WicketRancherQuota | deny   | metadata.annotations["field.cattle.io/resourceQuota"] | notebooks holds 6000m |
      | WicketRancherQuota | deny   | metadata.annotations["field.cattle.io/resourceQuota"] | etl holds 3000m       |
      | WicketRancherQuota | deny   | spec.resourceQuota.limit.limitsCpu                    | 8000m                 |

  Scenario: The corrected manifests pass
    When I check the objects in "../examples/incidents/rancher/good.yaml"
    Then the request is allowed
    And there are no findings
