package vap

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/policykind"
	"github.com/wicket-policy/wicket/internal/private"
)

// Point is the enforcement point of generated policies.
const Point = "vap.k8s.io"

// Binding is a constraint's binding, with what the policy must know of it.
type Binding struct {
	Constraint *engine.Constraint
	// Objects has two if the mode divides the namespaces between them.
	Objects []*admissionv1.ValidatingAdmissionPolicyBinding

	kinds []schema.GroupKind
	// exempt has an expression for each Exemption.
	exempt []string
}

type constraint struct {
	Spec struct {
		Match  match `json:"match"`
		Scoped []struct {
			Action engine.Action `json:"action"`
			Points []struct {
				Name string `json:"name"`
			} `json:"enforcementPoints"`
		} `json:"scopedEnforcementActions"`
	} `json:"spec"`
}

// Actions returns what a constraint's binding would do. It wants none if they are empty.
func (g *Generator) Actions(c *engine.Constraint) (actions []engine.Action) {
	if c.Action != engine.Scoped {
		if g.Options.Generation.Constraints {
			actions = append(actions, c.Action)
		}
		return actions
	}
	var written constraint
	_ = c.Object.Decode(&written) // The engine has decoded the same fields.
	for _, entry := range written.Spec.Scoped {
		for _, point := range entry.Points {
			if point.Name == Point || point.Name == "*" {
				actions = append(actions, entry.Action)
			}
		}
	}
	return actions
}

// Bind returns the binding of a constraint that wants one, or why it would give other verdicts than the webhook.
func (g *Generator) Bind(t *Template, c *engine.Constraint) (*Binding, error) {
	var written constraint
	if err := c.Object.Decode(&written); err != nil {
		return nil, err
	}
	m, actions := &written.Spec.Match, g.Actions(c)
	if reason := g.Policies.Private(private.Key{}).BeyondCEL(c, slices.Contains(actions, engine.Deny)); reason != "" {
		return nil, errors.New(reason)
	}
	updates := len(t.operations) == 0 || slices.Contains(spelledOut(t.operations), admissionv1.Update)
	if updates && m.selectsNamespaceObjects() && len(c.Actions(engine.Webhook)) > 0 {
		return nil, errors.New("the API server would not try its namespaceSelector on the old labels of a Namespace: " +
			"leave Namespaces out with kinds or scope, or select them with labelSelector")
	}
	exempt, err := g.exemptions(c)
	if err != nil {
		return nil, err
	}
	return &Binding{Constraint: c, kinds: m.groupKinds(), exempt: exempt, Objects: g.forMode(c, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: g.metadata(bindingName(c.Kind, c.Name), policykind.Constraint.Kind().GroupVersion().WithKind(c.Kind), c.Object),
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: NamePrefix + t.Name,
			ParamRef:   &admissionv1.ParamRef{Name: c.Name, ParameterNotFoundAction: new(admissionv1.AllowAction)},
			MatchResources: &admissionv1.MatchResources{
				NamespaceSelector: orAll(m.NamespaceSelector), ObjectSelector: orAll(m.LabelSelector), MatchPolicy: new(admissionv1.Equivalent),
			},
			ValidationActions: validationActions(actions, g.Options.Policies.WarnOnly),
		},
	})}, nil
}

// validationActions never has both Deny and Warn, which the API server refuses.
func validationActions(actions []engine.Action, warnOnly bool) (out []admissionv1.ValidationAction) {
	switch denies := slices.Contains(actions, engine.Deny); {
	case denies && !warnOnly:
		out = append(out, admissionv1.Deny)
	case denies || slices.Contains(actions, engine.Warn):
		out = append(out, admissionv1.Warn)
	}
	if slices.Contains(actions, engine.DryRun) {
		out = append(out, admissionv1.Audit)
	}
	return out
}

func bindingName(kind, constraint string) string {
	full := NamePrefix + strings.ToLower(kind) + "-" + constraint
	if len(full) <= validation.DNS1123SubdomainMaxLength {
		return full
	}
	digest := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(full)))
	return strings.TrimRight(full[:validation.DNS1123SubdomainMaxLength-len(digest)], "-.") + digest
}

// exemptions returns an expression for each Exemption that now lifts findings of a constraint.
func (g *Generator) exemptions(c *engine.Constraint) (expressions []string, err error) {
	for _, x := range g.Policies.Exemptions() {
		var written struct {
			Spec struct {
				Constraints []exempted `json:"constraints"`
				Match       match      `json:"match"`
				Containers  []string   `json:"containers"`
			} `json:"spec"`
		}
		if err := x.Object.Decode(&written); err != nil {
			return nil, err
		}
		switch spec := &written.Spec; {
		case !x.ExpiresAt.IsZero() && !g.Now.Before(x.ExpiresAt):
		case !slices.ContainsFunc(spec.Constraints, func(e exempted) bool { return fits(c.Kind, e.Kind) && (e.Name == "" || fits(c.Name, e.Name)) }):
		case len(spec.Containers) > 0 && !slices.Contains(spec.Containers, ""): // A finding of CEL names no container.
		case spec.Match.Source == "Generated":
		case x.Action == engine.Warn && !slices.Contains(validationActions(g.Actions(c), g.Options.Policies.WarnOnly), admissionv1.Deny):
		case spec.Match.NamespaceSelector != nil:
			return nil, fmt.Errorf("the Exemption %s has a namespaceSelector, which a match condition cannot evaluate: name the namespaces", x.Name)
		default:
			expressions = append(expressions, spec.Match.exempts())
		}
	}
	return expressions, nil
}

type exempted struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// fits is fitsPattern for a text that is known.
func fits(text, pattern string) bool {
	rest, openStart := strings.CutPrefix(pattern, "*")
	rest, openEnd := strings.CutSuffix(rest, "*")
	return text == rest || openStart && strings.HasSuffix(text, rest) || openEnd && strings.HasPrefix(text, rest) ||
		openStart && openEnd && strings.Contains(text, rest)
}

// groupKinds returns the kinds that can match. A group or a kind may be *.
func (m *match) groupKinds() (kinds []schema.GroupKind) {
	orAny := func(names []string) []string {
		if len(names) == 0 {
			return []string{"*"}
		}
		return names
	}
	for _, entry := range m.Kinds {
		for _, group := range orAny(entry.APIGroups) {
			for _, kind := range orAny(entry.Kinds) {
				kinds = append(kinds, schema.GroupKind{Group: group, Kind: kind})
			}
		}
	}
	if kinds == nil {
		return []schema.GroupKind{{Group: "*", Kind: "*"}}
	}
	return kinds
}

// selectsNamespaceObjects reports whether a namespaceSelector decides about Namespaces themselves.
func (m *match) selectsNamespaceObjects() bool {
	selector := orAll(m.NamespaceSelector)
	return len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 && m.Scope != "Namespaced" &&
		slices.ContainsFunc(m.groupKinds(), func(kind schema.GroupKind) bool {
			return (kind.Group == "" || kind.Group == "*") && (kind.Kind == "Namespace" || kind.Kind == "*")
		})
}
