package match

import "strings"

// Wildcard is a name with an optional * at either end.
type Wildcard string

// Matches reports whether name fits the pattern.
func (w Wildcard) Matches(name string) bool {
	rest, openStart := strings.CutPrefix(string(w), "*")
	rest, openEnd := strings.CutSuffix(rest, "*")
	switch {
	case openStart && openEnd:
		return strings.Contains(name, rest)
	case openStart:
		return strings.HasSuffix(name, rest)
	case openEnd:
		return strings.HasPrefix(name, rest)
	}
	return name == rest
}

// matchesPrefix reports whether every name generated from prefix fits the pattern.
func (w Wildcard) matchesPrefix(prefix string) bool {
	return strings.HasSuffix(string(w), "*") && w.Matches(prefix)
}

// Any reports whether name fits one of the patterns.
func Any(patterns []Wildcard, name string) bool {
	for _, w := range patterns {
		if w.Matches(name) {
			return true
		}
	}
	return false
}
