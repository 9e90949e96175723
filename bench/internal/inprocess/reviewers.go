package inprocess

import (
	"context"
	"encoding/json"
	"fmt"

	templatesv1 "github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1"
	stockrego "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/engine/driver"
)

const target = "admission.k8s.gatekeeper.sh"

// RegisterFunctions lets the stock driver run the built-in policies. OPA keeps them for the whole process, so call it once.
func RegisterFunctions() {
	for _, f := range driver.Builtins() {
		ast.RegisterBuiltin(f.Decl)
		topdown.RegisterBuiltinFunc(f.Decl.Name, f.Func)
	}
}

type wicket struct{ *engine.Engine }

func newWicket(ctx context.Context, policies []*engine.Object, inventory []*unstructured.Unstructured) (wicket, error) {
	w := wicket{engine.New(engine.Options{DisableCEL: true})}
	if err := w.Load(ctx, policies...); err != nil {
		return w, err
	}
	for _, t := range w.Policies().Templates() {
		if t.Fallback != "" {
			return w, fmt.Errorf("template %s is not compiled: %s", t.Name, t.Fallback)
		}
	}
	objects, err := toObjects(inventory)
	w.UpdateInventory(objects, nil)
	return w, err
}

func (w wicket) result(ctx context.Context, body []byte) (*engine.Result, error) {
	parsed, err := engine.ParseAdmissionReview(body)
	if err != nil {
		return nil, err
	}
	return w.Review(ctx, parsed, engine.ReviewOptions{})
}

func (w wicket) review(ctx context.Context, _ *request, body []byte) (func() []string, error) {
	result, err := w.result(ctx, body)
	return func() (answers []string) {
		for _, f := range result.Findings {
			answers = append(answers, f.Constraint.Kind+": "+f.Message)
		}
		for _, s := range result.Skipped {
			answers = append(answers, s.Constraint.Kind+": "+s.Reason)
		}
		return answers
	}, err
}

// stock is frameworks' own Rego driver. It is told which constraints match each
// request, so unlike Wicket it spends no time on matching.
type stock struct {
	*stockrego.Driver
	matched map[*request][]*unstructured.Unstructured
}

// newStock gives the stock driver the policies that w has loaded.
func newStock(ctx context.Context, w wicket, inventory []*unstructured.Unstructured, requests []*request) (stock, error) {
	d, err := stockrego.New()
	if err != nil {
		return stock{}, err
	}
	s := stock{d, map[*request][]*unstructured.Unstructured{}}
	for _, t := range w.Policies().Templates() {
		if err := s.addTemplate(ctx, t.Object); err != nil {
			return s, fmt.Errorf("template %s: %w", t.Name, err)
		}
	}
	for _, object := range inventory {
		path := []string{"cluster", object.GetAPIVersion(), object.GetKind(), object.GetName()}
		if namespace := object.GetNamespace(); namespace != "" {
			path = append([]string{"namespace", namespace}, path[1:]...)
		}
		if err := s.AddData(ctx, target, path, object.Object); err != nil {
			return s, err
		}
	}
	for _, r := range requests {
		if err := s.addMatching(ctx, w, r); err != nil {
			return s, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return s, nil
}

func (s stock) addTemplate(ctx context.Context, object *engine.Object) error {
	var versioned templatesv1.ConstraintTemplate
	if err := object.Decode(&versioned); err != nil {
		return err
	}
	template, err := versioned.ToVersionless()
	if err != nil {
		return err
	}
	return s.AddTemplate(ctx, template)
}

func (s stock) addMatching(ctx context.Context, w wicket, r *request) error {
	result, err := w.result(ctx, r.next())
	if err != nil {
		return err
	}
	for _, e := range result.Evaluated {
		constraint, err := fromObjects(e.Constraint.Object)
		if err == nil {
			err = s.AddConstraint(ctx, constraint[0])
		}
		if err != nil {
			return err
		}
		s.matched[r] = append(s.matched[r], constraint...)
	}
	return nil
}

func (s stock) review(ctx context.Context, r *request, body []byte) (func() []string, error) {
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &review); err != nil {
		return nil, err
	}
	response, err := s.Query(ctx, target, s.matched[r], review.Request)
	return func() (answers []string) {
		for _, result := range response.Results {
			answers = append(answers, result.Constraint.GetKind()+": "+result.Msg)
		}
		return answers
	}, err
}
