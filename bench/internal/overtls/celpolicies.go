package overtls

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/wicket-policy/wicket/bench/internal/peer"
	"github.com/wicket-policy/wicket/engine"
)

// celPolicy is a template that has CEL, with a constraint that matches Pods.
type celPolicy struct {
	// name is the template's. The constraint has it too, since constraints of different kinds can share a name.
	name                 string
	template, constraint *engine.Object
	// inlined is the same policy as one would write it for another engine: the template's
	// expressions, the constraint's parameters as a literal, and its match as rules.
	inlined admissionv1.ValidatingAdmissionPolicySpec
}

type celPolicies []celPolicy

// podPolicies picks them from templates that each have one constraint, in the same order.
func podPolicies(library []*engine.Object) (celPolicies, error) {
	var policies celPolicies
	parts := peer.SplitLibrary(library)
	for i, template := range parts[0] {
		p, err := readPodPolicy(template, parts[1][i])
		if err != nil {
			return nil, fmt.Errorf("the template %s: %w", template.Ref().Name, err)
		}
		if p != nil {
			policies = append(policies, *p)
		}
	}
	if policies == nil {
		return nil, errors.New("the library has no template with CEL whose constraint matches Pods")
	}
	return policies, nil
}

// readPodPolicy returns nil for a template without CEL, and for a constraint that does not match Pods.
func readPodPolicy(template, constraint *engine.Object) (*celPolicy, error) {
	spec, err := celSource(template)
	if spec == nil {
		return nil, err
	}
	var written unstructured.Unstructured
	if err := json.Unmarshal(encode(constraint), &written.Object); err != nil {
		return nil, err
	}
	if spec.MatchConstraints, err = podRules(&written); spec.MatchConstraints == nil {
		return nil, err
	}
	parameters, _, _ := unstructured.NestedFieldNoCopy(written.Object, "spec", "parameters")
	spec.Variables = append([]admissionv1.Variable{
		{Name: "anyObject", Expression: "object"}, {Name: "params", Expression: celLiteral(parameters)},
	}, spec.Variables...)
	p := &celPolicy{name: template.Ref().Name, template: template, inlined: *spec}
	written.SetName(p.name)
	p.constraint, err = engine.ParseObject(encode(written.Object))
	return p, err
}

// celSource returns nil if the template has none.
func celSource(template *engine.Object) (*admissionv1.ValidatingAdmissionPolicySpec, error) {
	var written struct {
		Spec struct {
			Targets [1]struct {
				Code []struct {
					Engine string                                     `json:"engine"`
					Source *admissionv1.ValidatingAdmissionPolicySpec `json:"source"`
				} `json:"code"`
			} `json:"targets"`
		} `json:"spec"`
	}
	if err := template.Decode(&written); err != nil {
		return nil, err
	}
	for _, code := range written.Spec.Targets[0].Code {
		if code.Engine == "K8sNativeValidation" {
			return code.Source, nil
		}
	}
	return nil, nil
}

// podRules returns nil if the constraint does not match Pods. It knows only the fields that the library's samples use.
func podRules(constraint *unstructured.Unstructured) (*admissionv1.MatchResources, error) {
	type kinds struct {
		APIGroups []string `json:"apiGroups"`
		Kinds     []string `json:"kinds"`
	}
	var match struct {
		Kinds              []kinds  `json:"kinds"`
		ExcludedNamespaces []string `json:"excludedNamespaces"`
	}
	written, _, _ := unstructured.NestedMap(constraint.Object, "spec", "match")
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(written, &match, true)
	covers := func(names []string, name string) bool {
		return len(names) == 0 || slices.Contains(names, "*") || slices.Contains(names, name)
	}
	if len(match.Kinds) > 0 && !slices.ContainsFunc(match.Kinds, func(k kinds) bool { return covers(k.APIGroups, "") && covers(k.Kinds, "Pod") }) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the benchmark cannot translate its constraint's match: %w", err)
	}
	rules := &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
	}}}}
	if len(match.ExcludedNamespaces) > 0 {
		rules.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: match.ExcludedNamespaces},
		}}
	}
	return rules, nil
}

// celLiteral writes a JSON value in CEL. Every part is dyn, as those of a parameter are, and since the members of a literal must have one type.
func celLiteral(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, strconv.Quote(key)+": "+celLiteral(value[key]))
		}
		return "dyn({" + strings.Join(parts, ", ") + "})"
	case []any:
		for _, item := range value {
			parts = append(parts, celLiteral(item))
		}
		return "dyn([" + strings.Join(parts, ", ") + "])"
	default:
		return "dyn(" + string(encode(value)) + ")"
	}
}

// objects returns the templates and constraints.
func (policies celPolicies) objects() (objects []*engine.Object) {
	for _, p := range policies {
		objects = append(objects, p.template, p.constraint)
	}
	return objects
}

// manifest is a List of what each policy becomes.
func (policies celPolicies) manifest(becomes func(celPolicy) []any) string {
	var items []any
	for _, p := range policies {
		items = append(items, becomes(p)...)
	}
	return string(encode(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
}

// object has the policy's name.
func (p celPolicy) object(apiVersion, kind string, spec any) any {
	return map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": metav1.ObjectMeta{Name: p.name}, "spec": spec}
}
