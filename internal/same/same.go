// Package same compares objects that were parsed apart.
package same

import (
	"bytes"

	"github.com/wicket-policy/wicket/engine"
)

// Content reports whether two objects have the same fields and values.
func Content(a, b *engine.Object) bool {
	if a == b {
		return true
	}
	first, errFirst := a.MarshalJSON()
	second, errSecond := b.MarshalJSON()
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}
