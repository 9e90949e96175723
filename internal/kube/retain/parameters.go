package retain

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/private"
)

// paramRef says which objects can be the parameters of a binding. An empty name or namespace stands for any.
type paramRef struct {
	namespace, name string
	selector        labels.Selector
}

func (r paramRef) names(u *unstructured.Unstructured) bool {
	return (r.name == "" || r.name == u.GetName()) && (r.namespace == "" || u.GetNamespace() == "" || r.namespace == u.GetNamespace()) &&
		r.selector.Matches(labels.Set(u.GetLabels()))
}

func (r paramRef) String() string { return r.namespace + "/" + r.name + "/" + r.selector.String() }

// parametersOf returns what the bindings of Kubernetes' own policies refer to. One
// policy that reads a ConfigMap must not bring the data of all others into memory.
func parametersOf(policies *engine.Policies) map[schema.GroupVersionKind][]paramRef {
	refs := map[schema.GroupVersionKind][]paramRef{}
	for _, c := range policies.Constraints() {
		for _, object := range policies.Private(private.Key{}).Bindings(c) {
			var binding struct {
				Spec struct {
					ParamRef *admissionv1.ParamRef `json:"paramRef"`
				} `json:"spec"`
			}
			_ = object.Decode(&binding) // The engine has decoded the same fields.
			written := binding.Spec.ParamRef
			if written == nil {
				continue
			}
			ref := paramRef{namespace: written.Namespace, name: written.Name, selector: labels.Everything()}
			if selector, err := metav1.LabelSelectorAsSelector(written.Selector); written.Selector != nil && err == nil {
				ref.selector = selector
			}
			for _, kind := range c.Template.Optional {
				refs[kind] = append(refs[kind], ref)
			}
		}
	}
	return refs
}
