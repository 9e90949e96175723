package cel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/test/need"
)

// outcome says what answered an expression.
type outcome string

const (
	refused     outcome = "refused"
	compiled    outcome = "compiled"
	interpreted outcome = "interpreted"
)

// agree compares Wicket with the API server's own program, on plain Go values.
func agree(t *testing.T, environment *Environment, text string, object value.Value) outcome {
	t.Helper()
	tree, issues := environment.base.Compile(text)
	if issues.Err() != nil {
		return refused
	}
	stock, stockErr := environment.base.Program(tree)
	template := &Template{variables: make([]variable, paramsSlot+1)}
	code, err := compiler{need.Value(environment.newScope())(t), template}.compile(environment.base, text, nil, nil)
	if err != nil || stockErr != nil {
		if err == nil || stockErr == nil {
			t.Errorf("%s: planning gave %v, want %v", text, err, stockErr)
		}
		return refused
	}
	want, _, wantErr := stock.Eval(map[string]any{"object": object.Native()})
	a := template.Bind(value.Value{}).activate(t.Context(), newInput(value.Value{}.With("object", object)), schedule.Limits{})
	var got ref.Val
	if err := guard(func() { got = a.run(code) }); err != nil {
		got = types.WrapErr(err)
	}
	switch {
	case wantErr != nil && (!types.IsError(got) || fmt.Sprint(got) != wantErr.Error()) && !failedAlike(wantErr, got):
		t.Errorf("%s = %v, want the error %v", text, got, wantErr)
	case wantErr == nil && !identical(want, got):
		t.Errorf("%s = %v, want %v", text, got, want)
	case code.closure != nil && !types.IsError(got) && code.closure(a).Defined():
		return compiled
	}
	return interpreted
}

// failedAlike reports whether both failed with a text that names a Go type, which must differ.
func failedAlike(want error, got ref.Val) bool {
	text := want.Error()
	return types.IsError(got) && (strings.HasPrefix(text, "internal error") || strings.HasPrefix(text, "invalid qualifier type"))
}

// identical is stricter than ==, to which 1 and 1.0 are the same.
func identical(want, got ref.Val) bool {
	if want.Type().TypeName() != got.Type().TypeName() {
		return false
	}
	switch want := want.(type) {
	case types.Double:
		return want == got || (math.IsNaN(float64(want)) && math.IsNaN(float64(got.(types.Double))))
	case *apiservercel.Quantity:
		// Kubernetes gives this type to a sum, which is then not equal even to itself.
		return want.Quantity.Equal(*quantityIn(got))
	case traits.Lister:
		same := want.Size() == got.(traits.Lister).Size()
		for i := types.IntZero; same && i < want.Size().(types.Int); i++ {
			same = identical(want.Get(i), got.(traits.Lister).Get(i))
		}
		return same
	}
	return want.Equal(got) == types.True
}

// generator writes expressions, most of which have the type that is asked for.
type generator struct {
	*rand.Rand
	bound []string
}

// forms has the templates of each type. A capital in angle brackets stands for an expression of that type:
// Bool, Int, String, List, Quantity, Optional or Dyn. <v> binds a loop's variable for the rest of the template.
func forms() map[string][]string {
	return map[string][]string{
		"B": {
			"<B> && <B>", "<B> || <B>", "!<B>", "<D> == <D>", "<D> != <D>", "<S> == <S>", "<I> < <I>", "<I> >= <I>", "<S> <= <S>", "<D> > <D>",
			"<D> in <L>", "<S> in <D>", "has(<D>.name)", "has(<D>.spec.on)", "<S>.startsWith(<S>)", "<S>.endsWith(<S>)", "<S>.contains(<S>)",
			"<S>.matches(<S>)", "<L>.all(<v>, <B>)", "<L>.exists(<v>, <B>)", "<L>.exists_one(<v>, <B>)", "<L>.all(<v>, <v>, <B>)",
			"object.spec.only.exists(<v>, <v>, <B>)", "<D>.?name.hasValue()", "sets.contains(<L>, <L>)", "isQuantity(<S>) && quantity(<S>).isInteger()",
			"<Q>.isLessThan(<Q>)", "<Q> == <Q>", "<Q> != <D>", "<O> == <O>", "<L> == <L>", "type(<D>) == type(<D>)", "bytes(<S>) + b'a' == bytes(<S>)",
		},
		"I": {"size(<L>)", "size(<S>)", "size(<D>)", "<I> + <I>", "<I> + <I> + <I>", "<I> - <I>", "<I> * <I>", "<I> / <I>", "int(<D>)", "<S>.indexOf(<S>)"},
		"S": {
			"<S> + <S>", "<S> + <S> + <D>", "string(<D>)", "string(<I>)", "string(<S>)", "<D>.join(<S>)", "<L>.map(<v>, <S>).join()", "<S>.lowerAscii()",
			"<S>.replace(<S>, <S>)", "<S>.find(<S>)", "<B> ? <S> : <S>",
		},
		"L": {
			"<L> + <L>", "<L> + <D> + <L>", "[<D>, <D>]", "<L>.map(<v>, <D>)", "<L>.filter(<v>, <B>)", "<L>.map(<v>, <B>, <D>)",
			"<L>.transformList(<v>, <v>, <D>)", "object.spec.only.map(<v>, <D>)", "<B> ? <L> : <L>", "<S>.split(<S>)", "<L> + ['x']",
		},
		"D": {
			"dyn(<B>)", "dyn(<I>)", "dyn(<S>)", "dyn(<L>)", "<D>.name", "<D>[<S>]", "<L>[<I>]", "<D>[<D>]", "dyn({'name': <D>, <S>: <D>}.name)", "dyn({'name': <D>})",
			"<D>.?name.orValue(<D>)", "<D>.?spec.ports[?<I>].orValue(<D>)", "<D>[?<D>].or(<D>.?cpu).orValue(<D>)", "<D>.?spec.?none.name.orValue(<D>)", "<B> ? <D> : <D>", "<D> + <D>",
			"dyn(<Q>)", "dyn(<Q>.compareTo(<Q>))", "<O>.orValue(<D>)", "<O>.value()", "<L>.min()", "<L>.sum()", "<D> * <D>",
		},
		"Q": {"quantity(<S>)", "<Q>.add(<Q>)", "<Q>.sub(<I>)", "<B> ? <Q> : <Q>"},
		"O": {"<D>.?name", "<D>[?<D>]", "<L>[?<I>]", "<O>.name", "<O>.or(<O>)", "optional.ofNonZeroValue(<D>)", "<O>.optMap(<v>, <D>)", "<L>.first()"},
	}
}

func leaves() map[string][]string {
	return map[string][]string{
		"B": {"true", "false", "object.spec.on"},
		"I": {"0", "1", "-1", "80", "36028797018963967", "9223372036854775807", "object.spec.big"},
		"S": {"''", "'a'", "'name'", "'é'", "'^w'", "'1k'", "object.metadata.name", "object.spec.args[0]"},
		"L": {"[]", "object.spec.ports", "object.spec.args", "object.spec.containers", "[dyn(1), dyn('a'), dyn(null)]"},
		"D": {"object", "object.spec.none", "object.spec.ratio", "object.spec.only", "object.spec.containers[0]", "object.spec.absent", "dyn(80.0)", "dyn(80)", "dyn(1u)"},
		"Q": {"quantity('1Gi')", "quantity('500m')", "quantity('2')"},
		"O": {"optional.none()", "object.?spec", "object.?absent", "object.spec.?args", "object.spec.?none"},
	}
}

func (g *generator) pick(from []string) string { return from[g.IntN(len(from))] }

func (g *generator) expression(kind string, depth int) string {
	switch {
	case len(g.bound) > 0 && g.IntN(4) == 0:
		return g.pick(g.bound)
	case g.IntN(25) == 0:
		kind = "D"
	}
	if depth == 0 || g.IntN(4) == 0 {
		return "(" + g.pick(leaves()[kind]) + ")"
	}
	outer, text := len(g.bound), ""
	for rest := g.pick(forms()[kind]); rest != ""; {
		switch {
		case len(rest) < 3 || rest[0] != '<' || rest[2] != '>':
			text, rest = text+rest[:1], rest[1:]
		case rest[1] == 'v':
			// Few names, so that they shadow each other, and two for one loop that differ.
			g.bound = append(g.bound, g.pick([][]string{{"x", "y"}, {"z", "w"}}[len(g.bound)-outer]))
			text, rest = text+g.bound[len(g.bound)-1], rest[3:]
		default:
			text, rest = text+g.expression(rest[1:2], depth-1), rest[3:]
		}
	}
	g.bound = g.bound[:outer]
	return "(" + text + ")"
}

func TestClosuresAgreeOnGeneratedExpressions(t *testing.T) {
	t.Parallel()
	environment, object, met := newEnvironment(t), parse(t, pod), map[outcome]int{}
	const expressions = 3000
	for seed := range uint64(expressions) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		text := g.expression(g.pick([]string{"B", "I", "S", "L", "D"}), 1+g.IntN(3))
		met[agree(t, environment, text, object)]++
	}
	if t.Log(met); met[compiled] < expressions/3 || met[interpreted] < expressions/10 {
		t.Errorf("too few expressions ran: %v", met)
	}
}

func TestClosuresAnswerForKubernetesOwnTypes(t *testing.T) {
	environment, object := newEnvironment(t), parse(t, pod)
	for _, text := range []string{
		"quantity(object.spec.containers[0].cpu).isLessThan(quantity('1'))", "quantity('1k').add(quantity('1')) == quantity('1001')",
		"url('https://' + object.metadata.name + ':80').getPort()", "semver('1.2.3').isLessThan(semver('1.10.0'))",
	} {
		if got := agree(t, environment, text, object); got != compiled {
			t.Errorf("%s is %s", text, got)
		}
	}
}
