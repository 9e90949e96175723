package cel

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/test/need"
)

// validatorOf returns the API server's validator for a template's source, with the two variables that Gatekeeper adds.
func validatorOf(t *testing.T, code value.Value) validating.Validator {
	t.Helper()
	src := need.Value(readSource(code))(t)
	compiler := need.Value(admissioncel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())))(t)
	for _, v := range append([]namedExpression{
		{anyObjectVariable, "object == null ? oldObject : object"}, {paramsVariable, "params.?spec.parameters.orValue(null)"},
	}, src.Variables...) {
		compiler.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression},
			admissioncel.OptionalVariableDeclarations{HasParams: true}, environment.StoredExpressions)
	}
	var conditions, checks []admissioncel.ExpressionAccessor
	for _, c := range src.MatchCondition {
		conditions = append(conditions, &matchconditions.MatchCondition{Name: c.Name, Expression: c.Expression})
	}
	messages := make([]admissioncel.ExpressionAccessor, len(src.Validations))
	for i, v := range src.Validations {
		if checks = append(checks, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message}); v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	compile := func(all []admissioncel.ExpressionAccessor) admissioncel.ConditionEvaluator {
		return compiler.CompileCondition(all, admissioncel.OptionalVariableDeclarations{}, environment.StoredExpressions)
	}
	onFailure := registration.Fail
	if src.FailurePolicy == "Ignore" {
		onFailure = registration.Ignore
	}
	matcher := matchconditions.NewMatcher(compile(conditions), &onFailure, "policy", "validate", "test")
	return validating.NewValidator(compile(checks), matcher, compile(nil), compile(messages), &onFailure, nil)
}

// denials returns the messages with which a validator denies a review.
func denials(t *testing.T, validator validating.Validator, constraint, review value.Value) (messages []string) {
	t.Helper()
	var request admissionv1.AdmissionRequest
	need.NoError(t, review.Decode(&request))
	objectOf := func(v value.Value) runtime.Object {
		if fields, ok := v.Native().(map[string]any); ok {
			return &unstructured.Unstructured{Object: fields}
		}
		return nil
	}
	object, old := objectOf(review.Field("object")), objectOf(review.Field("oldObject"))
	if request.Operation == admissionv1.Delete {
		object = nil
	}
	var namespace *corev1.Namespace
	if review.Field("namespaceObject").Len() > 0 {
		need.NoError(t, review.Field("namespaceObject").Decode(&namespace))
	}
	kind, resource := schema.GroupVersionKind(request.Kind), schema.GroupVersionResource(request.Resource)
	attributes := &admission.VersionedAttributes{
		Attributes: admission.NewAttributesRecord(object, old, kind, request.Namespace, request.Name, resource, request.SubResource,
			admission.Operation(request.Operation), objectOf(review.Field("options")), request.DryRun != nil && *request.DryRun,
			&user.DefaultInfo{Name: request.UserInfo.Username, Groups: request.UserInfo.Groups}),
		VersionedKind: kind, VersionedObject: admission.NewLazyObject(object), VersionedOldObject: admission.NewLazyObject(old),
	}
	for _, decision := range validator.Validate(t.Context(), resource, attributes, objectOf(constraint), namespace, celconfig.PerCallLimit, nil).Decisions {
		if decision.Action == validating.ActionDeny {
			messages = append(messages, decision.Message)
		}
	}
	return messages
}

func messagesOf(ctx context.Context, policy *Policy, in evaluator.Input) (messages []string) {
	violations, err := policy.Eval(ctx, in)
	if err != nil {
		return []string{err.Error()}
	}
	for _, v := range violations {
		messages = append(messages, v.Message)
	}
	return messages
}

// reviewOf returns the update of a Pod that asks for an amount of memory.
func reviewOf(t *testing.T, memory string) value.Value {
	t.Helper()
	object := parse(t, pod).WithAt([]string{"spec", "memory"}, value.NewString(memory))
	return parse(t, fmt.Sprintf(`{"operation": "UPDATE", "object": %s, "oldObject": %s, "name": "web", "namespace": "shop", "userInfo": {"username": "ann"},
		"namespaceObject": {"metadata": {"name": "shop", "labels": {"team": "a"}}}}`, object, pod))
}

// sources are templates that have variables in common, and ones that all requests share.
func sources() []string {
	const (
		limit  = `{"name": "limit", "expression": "quantity(variables.params.limit)"}, {"name": "asked", "expression": "quantity(object.spec.memory)"}`
		names  = `{"name": "names", "expression": "variables.anyObject.spec.containers.map(c, c.name + string(object.spec.memory))"}`
		teams  = `{"name": "teams", "expression": "['team'].map(key, namespaceObject == null ? 'none' : namespaceObject.metadata.labels[key])"}`
		report = `{"expression": "false", "messageExpression": "variables.names.join(', ')"}`
	)
	all := []string{
		`"variables": [` + limit + `], "validations": [
			{"expression": "variables.limit.isGreaterThan(variables.asked)", "messageExpression": "'at most %d'.format([variables.limit.asInteger()])"},
			{"expression": "variables.limit.isLessThan(quantity(object.spec.memory))", "messageExpression": "string(variables.limit.isInteger())"},
			{"expression": "variables.limit.compareTo(variables.asked) == 0", "messageExpression": "string(variables.limit.add(1).asInteger())"},
			{"expression": "variables.limit.add(1).isLessThan(variables.asked.sub(1)) || semver('1.0.0').isGreaterThan(semver('1.1.0'))"}]`,
		`"variables": [` + limit + `], "validations": [{"expression": "variables.limit == variables.asked.add(0)"},
			{"expression": "variables.limit != variables.asked.add(0)"}, {"expression": "variables.limit == object.spec.memory"}]`,
		`"variables": [{"name": "prefix", "expression": "bytes(string(variables.params.limit))"}], "validations": [
			{"expression": "false", "messageExpression": "string(variables.prefix + bytes(object.spec.memory)) + string(b'a' + bytes(object.spec.memory))"}]`,
		`"variables": [` + names + `], "validations": [{"expression": "variables.names.all(n, n.endsWith(variables.params.limit))"}, ` + report + `]`,
		`"variables": [` + teams + `], "validations": [{"expression": "false", "messageExpression": "variables.teams[0]"}]`,
		`"variables": [` + limit + `, ` + names + `], "validations": [` + report + `],
			"matchCondition": [{"expression": "variables.asked.isInteger()"}, {"expression": "variables.params.limit == '1Gi'"}]`,
		`"validations": [{"expression": "'params' in dyn(variables)"}, {"expression": "size(dyn(variables)) > 0"}]`,
		// cel-go panics at a key that is bytes.
		`"variables": [` + names + `, {"name": "keyed", "expression": "{dyn(bytes(object.kind)): 1}"}], "validations": [
			{"expression": "variables.keyed.size() == 1"}, {"expression": "variables.keyed.size() == 1 || true"},
			{"expression": "{dyn(bytes(object.kind)): 1}.size() == 1"}, ` + report + `]`,
	}
	for _, source := range all {
		all = append(all, source+`, "failurePolicy": "Ignore"`)
	}
	return all
}

func TestConcurrentReviewsAgreeWithTheAPIServersValidator(t *testing.T) {
	t.Parallel()
	type check struct {
		source string
		policy *Policy
		want   []string
	}
	environment := newEnvironment(t)
	reviews := []value.Value{reviewOf(t, "3Gi"), reviewOf(t, "2.5Gi"), reviewOf(t, "1Gi"), reviewOf(t, "some")}
	checks := make([][]check, len(reviews))
	for _, source := range sources() {
		code := parse(t, "{"+source+"}")
		template, validator := need.Value(environment.Compile(code, false))(t), validatorOf(t, code)
		for _, limit := range []string{"1Gi", "4Gi"} {
			constraint := parse(t, fmt.Sprintf(`{"spec": {"parameters": {"limit": %q}}}`, limit))
			policy := template.Bind(constraint)
			for i, review := range reviews {
				checks[i] = append(checks[i], check{source, policy, denials(t, validator, constraint, review)})
			}
		}
	}
	var group sync.WaitGroup
	for i, review := range reviews {
		in := evaluator.Input{Review: review, Prepared: &evaluator.Prepared{Share: true}}
		for range 3 {
			group.Go(func() {
				for _, c := range checks[i] {
					if got := messagesOf(t.Context(), c.policy, in); !slices.Equal(got, c.want) {
						t.Errorf("%s\nwith %s\ngot  %q\nwant %q", c.source, review.At("object", "spec", "memory"), got, c.want)
					}
				}
			})
		}
	}
	group.Wait()
}
