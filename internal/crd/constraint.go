// Package crd defines the CustomResourceDefinitions that Wicket serves. Both
// the files in crds/ and the CRDs that the controller creates come from here.
package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/wicket-policy/wicket/engine"
)

// ConstraintGroup is the API group of every constraint kind.
const ConstraintGroup = "constraints.gatekeeper.sh"

type column = apiextensionsv1.CustomResourceColumnDefinition

// ForTemplate is the CRD of a template's constraints: Gatekeeper's, with the
// Ready and Age columns added.
func ForTemplate(t *engine.Template) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd, err := t.CRD()
	if err != nil {
		return nil, err
	}
	crd = crd.DeepCopy()
	crd.TypeMeta = typeMeta()
	crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		version.AdditionalPrinterColumns = append(version.AdditionalPrinterColumns, readyColumn(), ageColumn())
	}
	return crd, nil
}

func readyColumn() column {
	return column{Name: "Ready", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].status`}
}

func ageColumn() column {
	return column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
}
