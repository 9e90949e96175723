package builtin

import (
	"math/bits"
	"strconv"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

func scalarNatives() map[string]Native {
	return map[string]Native{
		"equal": func(c *Call, args []value.Value) (value.Value, bool) { return truth(c.Equal(args[0], args[1])) },
		"neq":   func(c *Call, args []value.Value) (value.Value, bool) { return truth(!c.Equal(args[0], args[1])) },
		"lt":    func(c *Call, args []value.Value) (value.Value, bool) { return truth(c.Compare(args[0], args[1]) < 0) },
		"lte":   func(c *Call, args []value.Value) (value.Value, bool) { return truth(c.Compare(args[0], args[1]) <= 0) },
		"gt":    func(c *Call, args []value.Value) (value.Value, bool) { return truth(c.Compare(args[0], args[1]) > 0) },
		"gte":   func(c *Call, args []value.Value) (value.Value, bool) { return truth(c.Compare(args[0], args[1]) >= 0) },

		"is_null":    isKind(value.Null),
		"is_boolean": isKind(value.Bool),
		"is_number":  isKind(value.Number),
		"is_string":  isKind(value.String),
		"is_array":   isKind(value.Array),
		"is_object":  isKind(value.Object),
		"is_set":     isKind(value.Set),
		"type_name": func(_ *Call, args []value.Value) (value.Value, bool) {
			return value.NewString(args[0].Kind().String()), true
		},

		"plus":          arithmetic(func(a, b int64) (int64, bool) { return a + b, true }),
		"minus":         minus(arithmetic(func(a, b int64) (int64, bool) { return a - b, true })),
		"mul":           arithmetic(multiply),
		"div":           arithmetic(divide),
		"rem":           arithmetic(remainder),
		"to_number":     toNumber,
		"format_int":    formatInt,
		"numbers.range": numbersRange,
		"bits.lsh":      boundShift,
	}
}

func truth(b bool) (value.Value, bool) { return value.NewBool(b), true }

// wrongType is the result for an argument that OPA's built-in would refuse.
func wrongType() (value.Value, bool) { return value.Value{}, true }

// unusual leaves a call to OPA's built-in.
func unusual() (value.Value, bool) { return value.Value{}, false }

//go:noinline
func isKind(kind value.Kind) Native {
	return func(_ *Call, args []value.Value) (value.Value, bool) { return truth(args[0].Kind() == kind) }
}

// arithmetic serves small integers, whose sums cannot overflow.
//
//go:noinline
func arithmetic(op func(a, b int64) (int64, bool)) Native {
	return func(_ *Call, args []value.Value) (value.Value, bool) {
		a, smallA := args[0].SmallInt()
		b, smallB := args[1].SmallInt()
		if !smallA || !smallB {
			return unusual()
		}
		n, exact := op(a, b)
		return value.NewInt(n), exact
	}
}

func magnitude(n int64) int { return bits.Len64(uint64(max(n, -n))) }

func multiply(a, b int64) (int64, bool) { return a * b, magnitude(a)+magnitude(b) < 63 }

func divide(a, b int64) (int64, bool) {
	// OPA divides in floating point, where zero has a sign.
	if a == 0 || b == 0 || a%b != 0 {
		return 0, false
	}
	return a / b, true
}

func remainder(a, b int64) (int64, bool) {
	if b == 0 {
		return 0, false
	}
	return a % b, true
}

//go:noinline
func minus(numbers Native) Native {
	return func(c *Call, args []value.Value) (value.Value, bool) {
		if args[0].Kind() == value.Set {
			return difference(c, args)
		}
		return numbers(c, args)
	}
}

func toNumber(_ *Call, args []value.Value) (value.Value, bool) {
	if args[0].Kind() == value.Number {
		return args[0], true
	}
	text := args[0].Str()
	if text == "" || len(text) > 15 || (text[0] == '0' && len(text) > 1) {
		return unusual()
	}
	var n int64
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return unusual()
		}
		n = n*10 + int64(text[i]-'0')
	}
	return value.NewInt(n), true
}

func formatInt(_ *Call, args []value.Value) (value.Value, bool) {
	n, small := args[0].SmallInt()
	if base, ok := args[1].SmallInt(); !small || !ok || base != 10 {
		return unusual()
	}
	return value.NewString(strconv.FormatInt(n, 10)), true
}

func numbersRange(c *Call, args []value.Value) (value.Value, bool) {
	from, smallFrom := args[0].SmallInt()
	to, smallTo := args[1].SmallInt()
	if !smallFrom || !smallTo {
		return unusual()
	}
	step := int64(1)
	if to < from {
		step = -1
	}
	n := int((to-from)*step + 1)
	c.Charge(n * value.Overhead)
	elems := make([]value.Value, n)
	for i := range elems {
		elems[i] = value.NewInt(from + int64(i)*step)
	}
	return value.NewArray(elems...), true
}

// boundShift only stops OPA from allocating a number that could not be kept.
func boundShift(c *Call, args []value.Value) (value.Value, bool) {
	if places, ok := args[1].Float(); ok && places > 0 {
		c.afford(int(min(places, 2*MemoryLimit)))
	}
	return unusual()
}
