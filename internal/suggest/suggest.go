// Package suggest finds the word that a typo was meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate that is nearest to word, if any is near enough
// for a slip of the keyboard to explain the difference.
func Closest(word string, candidates ...string) (string, bool) {
	const maxEdits = 2
	best, least := "", min(maxEdits, len(word)/2)+1
	for _, candidate := range candidates {
		if edits := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); edits < least {
			best, least = candidate, edits
		}
	}
	return best, best != ""
}

// Hint returns a question to append to an error about word, or nothing.
func Hint(word string, candidates ...string) string {
	if closest, ok := Closest(word, candidates...); ok {
		return "; did you mean " + closest + "?"
	}
	return ""
}
