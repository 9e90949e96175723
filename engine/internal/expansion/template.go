// Package expansion applies Gatekeeper's ExpansionTemplates, which say that a
// field of one kind describes an object of another.
package expansion

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// maxNameLength is Gatekeeper's limit, which comes from using the name as a label.
const maxNameLength = 63

// Template is a parsed ExpansionTemplate.
type Template struct {
	Name string

	applyTo   []applyTo
	source    []string
	generated schema.GroupVersionKind
	action    string
}

type applyTo struct {
	Groups   []string `json:"groups"`
	Versions []string `json:"versions"`
	Kinds    []string `json:"kinds"`
}

// Parse reads and validates an ExpansionTemplate.
func Parse(obj value.Value) (*Template, error) {
	name := obj.At("metadata", "name").Str()
	var spec struct {
		ApplyTo           []applyTo `json:"applyTo"`
		TemplateSource    string    `json:"templateSource"`
		EnforcementAction string    `json:"enforcementAction"`
		GeneratedGVK      struct {
			Group   string `json:"group"`
			Version string `json:"version"`
			Kind    string `json:"kind"`
		} `json:"generatedGVK"`
	}
	if err := obj.Field("spec").Decode(&spec); err != nil {
		return nil, fmt.Errorf("ExpansionTemplate %s has an invalid spec: %w", name, err)
	}
	t := &Template{
		Name:      name,
		applyTo:   spec.ApplyTo,
		source:    strings.Split(spec.TemplateSource, "."),
		generated: schema.GroupVersionKind(spec.GeneratedGVK),
		action:    spec.EnforcementAction,
	}
	switch {
	case name == "":
		return nil, errors.New("ExpansionTemplate has empty name field")
	case len(name) > maxNameLength:
		return nil, fmt.Errorf("ExpansionTemplate name must be less than %d characters", maxNameLength+1)
	case spec.TemplateSource == "":
		return nil, fmt.Errorf("ExpansionTemplate %s has empty source field", name)
	case t.generated.Empty():
		return nil, fmt.Errorf("ExpansionTemplate %s has empty generatedGVK field", name)
	case len(t.applyTo) == 0:
		return nil, fmt.Errorf("ExpansionTemplate %s must specify ApplyTo", name)
	case t.appliesTo(t.generated):
		return nil, fmt.Errorf("ExpansionTemplate %s generates GVK %v, but also applies to that same GVK", name, t.generated)
	}
	return t, nil
}

func (t *Template) appliesTo(gvk schema.GroupVersionKind) bool {
	return slices.ContainsFunc(t.applyTo, func(a applyTo) bool {
		return slices.Contains(a.Kinds, gvk.Kind) && slices.Contains(a.Groups, gvk.Group) && slices.Contains(a.Versions, gvk.Version)
	})
}

// generate returns the object that the template finds in parent.
func (t *Template) generate(parent value.Value, namespace string) (value.Value, error) {
	parentName := parent.At("metadata", "name").Str()
	child := parent.At(t.source...)
	switch path := strings.Join(t.source, "."); {
	case !child.Defined():
		return child, fmt.Errorf("could not find source field %q in resource %s", path, parentName)
	case child.Kind() != value.Object:
		return child, fmt.Errorf("source field %q in resource %s is of type %s, not an object", path, parentName, child.Kind())
	}
	metadata := child.Field("metadata").With("name", value.NewString(strings.ToLower(parentName+"-"+t.generated.Kind)))
	if namespace == "" {
		namespace = parent.At("metadata", "namespace").Str()
	}
	if namespace != "" {
		metadata = metadata.With("namespace", value.NewString(namespace))
	}
	if parentName != "" {
		metadata = metadata.With("ownerReferences", withOwner(metadata.Field("ownerReferences").Elems(), parent))
	}
	return child.
		With("apiVersion", value.NewString(t.generated.GroupVersion().String())).
		With("kind", value.NewString(t.generated.Kind)).
		With("metadata", metadata), nil
}

func withOwner(owners []value.Value, parent value.Value) value.Value {
	owner := value.NewObject(
		value.Pair("apiVersion", parent.Field("apiVersion")),
		value.Pair("kind", parent.Field("kind")),
		value.Pair("name", parent.At("metadata", "name")),
	)
	isParent := func(ref value.Value) bool {
		return !slices.ContainsFunc(owner.Members(), func(m value.Member) bool { return !value.Equal(ref.Get(m.Key), m.Value) })
	}
	if !slices.ContainsFunc(owners, isParent) {
		owners = append(slices.Clip(owners), owner.With("uid", value.NewString("")))
	}
	return value.NewArray(owners...)
}
