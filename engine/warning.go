package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/spelling"
	"github.com/wicket-policy/wicket/engine/internal/vet"
	"github.com/wicket-policy/wicket/internal/policykind"
)

// Warning says that a policy has loaded, but that part of it does nothing, or not what
// it seems to. It never changes a verdict.
type Warning struct {
	Object *Object
	// Field and Line are as in a LoadError.
	Field string
	Line  int
	// Message gives the cause, and the fix or what may have been meant.
	Message string
}

// Text returns the place in the object, and the message.
func (w Warning) Text() string { return place(w.Field, w.Line) + w.Message }

// String names the object too.
func (w Warning) String() string { return fmt.Sprintf("%v: %s", w.Object.Ref(), w.Text()) }

// SetServed gives warnings all the kinds that a cluster serves. The kind "*" stands for
// those of a group that could not be asked. Until it is called any kind may exist, and
// only one that is nearly a kind of Kubernetes has a warning.
func (e *Engine) SetServed(kinds []schema.GroupVersionKind) { e.served.Store(spelling.Served(kinds)) }

// Warnings returns those of the policies in force, in a stable order. Some show only
// in a review, so ask after the reviews.
func (e *Engine) Warnings() []Warning {
	policies := e.Policies()
	if policies == nil {
		return nil
	}
	return e.warn(policies, slices.SortedFunc(maps.Keys(policies.loaded), func(a, b policyKey) int {
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
	})...)
}

// Vet is Validate, and also returns the warnings that the object would have. Those of a
// constraint are followed by those of its template.
func (e *Engine) Vet(ctx context.Context, object *Object) ([]Warning, error) {
	loaded, err := e.try(ctx, object)
	if err != nil {
		return nil, err
	}
	keys := []policyKey{keyOf(object)}
	if keys[0].id == policykind.Constraint {
		keys = append(keys, templateKey(keys[0].kind))
	}
	policies := newPolicies(loaded, nil)
	warnings := e.warn(policies, keys...)
	// Refusing a conflict would make the outcome depend on the order in which mutators are applied.
	if err := policies.conflicts[loaded[keys[0]].mutator]; err != nil {
		warnings = append(warnings, Warning{Object: object, Field: "spec.location", Message: err.Error() + "; none of them will be in force"})
	}
	return warnings, nil
}

func (e *Engine) warn(policies *Policies, keys ...policyKey) (all []Warning) {
	loaded, templates := vet.Loaded{Served: cmp.Or(e.served.Load(), spelling.Usual()), GeneratesVAPs: e.generatesVAPs.Load()}, map[string]*vet.Template{}
	for _, t := range policies.templates {
		templates[t.Kind] = &vet.Template{
			Definition: t.definition, Annotations: t.Object.annotations(), Requires: t.Requires, Optional: t.Optional,
			Workloads: t.optIns.workloads, FilesOnly: t.optIns.filesOnly, RegoCode: t.rego, CELCode: t.cel,
		}
		loaded.Templates = append(loaded.Templates, templates[t.Kind])
	}
	for _, c := range policies.constraints {
		// Under Vet a template's kind may have changed its case.
		if t := templates[c.Kind]; t != nil {
			t.Constraints = append(t.Constraints, c.Name)
		}
	}
	for _, kind := range policies.Context() {
		loaded.Synced = append(loaded.Synced, vet.SyncedKind(kind))
	}
	for key, p := range policies.loaded {
		if p.provider != nil {
			loaded.Providers = append(loaded.Providers, key.name)
		}
	}
	slices.Sort(loaded.Providers)
	for _, key := range keys {
		p := policies.loaded[key]
		if p.native != nil {
			all = append(all, policies.nativeWarnings(p)...)
			continue
		}
		object := p.object
		if p.constraint != nil {
			object = p.constraint.Object
		}
		for _, w := range loaded.Policy(key.id, object.value) {
			all = append(all, Warning{p.object, w.Field, w.Line, w.Message})
		}
		if p.mutator != nil {
			for _, doubt := range p.mutator.Doubts() {
				all = append(all, Warning{Object: p.object, Field: doubt.Field.String(), Message: doubt.Err.Error()})
			}
		}
	}
	return all
}
