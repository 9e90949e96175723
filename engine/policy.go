package engine

import (
	"strings"

	"github.com/open-policy-agent/frameworks/constraint/pkg/apis/constraints"

	"github.com/wicket-policy/wicket/engine/internal/expansion"
	"github.com/wicket-policy/wicket/engine/internal/provider"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// policyKind is a kind of object that Load takes.
type policyKind uint8

const (
	notPolicy policyKind = iota
	templatePolicy
	constraintPolicy
	exemptionPolicy
	expansionPolicy
	providerPolicy
	configPolicy
)

func policyKindOf(object *Object) policyKind {
	gvk := object.gvk()
	if gvk.Group == constraints.Group {
		return constraintPolicy
	}
	switch gvk.GroupKind().String() {
	case "ConstraintTemplate.templates.gatekeeper.sh":
		return templatePolicy
	case "Exemption.wicket.dev":
		return exemptionPolicy
	case "ExpansionTemplate.expansion.gatekeeper.sh":
		return expansionPolicy
	case "Provider.externaldata.gatekeeper.sh":
		return providerPolicy
	case "Config.config.gatekeeper.sh", "SyncSet.syncset.gatekeeper.sh":
		return configPolicy
	}
	return notPolicy
}

// policyKey tells policies apart. A later one replaces an earlier one with its key.
type policyKey struct {
	class      policyKind
	kind, name string
}

func keyOf(object *Object) policyKey {
	ref := object.Ref()
	if class := policyKindOf(object); class != templatePolicy {
		return policyKey{class, ref.Kind, ref.Name}
	}
	return templateKey(ref.Name)
}

func templateKey(kind string) policyKey {
	return policyKey{class: templatePolicy, name: strings.ToLower(kind)}
}

// policy is an object and what it loaded as: one of the other fields is set.
type policy struct {
	object     *Object
	template   *Template
	constraint *Constraint
	exemption  *Exemption
	expansion  *expansion.Template
	provider   *provider.Provider
	config     *config
}

// sameMeaning reports whether two versions of a policy differ at most in status
// and in metadata that the engine does not read.
func sameMeaning(a, b *Object) bool {
	return value.Equal(a.value.Field("apiVersion"), b.value.Field("apiVersion")) &&
		value.Equal(a.value.Field("spec"), b.value.Field("spec")) &&
		value.Equal(a.annotations(), b.annotations()) &&
		value.Equal(a.value.At("metadata", "labels"), b.value.At("metadata", "labels"))
}
