package engine

import (
	"context"
	"errors"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/cel"
	"github.com/wicket-policy/wicket/engine/internal/definition"
	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/match"
	"github.com/wicket-policy/wicket/engine/internal/native"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
	"github.com/wicket-policy/wicket/internal/policykind"
)

// loadNative compiles one of Kubernetes' own policies or reads a binding, unless previous is the same.
func loadNative(object *Object, previous policy) (*native.Object, error) {
	if previous.native != nil && sameMeaning(previous.object, object) {
		return previous.native, nil
	}
	if _, err := (optIns{}).override(object); err != nil {
		return nil, err
	}
	loaded, err := native.Load(object.value)
	if placed, ok := errors.AsType[*cel.Error](err); ok {
		return nil, fieldError(placed.Field, placed.Line, placed.Err)
	}
	return loaded, err
}

// bindNatives adds a constraint for each native policy that has a binding.
func (p *Policies) bindNatives() {
	var objects []*native.Object
	for _, entry := range p.loaded {
		if entry.native != nil {
			objects = append(objects, entry.native)
		}
	}
	if objects == nil {
		return
	}
	p.natives = native.NewSet(objects)
	for _, bound := range p.natives.Policies {
		if len(bound.Bindings) == 0 {
			continue
		}
		c := nativeConstraint(bound, p.loaded[policyKey{policykind.Native, bound.Kind, bound.Name}].object)
		if p.constraints = append(p.constraints, c); bound.Mutates() {
			p.mutating = append(p.mutating, c)
		}
	}
}

// Bindings returns those of a constraint that is one of Kubernetes' own policies, sorted by name.
func (p privatePolicies) Bindings(c *Constraint) (bindings []*Object) {
	if c.native == nil {
		return nil
	}
	for _, b := range c.native.Bindings {
		bindings = append(bindings, p.loaded[policyKey{policykind.Native, c.Kind + "Binding", b.Name}].object)
	}
	return bindings
}

func nativeConstraint(bound *native.Bound, object *Object) *Constraint {
	t := &Template{
		Name: bound.Name, Kind: bound.Kind, Engine: definition.CELEngine, Object: object,
		definition: &definition.Definition{Kind: bound.Kind}, queue: &schedule.Queue{},
	}
	if !bound.ParamKind.Empty() {
		t.Optional = []schema.GroupVersionKind{bound.ParamKind}
	}
	asked, _ := optIns{}.override(object) // It did not fail when the policy was loaded.
	c := &Constraint{
		Kind: bound.Kind, Name: bound.Name, Action: nativeAction(bound.Action()), Template: t, Object: object,
		Workloads: asked.workloads, FilesOnly: bound.Mutates(), written: object, native: bound,
	}
	c.matcher, _ = match.New(match.Spec{Kinds: bound.Kinds()}) // Only a selector can be invalid.
	actions := []Action{c.Action}
	c.actions[Check] = actions
	if !c.FilesOnly {
		c.actions[Audit] = actions
	}
	if !c.FilesOnly && !bound.InCluster {
		c.actions[Webhook] = actions
	}
	return c
}

func nativeAction(action admissionregistrationv1.ValidationAction) Action {
	switch action {
	case admissionregistrationv1.Deny:
		return Deny
	case admissionregistrationv1.Warn:
		return Warn
	default:
		return DryRun
	}
}

// nativeWarnings returns those of a native policy or binding.
func (p *Policies) nativeWarnings(entry policy) (all []Warning) {
	p.natives.Warn(entry.native, func(at fieldpath.Path, message string) {
		all = append(all, Warning{Object: entry.object, Field: at.String(), Message: message})
	})
	return all
}

// nativeCluster returns what the review knows of the cluster.
func (r *review) nativeCluster() native.Cluster {
	complete := r.inventory.optional.complete
	return native.Cluster{
		Inventory: r.inventory.objects, Merged: r.inventory.optional.merged, Live: complete.Kind() == value.Object, Now: r.settings.Now(),
		Complete: func(kind schema.GroupVersionKind, namespace string) bool {
			return complete.IsTrue() || (complete.At(kind.GroupVersion().String(), kind.Kind).IsTrue() && !r.policies.Excludes("sync", namespace))
		},
	}
}

// nativeMiss is miss for a native policy.
func (r *review) nativeMiss(c *Constraint, s *subject) string {
	if s.native == nil {
		applied := s.implied == nil && s.child == nil
		s.native = r.policies.natives.NewRequest(s.input, applied && r.served, r.nativeCluster())
	}
	missed := c.native.Misses(s.native)
	// The evaluation finds this out too, but cannot tell it from a pass. The cost limit ends the conditions.
	if missed == "" && r.result.Explanation != nil && c.native.MissesConditions(context.Background(), s.native) {
		return "spec.matchConditions"
	}
	return missed
}

func evaluateNative(ctx context.Context, t *task, limits schedule.Limits) ([]evaluator.Violation, error) {
	ctx, cancel := context.WithDeadline(ctx, limits.Deadline)
	defer cancel()
	outcomes, err := t.constraint.native.Validate(ctx, t.subject.native)
	if err != nil {
		return nil, err
	}
	return violationsOf(outcomes), nil
}

// violationsOf gives each outcome as a violation whose details are the action, which is empty for a skip.
func violationsOf(outcomes []native.Outcome) (violations []evaluator.Violation) {
	for i, o := range outcomes {
		// Several parameters can give the same.
		if !slices.Contains(outcomes[:i], o) {
			violations = append(violations, evaluator.Violation{Message: o.Message, Failed: o.Failed, Details: value.NewString(string(o.Action))})
		}
	}
	return violations
}

// addNative is addViolation for a native policy, each of whose bindings has its own action.
func (r *review) addNative(t *task, v evaluator.Violation) {
	if v.Details.Len() == 0 {
		r.skip(t.constraint, v.Message)
		return
	}
	if r.skipUncertain(t, nil, v.Message) {
		return
	}
	f := r.add(t, v.Message)
	if f.Action = nativeAction(admissionregistrationv1.ValidationAction(v.Details.Str())); t.subject.warnOnly {
		f.soften()
	}
	if v.Failed {
		f.Fault = FaultError
	}
}

// keepToNatives limits a review that the Config excludes to the native policies, which an API server
// would run all the same. It reports whether there are any to run.
func (r *review) keepToNatives() bool {
	if r.policies.natives == nil || r.served {
		return false
	}
	only := r.options.Only
	r.options.Only = func(c *Constraint) bool { return c.native != nil && (only == nil || only(c)) }
	return true
}
