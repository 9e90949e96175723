Feature: A Helm chart that prints a float with %d
  The chart passed %!d(float64=35) as the index of an NRI plugin, and the DaemonSet crashed.

  Background:
    Given the built-in policies

  Scenario: The index is residue
    When I check the objects in "../examples/incidents/helm/bad.yaml"
    Then the findings are:
      | constraint            | action | field                                    | message                                                                |
      | WicketArgValues       | deny   | spec.template.spec.containers[0].args[3] | is "%!d(float64=35)", but must be an NRI plugin index: exactly two digits |
      | WicketTemplateResidue | deny   | spec.template.spec.containers[0].args[3] | %!d(float64=35)                                                        |

  Scenario: The residue is in a variable
    When I check the objects in "../examples/incidents/helm/bad-residue.yaml"
    Then the findings are:
      | constraint            | action | field                                         | message  |
      | WicketTemplateResidue | deny   | spec.template.spec.containers[0].env[0].value | PUSH_URL |

  Scenario: The index has one digit
    When I check the objects in "../examples/incidents/helm/bad-invalid-index.yaml"
    Then the findings are:
      | constraint      | action | field                                    | message                                                     |
      | WicketArgValues | deny   | spec.template.spec.containers[0].args[3] | is "5", but must be an NRI plugin index: exactly two digits |

  Scenario: The corrected manifests pass
    When I check the objects in "../examples/incidents/helm/good.yaml"
    Then the request is allowed
    And there are no findings
