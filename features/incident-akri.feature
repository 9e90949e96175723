Feature: An Akri broker without its device
  The broker lost its {{PLACEHOLDER}} resource key, and started with no device and no variables.

  Background:
    Given the built-in policies

  Scenario: The key is missing
    When I check the objects in "../examples/incidents/akri/bad.yaml"
    Then the findings are:
      | constraint              | action | field                                                        | message                                                                |
      | WicketDevicePlaceholder | deny   | spec.brokerSpec.brokerPodSpec.containers[0].resources.limits | no device, and none of spec.brokerProperties (BAUD_RATE, SAMPLE_SECONDS) |

  Scenario: The corrected manifests pass
    When I check the objects in "../examples/incidents/akri/good.yaml"
    Then the request is allowed
    And there are no findings
