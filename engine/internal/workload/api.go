package workload

import "github.com/wicket-policy/wicket/engine/internal/rego"

// Functions returns the Rego functions about workloads.
func Functions() []rego.Function { return nil }
