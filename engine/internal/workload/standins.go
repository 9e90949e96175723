package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	standInDigits = 4
	maxStandIns   = 10000
)

// standIns lets a text with run-time tags be parsed. Each tag is replaced by a
// number, which is valid wherever a scalar is. After parsing, a tag that was
// unquoted is still a number and may turn out to be of any type, while one in
// quotes is certain to be a string.
type standIns struct {
	prefix string
	tags   []string
}

// hideTags returns the text with a stand-in for each tag.
func hideTags(text string) (string, *standIns) {
	s := &standIns{}
	// The digits 9 keep a stand-in from reading as an octal number.
	for n := 79190; s.prefix == "" || (strings.Contains(text, s.prefix) && n < 79290); n++ {
		s.prefix = strconv.Itoa(n)
	}
	var out strings.Builder
	copied, runStart := 0, 0
	for t := range tagsIn(text) {
		if len(s.tags) > 0 && t.start == copied {
			// Adjacent tags share a stand-in, which would otherwise outgrow an integer.
			s.tags[len(s.tags)-1], copied = text[runStart:t.end], t.end
			continue
		}
		fmt.Fprintf(&out, "%s%s%0*d", text[copied:t.start], s.prefix, standInDigits, min(len(s.tags), maxStandIns-1))
		s.tags, copied, runStart = append(s.tags, text[t.start:t.end]), t.end, t.start
	}
	return out.String() + text[copied:], s
}

// in reports whether a scalar holds a stand-in.
func (s *standIns) in(v value.Value) bool {
	return len(s.tags) > 0 && strings.Contains(v.Str()+v.NumberText(), s.prefix)
}

// restore puts the tags back, as strings.
func (s *standIns) restore(v value.Value, b *budget) value.Value {
	switch {
	case len(s.tags) == 0:
		return v
	case v.Kind() == value.Array:
		return updateElems(v, func(elem value.Value) value.Value { return s.restore(elem, b) })
	case v.Kind() == value.Object:
		members := slices.Clone(v.Members())
		for i, m := range members {
			members[i] = value.Member{Key: s.restore(m.Key, b), Value: s.restore(m.Value, b)}
		}
		return value.NewObject(members...)
	case !s.in(v):
		return v
	}
	var out strings.Builder
	for rest := plainText(v); ; {
		before, after, found := strings.Cut(rest, s.prefix)
		out.WriteString(before)
		if !found {
			return value.NewString(out.String())
		}
		digits := after[:min(len(after), standInDigits)]
		i, _ := strconv.Atoi(digits)
		if original := s.tags[max(0, min(i, len(s.tags)-1))]; b.spend(len(original)) {
			out.WriteString(original)
		}
		rest = after[len(digits):]
	}
}
