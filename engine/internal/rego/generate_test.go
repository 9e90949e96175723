package rego

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// generator makes policies and objects from so few keys and values that they meet.
type generator struct {
	*rand.Rand
	// documents and functions name the rules so far, and bound the variables in scope.
	documents, functions, bound []string
	variables                   int
	overrides                   bool
	// typed names what the type checker may know enough about to refuse its use.
	typed   map[string]bool
	opening opening
}

// opening is the beginning of several rules, with the variables that it binds.
type opening struct {
	text  string
	bound []string
}

func newGenerator(seed uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 1)), typed: map[string]bool{}}
}

// opaque hides the type of a term.
func opaque(term string) string { return `object.get({}, 0, ` + term + ")" }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) key() string { return g.pick("a", "b", "c") }

func (g *generator) scalar() string {
	return g.pick(`"a"`, `"a"`, `"b"`, `"c"`, `0`, `1`, `1`, `2.5`, `true`, `false`, `null`)
}

func (g *generator) json(depth int) string {
	var parts []string
	switch kind := g.IntN(6); {
	case depth == 0 || (kind == 0 && depth < 3):
		return g.scalar()
	case kind <= 2 && depth < 4:
		// A few are long enough for a search to build an index.
		for range []int{0, 1, 2, 3, 3, 4, 4 + 10*(depth%2)}[g.IntN(7)] {
			parts = append(parts, g.json(depth-1))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	for range 5 {
		parts = append(parts, fmt.Sprintf("%q:%s", g.key(), g.json(depth-1)))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func (g *generator) value(depth int) value.Value {
	v, err := value.ParseJSON(g.json(depth))
	if err != nil {
		panic(err)
	}
	return v
}

// change replaces one part of v, and shares the rest as an inventory does.
func (g *generator) change(v value.Value) value.Value {
	path := []string{g.key(), g.key(), g.key()}[:1+g.IntN(3)]
	if g.IntN(4) == 0 {
		return v.WithAt(path, value.Value{})
	}
	return v.WithAt(path, g.value(4-len(path)))
}

func (g *generator) variable() string {
	g.variables++
	return fmt.Sprint("v", g.variables)
}

func (g *generator) bind() string {
	g.bound = append(g.bound, g.variable())
	return g.bound[len(g.bound)-1]
}

func (g *generator) ref() string {
	ref := g.pick("input.review.object", "input.review.object", "input.parameters", "data.inventory", "data.inventory")
	switch n := g.IntN(10); {
	case n < 5 && len(g.bound) > 0:
		ref = g.bound[max(g.IntN(len(g.bound)), g.IntN(len(g.bound)))]
	case n < 7 && len(g.documents) > 0:
		ref = g.pick(g.documents...)
	default:
		ref += "." + g.key()
	}
	if g.typed[ref] {
		ref = opaque(ref)
	}
	switch n := g.IntN(10); {
	case n < 2:
		return ref + "." + g.key()
	case n == 2 && len(g.bound) > 0:
		return ref + "[" + g.pick(g.bound...) + "]"
	case n == 3:
		return fmt.Sprintf("object.get(%s, %s, %s)", ref, g.pick(`"a"`, `["b", "c"]`, `["c", 0]`), g.pick("{}", "input.parameters"))
	}
	return ref
}

func (g *generator) term(depth int) string {
	switch n := g.IntN(23); {
	case n >= 20 && depth > 0:
		return fmt.Sprintf(g.pick(`$"{%s}-{%s}"`, "(%s in %s)", "(%s != %s)", "[count(%s), %s]", "max([%s, %s])", "sort([%s, %s])", "object.remove(%s, [%s])",
			`concat("/", [%s, %s])`, "object.get(%s, %s, 0)", "[object.keys(%s), %s][0]", "json.marshal([%s, %s])", "{%s, %s}[1]", `upper(trim(sprintf("%%v", [%s]), lower(%s)))`),
			opaque(g.term(depth-1)), opaque(g.term(0)))
	case n < 2:
		return g.scalar()
	case depth == 0 || n < 11:
		return g.ref()
	case n < 14 && len(g.functions) > 0:
		return fmt.Sprintf("%s(%s)", g.pick(g.functions...), g.ref())
	case n < 17:
		return fmt.Sprintf(g.pick("[%s, %s]", `{"a": %s, "b": %s}`, "{%s, %s}", `sprintf("%%v-%%v", [%s, %s])`, "{%s: %s}"), g.term(depth-1), g.term(depth-1))
	case n == 17:
		return fmt.Sprintf(g.pick("(%s == %s)", "(%s + %s)", "({%s} - {%s})", "({%s} | {%s})", "[%s, %s][1]", "object.union(%s, %s)", "array.concat(%s, %s)"),
			opaque(g.term(depth-1)), opaque(g.term(0)))
	}
	defer g.scope()()
	body := g.body(depth - 1)
	return fmt.Sprintf(g.pick("[%[1]s | %[3]s]", "{%[1]s | %[3]s}", "count({%[1]s | %[3]s})", "{%[1]s: %[2]s | %[3]s}"), g.term(0), g.term(0), body)
}

// scope returns a function that ends the scope which starts here.
func (g *generator) scope() func() {
	outer := slices.Clone(g.bound)
	return func() { g.bound = outer }
}

func (g *generator) loop() string {
	source := g.ref()
	switch g.IntN(12) {
	case 0, 1, 2:
		return fmt.Sprintf("some %s, %s in %s", g.bind(), g.bind(), source)
	case 3:
		return fmt.Sprintf(g.pick("[%s, %s] := %s[_]", `{"a": %s, "c": %s} := %s[_]`, "some [%s, %s] in %s", "some %[1]s, %[2]s; walk(%[3]s, [%[1]s, %[2]s])"), g.bind(), g.bind(), source)
	case 4:
		other := g.ref()
		return fmt.Sprintf(g.pick("some %[1]s; %[2]s[%[1]s] == %[3]s[%[1]s]", "some %[1]s; %[2]s[%[1]s].a = %[3]s[_]", "some %[1]s; %[2]s[%[1]s]; not %[3]s[%[1]s]"), g.bind(), source, other)
	}
	return fmt.Sprintf("%s := %s%s", g.bind(), source, g.pick("[_]", "[_]", "[_][_]", "[_].a"))
}

func (g *generator) statement(depth int) string {
	switch n := g.IntN(25); {
	case n >= 22 && depth > 0:
		return fmt.Sprintf(g.pick("not %[1]s%.0[2]s", "%s or %s", "%s or %s", "%s and %s", "not (%s or %s)"), g.block(depth-1), g.block(depth-1))
	case n >= 20:
		return g.call()
	case n < 4:
		return g.loop()
	case n < 7:
		term := g.term(depth)
		if g.overrides {
			term += fmt.Sprintf(" with %s.%s as %s", g.pick("input.review.object", "input.parameters", "data.inventory"), g.key(), g.term(0))
		}
		g.typed[g.bind()] = true
		return g.bound[len(g.bound)-1] + " := " + term
	case n < 12 && len(g.bound) > 0:
		return g.newest() + g.pick("", "", ".a") + " == " + g.term(min(depth, 1))
	case n < 15:
		return fmt.Sprintf("%s %s %s", opaque(g.term(depth)), g.pick("!=", "!=", "<", ">=", "in"), g.term(0))
	case n < 18:
		return g.pick("not ", "not ", "") + opaque(g.term(min(depth, 1))) + g.pick("", " == "+g.ref())
	case depth > 0:
		defer g.scope()()
		domain := g.ref()
		return fmt.Sprintf("every %s in %s { %s }", g.bind(), domain, g.using(len(g.bound)-1, g.statement(depth-1)))
	}
	return g.ref()
}

// block is a body whose variables end with it.
func (g *generator) block(depth int) string {
	defer g.scope()()
	return "{ " + g.body(depth) + " }"
}

// call is a statement that calls a function, perhaps with its result as the last argument.
func (g *generator) call() string {
	name := g.pick(append([]string{"is_object", "is_array", "count"}, g.functions...)...)
	return fmt.Sprintf(g.pick("%s(%s)%.0s", "not %s(%s)%.0s", "%s(%s, %s)", "not %s(%s, %s)"), name, g.ref(), g.ref())
}

func (g *generator) body(depth int) string {
	var statements []string
	outer := len(g.bound)
	if g.IntN(3) > 0 {
		statements = append(statements, g.loop())
	}
	for range 1 + g.IntN(3) - len(statements)*g.IntN(2) {
		statements = append(statements, g.statement(depth))
	}
	return g.using(outer, strings.Join(statements, "; "))
}

// using adds a use of the variables from index first on, which Rego asks for.
func (g *generator) using(first int, body string) string {
	return body + "; is_array([" + strings.Join(g.bound[first:], ", ") + "])"
}

func (g *generator) newest() string {
	if name := g.bound[len(g.bound)-1]; !g.typed[name] {
		return name
	}
	return opaque(g.bound[len(g.bound)-1])
}

// rule fills a head, whose %[1]s and %[2]s may use what the body binds.
func (g *generator) rule(head string, params ...string) string {
	g.bound = slices.Concat(params, g.opening.bound)
	body := g.opening.text + g.body(2)
	return strings.NewReplacer("%[1]s", g.term(0), "%[2]s", g.term(1)).Replace(head) + " if { " + body + " }\n"
}

// open chooses how the next rules begin. Those of real templates often begin alike.
func (g *generator) open(params ...string) {
	if g.opening, g.bound = (opening{}), params; g.IntN(2) == 0 {
		g.opening.text = g.pick("", "not is_string("+g.ref()+"); ") + g.body(1) + "; "
		g.opening.bound = g.bound[len(params):]
	}
}

func (g *generator) policy() string {
	g.overrides = g.IntN(8) == 0
	text := "package generated\n" + g.pick("import future.keywords\n", "import future.keywords.and\nimport future.keywords.not\nimport future.keywords.or\n")
	for i := range g.IntN(5) {
		name := fmt.Sprint("r", i)
		var params []string
		kind := g.pick("", "", " := %[2]s", " contains %[2]s", " contains %[2]s", ` contains {"a": %[1]s, "b": %[2]s}`,
			"[%[1]s] := %[2]s", "[%[1]s] contains %[2]s", "(x)", "(x)", "(x) := %[2]s",
			".a := %[2]s", ".a contains %[2]s", ".a[%[1]s] := %[2]s", "[%[1]s].b := %[2]s", "([x, _]) := %[2]s", `({"a": x})`)
		single := kind == "" || kind[0] == '(' || strings.HasPrefix(kind, " :=")
		if strings.HasPrefix(kind, "(") {
			params = []string{"x"}
		}
		g.open(params...)
		for range 1 + g.IntN(2+min(len(g.opening.text), 1)) {
			text += g.rule(name+kind, params...)
			if single && g.IntN(4) == 0 {
				text += g.rule("else := %[1]s", params...)
			}
		}
		if single && params == nil && g.IntN(3) == 0 {
			text += fmt.Sprintf("default %s := %s\n", name, g.scalar())
		}
		if params != nil && g.IntN(4) == 0 {
			text += fmt.Sprintf(g.pick("default %s(_) := %s\n", `%s("a") := %s`+"\n"), name, g.scalar())
		}
		if params != nil {
			g.functions = append(g.functions, name)
		} else {
			g.documents, g.typed[name] = append(g.documents, name), true
		}
		if strings.Contains(kind, "contains {") {
			// Some of the rules take a member of their result from the key of a loop.
			text += fmt.Sprintf(`%s contains {"a": k, "b": x} if { x := %s[k]%s }`+"\n", name, g.pick("input.review.object", "data.inventory"), g.pick("", "[_]", ".a"))
			text += fmt.Sprintf(`violation contains {"msg": "pattern", "details": x} if %s[{"a": %q, "b": x}]`+"\n", name, g.key())
		}
	}
	g.open()
	for i := range 3 {
		text += g.rule(fmt.Sprintf(`violation contains {"msg": "%d", "details": [%%[1]s, %%[2]s]}`, i))
	}
	return text
}
