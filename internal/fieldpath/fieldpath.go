// Package fieldpath names a place in a Kubernetes object.
//
//	spec.containers[0].resources.limits.memory
//	metadata.annotations["field.cattle.io/resourceQuota"]
//	spec.podSpecPatch#containers[0].name
//	spec.templates[0].resource.manifest#1#spec.replicas
//
// A # enters the YAML or JSON document that a string field holds. When the string
// holds several, #1# enters the second one that is not empty, and so on.
package fieldpath

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// StepKind says what a Step enters.
type StepKind uint8

// The kinds of step.
const (
	KeyStep StepKind = iota
	IndexStep
	DocumentStep
)

// Step is one level of a Path.
type Step struct {
	Kind StepKind
	// Key is set for a KeyStep.
	Key string
	// Index is the position of an element, or of an embedded document.
	Index int
}

// Path leads from the root of an object to a field. Its methods never change it.
type Path []Step

// New returns the path through the given keys.
func New(keys ...string) Path { return Path(nil).Key(keys...) }

// Key returns the path of a member of the object at p.
func (p Path) Key(keys ...string) Path {
	out := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		out = append(out, Step{Key: key})
	}
	return out
}

// Index returns the path of an element of the list at p.
func (p Path) Index(i int) Path { return p.Join(Path{{Kind: IndexStep, Index: i}}) }

// Document returns the path of the root of a document in the string at p.
func (p Path) Document(i int) Path { return p.Join(Path{{Kind: DocumentStep, Index: i}}) }

// Join returns p followed by rest.
func (p Path) Join(rest Path) Path { return slices.Concat(p, rest) }

// CutPrefix returns what follows prefix in p, and whether p starts with it.
func (p Path) CutPrefix(prefix Path) (Path, bool) {
	if len(prefix) > len(p) || !slices.Equal(p[:len(prefix)], prefix) {
		return p, false
	}
	return p[len(prefix):], true
}

// String returns the form that Parse reads.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch {
		case step.Kind == IndexStep:
			b.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Kind == DocumentStep && step.Index > 0:
			b.WriteString("#" + strconv.Itoa(step.Index) + "#")
		case step.Kind == DocumentStep:
			b.WriteByte('#')
		case step.Key == "" || nameLength(step.Key) < len(step.Key):
			b.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i == 0 || p[i-1].Kind == DocumentStep:
			b.WriteString(step.Key)
		default:
			b.WriteString("." + step.Key)
		}
	}
	return b.String()
}

// nameLength returns how many bytes at the start of s can stand without quotes.
func nameLength(s string) int {
	for i, c := range []byte(s) {
		letter := c == '_' || (c|0x20 >= 'a' && c|0x20 <= 'z')
		if follower := c == '-' || (c >= '0' && c <= '9'); !letter && (i == 0 || !follower) {
			return i
		}
	}
	return len(s)
}

// Parse reads the form that String writes.
func Parse(text string) (Path, error) {
	var path Path
	for rest := text; rest != ""; {
		step, after, ok := cutStep(rest)
		if !ok {
			return nil, fmt.Errorf("invalid field path %q at %q", text, rest)
		}
		path, rest = append(path, step), after
	}
	return path, nil
}

func cutStep(s string) (step Step, rest string, ok bool) {
	switch {
	case strings.HasPrefix(s, `["`):
		quoted, _ := strconv.QuotedPrefix(s[1:])
		key, err := strconv.Unquote(quoted)
		rest, closed := strings.CutPrefix(s[1+len(quoted):], "]")
		return Step{Key: key}, rest, err == nil && closed
	case s[0] == '[':
		digits, rest, closed := strings.Cut(s[1:], "]")
		i, err := strconv.Atoi(digits)
		return Step{Kind: IndexStep, Index: i}, rest, err == nil && closed && i >= 0
	case s[0] == '#':
		digits, rest, closed := strings.Cut(s[1:], "#")
		if i, err := strconv.Atoi(digits); err == nil && closed && i > 0 {
			return Step{Kind: DocumentStep, Index: i}, rest, true
		}
		return Step{Kind: DocumentStep}, s[1:], true
	}
	s = strings.TrimPrefix(s, ".")
	n := nameLength(s)
	return Step{Key: s[:n]}, s[n:], n > 0
}
