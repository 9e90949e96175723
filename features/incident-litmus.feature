Feature: A Litmus experiment in an Argo Workflow
  It had no limits, tolerations in places that nothing reads, and unresolved parameters.

  Background:
    Given the built-in policies

  Scenario: A step has no limits
    When I check the objects in "../examples/incidents/litmus/bad-missing-limits.yaml"
    Then the findings are:
      | constraint            | action | field                                               | message                    |
      | WicketContainerLimits | deny   | spec.templates[1].container.resources.limits.cpu    | "main" has no cpu limit    |
      | WicketContainerLimits | deny   | spec.templates[1].container.resources.limits.memory | "main" has no memory limit |

  Scenario: Argo's own containers have no limits
    When I check the objects in "../examples/incidents/litmus/bad-missing-executor-limits.yaml"
    Then the findings are:
      | constraint            | action | field             | message                    |
      | WicketContainerLimits | deny   | spec.podSpecPatch | "init" has no cpu limit    |
      | WicketContainerLimits | deny   | spec.podSpecPatch | "init" has no memory limit |
      | WicketContainerLimits | deny   | spec.podSpecPatch | "wait" has no cpu limit    |
      | WicketContainerLimits | deny   | spec.podSpecPatch | "wait" has no memory limit |

  Scenario: A step fits no Node
    When I check the objects in "../examples/incidents/litmus/bad-untolerated-taint.yaml"
    Then the findings are:
      | constraint        | action | field                         | message                       |
      | WicketSchedulable | warn   | spec.templates[2].tolerations | dedicated=checkout:NoSchedule |

  Scenario: The experiment fits no Node, though its runner does
    When I check the objects in "../examples/incidents/litmus/bad-untolerated-taint-experiment.yaml"
    Then the findings are:
      | constraint        | action | field                                           | message                       |
      | WicketSchedulable | warn   | spec.experiments[0].spec.components.tolerations | dedicated=checkout:NoSchedule |

  Scenario: A patch uses parameters that are passed but not declared
    When I check the objects in "../examples/incidents/litmus/bad-unresolved-parameter.yaml"
    Then the findings are:
      | constraint     | action | field                          | message                                                    |
      | WicketWorkflow | deny   | spec.templates[1].podSpecPatch | {{inputs.parameters.taintValue}}, which will not resolve   |
      | WicketWorkflow | deny   | spec.templates[1].podSpecPatch | {{inputs.parameters.graceSeconds}}, which will not resolve |

  Scenario: Scheduling fields stand where nothing reads them
    When I check the objects in "../examples/incidents/litmus/bad-pruned-fields.yaml"
    Then the findings are:
      | constraint        | action | field                                           | message                       |
      | WicketWorkflow    | deny   | spec.nodeSelector                               | pruned                        |
      | WicketWorkflow    | deny   | spec.tolerations                                | pruned                        |
      | WicketWorkflow    | deny   | spec.nodeSelector                               | stored but ignored            |
      | WicketWorkflow    | deny   | spec.tolerations                                | stored but ignored            |
      | WicketSchedulable | warn   | spec.components.runner.tolerations              | dedicated=checkout:NoSchedule |
      | WicketSchedulable | warn   | spec.experiments[0].spec.components.tolerations | dedicated=checkout:NoSchedule |

  Scenario: All at once
    When I check the objects in "../examples/incidents/litmus/bad.yaml"
    Then the findings are:
      | constraint            | action | field                                                                  | message                                                    |
      | WicketWorkflow        | deny   | spec.templates[1].podSpecPatch                                         | {{inputs.parameters.taintValue}}, which will not resolve   |
      | WicketWorkflow        | deny   | spec.templates[1].podSpecPatch                                         | {{inputs.parameters.graceSeconds}}, which will not resolve |
      | WicketContainerLimits | deny   | spec.podSpecPatch                                                      | "init" has no cpu limit                                    |
      | WicketContainerLimits | deny   | spec.podSpecPatch                                                      | "init" has no memory limit                                 |
      | WicketContainerLimits | deny   | spec.podSpecPatch                                                      | "wait" has no cpu limit                                    |
      | WicketContainerLimits | deny   | spec.podSpecPatch                                                      | "wait" has no memory limit                                 |
      | WicketWorkflow        | deny   | spec.templates[1].podSpecPatch#tolerations[1].tolerationSeconds        | is a string, but must be an integer                        |
      | WicketWorkflow        | deny   | spec.templates[1].inputs.artifacts[0].raw.data#spec.nodeSelector       | pruned                                                     |
      | WicketWorkflow        | deny   | spec.templates[1].inputs.artifacts[0].raw.data#spec.tolerations        | pruned                                                     |
      | WicketWorkflow        | deny   | spec.templates[2].inputs.artifacts[0].raw.data#spec.nodeSelector       | stored but ignored                                         |
      | WicketWorkflow        | deny   | spec.templates[2].inputs.artifacts[0].raw.data#spec.tolerations        | stored but ignored                                         |
      | WicketContainerLimits | deny   | spec.templates[2].inputs.artifacts[0].raw.data#spec.components.runner.resources.limits.cpu | "chaos-runner" has no cpu limit                            |
      | WicketContainerLimits | deny   | spec.templates[2].inputs.artifacts[0].raw.data#spec.components.runner.resources.limits.memory | "chaos-runner" has no memory limit                         |
      | WicketContainerLimits | deny   | spec.templates[2].inputs.artifacts[0].raw.data#spec.experiments[0].spec.components.resources.limits.cpu | "pod-memory-hog" has no cpu limit                          |
      | WicketContainerLimits | deny   | spec.templates[2].inputs.artifacts[0].raw.data#spec.experiments[0].spec.components.resources.limits.memory | "pod-memory-hog" has no memory limit                       |
      | WicketSchedulable     | warn   | spec.templates[2].inputs.artifacts[0].raw.data#spec.components.runner.tolerations | dedicated=checkout:NoSchedule                              |
      | WicketSchedulable     | warn   | spec.templates[2].inputs.artifacts[0].raw.data#spec.experiments[0].spec.components.tolerations | dedicated=checkout:NoSchedule                              |

  Scenario: The corrected manifests pass
    When I check the objects in "../examples/incidents/litmus/good.yaml"
    Then the request is allowed
    And there are no findings
