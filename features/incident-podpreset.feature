Feature: A PodPreset that erases an environment
  A preset and a container set the same variable, and the container lost its whole environment.

  Background:
    Given the built-in policies

  Scenario: A Deployment conflicts with a preset
    When I check the objects in "../examples/incidents/podpreset/bad.yaml"
    Then the findings are:
      | constraint         | action | field                                   | message                                                                |
      | WicketEnvConflicts | deny   | spec.template.spec.containers[0].env[0] | LOG_LEVEL of container "api" conflicts with PodPreset backend-defaults (its spec.env[1]): container "api" would lose its whole env |

  Scenario: A Pod conflicts with a preset
    When I check the objects in "../examples/incidents/podpreset/bad-spec-vs-preset.yaml"
    Then the findings are:
      | constraint         | action | field                     | message                                                                |
      | WicketEnvConflicts | deny   | spec.containers[0].env[1] | TRACE_ENDPOINT of container "shell" conflicts with PodPreset backend-defaults (its spec.env[0]) |

  Scenario: Two presets conflict
    When I check the objects in "../examples/incidents/podpreset/bad-preset-vs-preset.yaml"
    Then the findings are:
      | constraint         | action | field                         | message                                                                |
      | WicketEnvConflicts | deny   | spec.template.metadata.labels | backend-defaults (its spec.env[1]) and invoice-tuning (its spec.env[0]) both select the Pod and disagree on variable LOG_LEVEL |

  Scenario: The corrected manifests pass
    When I check the objects in "../examples/incidents/podpreset/good.yaml"
    Then the request is allowed
    And there are no findings
