package builtin

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	// maxCachedSteps bounds the total size of one template's compiled patterns.
	maxCachedSteps = 1 << 16
	// longMatch is the work, in characters times steps of the pattern, above
	// which a match runs in a slower way that can be stopped.
	longMatch = 1 << 23
)

func regexNatives() map[string]Native {
	cache := &patterns{}
	return map[string]Native{"regex.match": cache.match, "re_match": cache.match}
}

type patterns struct {
	compiled sync.Map // of string to *pattern
	steps    atomic.Int64
}

type pattern struct {
	re    *regexp.Regexp // nil if the pattern is invalid
	steps int
}

func (p *patterns) get(c *Call, source string) *pattern {
	if known, ok := p.compiled.Load(source); ok {
		return known.(*pattern)
	}
	// The pattern may be a slice of a request, which the cache must not keep.
	return p.add(c, strings.Clone(source))
}

func (p *patterns) add(c *Call, source string) *pattern {
	compiled := &pattern{steps: 16 + len(source)}
	if tree, err := syntax.Parse(source, syntax.Perl); err == nil {
		if program, err := syntax.Compile(tree.Simplify()); err == nil {
			compiled.steps += len(program.Inst)
		}
		compiled.re, _ = regexp.Compile(source) // It has just been parsed.
	}
	c.Check()
	if p.steps.Add(int64(compiled.steps)) > maxCachedSteps {
		p.compiled.Clear()
		p.steps.Store(0)
	}
	p.compiled.Store(source, compiled)
	return compiled
}

func (p *patterns) match(c *Call, args []value.Value) (value.Value, bool) {
	if !c.allStrings(args) {
		return wrongType()
	}
	if args[0].Len() > smallArguments {
		return unusual()
	}
	compiled, text := p.get(c, args[0].Str()), args[1].Str()
	if compiled.re == nil {
		return wrongType()
	}
	if work := len(text) * compiled.steps; work <= longMatch {
		c.Tick(work / bytesPerTick)
		return truth(compiled.re.MatchString(text))
	}
	return truth(compiled.re.MatchReader(&meteredReader{strings.NewReader(text), c, 1 + compiled.steps/bytesPerTick}))
}

type meteredReader struct {
	text *strings.Reader
	call *Call
	cost int
}

func (r *meteredReader) ReadRune() (rune, int, error) {
	r.call.Tick(r.cost)
	return r.text.ReadRune()
}
