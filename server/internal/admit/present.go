package admit

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/server/internal/findings"
)

// These limits hold for the denials of a response, and again for its warnings.
const (
	maxLines     = 1000
	maxLineBytes = 16 << 10
	maxBytes     = 256 << 10
)

// statusWarning is Gatekeeper's code for "allowed, with warnings".
const statusWarning = 299

// present words a result as Gatekeeper does. Whether it denies never depends on what fits.
func present(result *engine.Result) (v verdict, truncated bool) {
	if result.Excluded {
		return allow("Namespace is set to be ignored by Gatekeeper config"), false
	}
	var denials, warnings lines
	for i := range result.Findings {
		f := &result.Findings[i]
		if findings.Has(f, engine.Deny) {
			denials.add(f)
		}
		if findings.Has(f, engine.Warn) {
			warnings.add(f)
		}
	}
	// The API server cuts a long list of warnings from the end, so notices come last.
	for i := range result.Findings {
		if f := &result.Findings[i]; f.Action == engine.Notice {
			warnings.add(f)
		}
	}

	v = allow("")
	if result.Denied() {
		v = forbid(strings.Join(denials.all(), "\n"))
	} else if len(warnings.kept) > 0 {
		v.code = statusWarning
	}
	v.warnings = warnings.all()
	for i, warning := range v.warnings {
		v.warnings[i] = oneLine(warning)
	}
	return v, denials.omitted+warnings.omitted > 0
}

type lines struct {
	kept           []string
	bytes, omitted int
}

func (l *lines) add(f *engine.Finding) {
	if len(l.kept) == maxLines || l.bytes > maxBytes-maxLineBytes {
		l.omitted++
		return
	}
	line := findings.Shorten("["+f.Constraint.Name+"] "+f.Text(), maxLineBytes)
	l.kept = append(l.kept, line)
	l.bytes += len(line)
}

func (l *lines) all() []string {
	if l.omitted == 0 {
		return l.kept
	}
	return append(l.kept, fmt.Sprintf("... and %d more; wicket check lists them all", l.omitted))
}

// oneLine keeps a warning alive: the API server drops any that holds a control character.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
