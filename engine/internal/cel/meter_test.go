package cel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/engine/internal/evaluator"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

func largeReview(t *testing.T) value.Value {
	t.Helper()
	names := func(prefix string, n int) string {
		all := make([]string, n)
		for i := range all {
			all[i] = fmt.Sprintf(`"%s%d"`, prefix, i)
		}
		return "[" + strings.Join(all, ",") + "]"
	}
	object := fmt.Sprintf(`{"text": %q, "a": %s, "b": %s, "few": %s}`, strings.Repeat("A", 1<<20), names("a", 100_000), names("b", 100_000), names("c", 1000))
	return parse(t, `{"object": `+object+`, "oldObject": `+object+`}`)
}

func violationsOf(t *testing.T, environment *Environment, expression string, in value.Value) []evaluator.Violation {
	t.Helper()
	template, err := environment.Compile(parse(t, fmt.Sprintf(`{"validations": [{"expression": %q}]}`, expression)), false)
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	violations, err := template.Bind(value.Value{}).Eval(t.Context(), evaluator.Input{Review: in})
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return violations
}

// Each of these would run for minutes, or take gigabytes, where no clock can stop it.
func TestOneCallCannotOutrunTheMeter(t *testing.T) {
	environment, in := newEnvironment(t), largeReview(t)
	shared := "[dyn(object.text)]" + strings.Repeat(".map(x, dyn([x, x, x, x]))", 20)
	for _, expression := range []string{
		"sets.intersects(object.a, object.b)", "sets.contains(object.a, oldObject.a)", "sets.equivalent(object.a, oldObject.a)",
		"object.a.distinct().size() > 0",
		"object.text.replace('A', object.text) == ''", "object.a.join(object.text) == ''",
		"object.text.indexOf(object.text.substring(500000) + 'B') > 0",
		"object.text.matches('A{1000}B')", "object.text.find('A{1000}' + object.a[0]) == ''",
		"quantity('1e999999999').isLessThan(quantity('1'))",
		"object.a.map(x, object.text.lowerAscii()).size() > 0", "object.a.map(x, bytes(string(object.text))).size() > 0",
		"object.a.map(x, [" + strings.Repeat("x, ", 2000) + "x]).size() > 0",
		shared + " == " + shared, "optional.of({1: " + shared + "}) != optional.of({1: " + shared + "})",
		shared + "[0] in " + shared, shared + ".flatten(30).size() > 0", "'%s'.format([" + shared + "]) == ''",
	} {
		if got := violationsOf(t, environment, expression, in); len(got) != 1 || got[0].Message != errOutOfBudget.Error() {
			t.Errorf("%.200s: got %.200v, want it to run out of budget", expression, got)
		}
	}
}

func TestLargeObjectsGetAVerdict(t *testing.T) {
	environment, in := newEnvironment(t), largeReview(t)
	for _, expression := range []string{
		"object == oldObject", "object.few.distinct() == object.few", "!sets.intersects(object.a, ['x', 'y'])",
		"object.a.all(x, x != object.text && x.matches('^a[0-9]{1,6}$'))", "object.few.all(x, x in object.few && !(x in object))",
		"object.text.matches('^[A-Z]+$')", "object.text.replace('A', object.text, 1).size() > 0", "quantity('1e30').isGreaterThan(quantity('1Ei'))",
		"object.a.all(x, type(object.b) == list && type(object) == map)",
	} {
		if got := violationsOf(t, environment, expression, in); len(got) > 0 {
			t.Errorf("%s: got %.200v", expression, got)
		}
	}
}

// A closure goes on past an operand that it cannot tell, and cel-go repeats what a closure has declined.
func TestWorkThatTheExpressionDoesNotAskForIsFree(t *testing.T) {
	environment, in := newEnvironment(t), largeReview(t)
	const untold, dear = "dyn(1.5) > dyn(1)", "sets.intersects(object.a, object.b)"
	for _, expression := range []string{
		untold + " || " + dear,
		"[0, 1].exists(i, i == 0 ? " + untold + " : " + dear + ")",
		"object.few.slice(0, 12).map(x, object.text + string(x)).size() > 0 && " + untold,
	} {
		if got := violationsOf(t, environment, expression, in); len(got) > 0 {
			t.Errorf("%s: got %.200v", expression, got)
		}
	}
}
