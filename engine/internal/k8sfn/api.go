// Package k8sfn gives Rego the k8s.* functions.
package k8sfn

import "github.com/wicket-policy/wicket/engine/internal/rego"

func Functions() []rego.Function { return nil }
