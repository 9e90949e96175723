package inprocess

import (
	_ "embed"

	"sigs.k8s.io/yaml"
)

//go:embed pod.yaml
var podYAML string

// Pod returns the Pod of every benchmark, as JSON.
func Pod() ([]byte, error) { return yaml.YAMLToJSON([]byte(podYAML)) }
