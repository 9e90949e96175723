package k8sfn

import (
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// The library's arithmetic takes time and memory in proportion to the digits
// that a quantity stands for, so 1e999999999 would hang a review.
const (
	maxQuantityLength   = 128
	maxQuantityExponent = 128
)

// quantity reads a string or a number as the API server does.
func quantity(v value.Value) (resource.Quantity, bool) {
	if n, ok := v.SmallInt(); ok {
		return *resource.NewQuantity(n, resource.DecimalSI), true
	}
	text := strings.TrimSpace(v.Str())
	if v.Kind() == value.Number {
		text = v.NumberText()
	}
	if len(text) > maxQuantityLength || hugeExponent(text) {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(text)
	return q, err == nil
}

func hugeExponent(text string) bool {
	i := strings.LastIndexAny(text, "eE")
	if i < 0 {
		return false
	}
	// Atoi gives zero for the suffixes E and Ei, and saturates on overflow.
	n, _ := strconv.Atoi(text[i+1:])
	return n > maxQuantityExponent || n < -maxQuantityExponent
}

// quantityValue returns the canonical spelling of q.
func quantityValue(q resource.Quantity) value.Value {
	// There is no suffix above E or Ei, and the library would drop the magnitude.
	if math.Abs(q.AsApproximateFloat64()) > math.MaxInt64 {
		q = *resource.NewDecimalQuantity(*q.AsDec(), resource.DecimalExponent)
	}
	return value.NewString(q.String())
}

func quantityValid(v value.Value) value.Value {
	_, ok := quantity(v)
	return value.NewBool(ok)
}

func quantityNumber(v value.Value) value.Value {
	q, ok := quantity(v)
	if !ok {
		return value.Value{}
	}
	if n, ok := q.AsInt64(); ok {
		return value.NewInt(n)
	}
	text := q.AsDec().String()
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return value.NewNumber(text)
}

func quantityAdd(list value.Value) value.Value {
	if k := list.Kind(); k != value.Array && k != value.Set {
		return value.Value{}
	}
	var sum resource.Quantity
	for _, v := range list.Elems() {
		q, ok := quantity(v)
		if !ok {
			return value.Value{}
		}
		sum.Add(q)
	}
	return quantityValue(sum)
}

func quantities(a, b value.Value) (x, y resource.Quantity, ok bool) {
	x, okX := quantity(a)
	y, okY := quantity(b)
	return x, y, okX && okY
}

func quantitySub(a, b value.Value) value.Value {
	x, y, ok := quantities(a, b)
	if !ok {
		return value.Value{}
	}
	x.Sub(y)
	return quantityValue(x)
}

func quantityMul(a, b value.Value) value.Value {
	x, y, ok := quantities(a, b)
	if !ok {
		return value.Value{}
	}
	if n, ok := b.SmallInt(); ok {
		x.Mul(n)
		return quantityValue(x)
	}
	d := x.AsDec()
	product := resource.NewDecimalQuantity(*d.Mul(d, y.AsDec()), x.Format)
	product.RoundUp(resource.Nano)
	return quantityValue(*product)
}

func quantityCompare(a, b value.Value) value.Value {
	x, y, ok := quantities(a, b)
	if !ok {
		return value.Value{}
	}
	return value.NewInt(int64(x.Cmp(y)))
}
