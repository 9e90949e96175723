// Package quantity reads and writes Kubernetes quantities that anyone may have
// written. The library's arithmetic takes time and memory that grow with the
// digits that a quantity stands for, so 1e999999999 would hang a review.
package quantity

import (
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	// The library is given no text that is longer, or has an exponent further from zero.
	maxLength   = 128
	maxExponent = 128

	// An amount beyond 10^ceilingExponent counts as that. Calling it invalid would
	// let it slip past every comparison, as the API server accepts it. With all its
	// decimals, an amount up to here is within maxLength, so each result can be read again.
	ceilingExponent = 100
)

// Read reads a string or a number as the API server does.
func Read(v value.Value) (resource.Quantity, bool) {
	if n, ok := v.SmallInt(); ok {
		return *resource.NewQuantity(n, resource.DecimalSI), true
	}
	text := strings.TrimSpace(v.Str())
	if v.Kind() == value.Number {
		text = v.NumberText()
	}
	if len(text) > maxLength || hugeExponent(text) {
		return readVast(text)
	}
	q, err := resource.ParseQuantity(text)
	return capped(q), err == nil
}

func hugeExponent(text string) bool {
	i := strings.LastIndexAny(text, "eE")
	if i < 0 {
		return false
	}
	// Atoi gives zero for the suffixes E and Ei, and saturates on overflow.
	n, _ := strconv.Atoi(text[i+1:])
	return n > maxExponent || n < -maxExponent
}

// readVast accepts only what is beyond the ceiling. The API server rewrites any other amount in a short form.
func readVast(text string) (resource.Quantity, bool) {
	if i := strings.IndexAny(text, "eEnumkMGTP"); i == len(text)-1 {
		text = text[:i]
	} else if _, err := strconv.ParseInt(text[i+1:], 10, 64); i >= 0 && err != nil {
		return resource.Quantity{}, false
	}
	// ParseFloat gives an infinity on overflow, and zero for a malformed number.
	n, _ := strconv.ParseFloat(text, 64)
	if math.Abs(n) < math.Pow10(ceilingExponent) || strings.TrimLeft(text, "0123456789.eE+-") != "" {
		return resource.Quantity{}, false
	}
	return ceiling(n), true
}

func ceiling(sign float64) resource.Quantity {
	return *resource.NewScaledQuantity(int64(math.Copysign(1, sign)), ceilingExponent)
}

func capped(q resource.Quantity) resource.Quantity {
	n := q.AsApproximateFloat64()
	if math.Abs(n) < math.Pow10(ceilingExponent-1) {
		return q
	}
	if most := ceiling(n); q.Cmp(most) == q.Sign() {
		return most
	}
	return q
}

// Value returns the canonical spelling of q.
func Value(q resource.Quantity) value.Value {
	// There is no suffix above E or Ei, and the library would drop the magnitude.
	if math.Abs(q.AsApproximateFloat64()) >= math.MaxInt64 {
		q = capped(q)
		q = *resource.NewDecimalQuantity(*q.AsDec(), resource.DecimalExponent)
	}
	return value.NewString(q.String())
}
