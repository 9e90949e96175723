package builtin

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

func stringNatives() map[string]Native {
	return map[string]Native{
		"startswith":  stringTest(strings.HasPrefix),
		"endswith":    stringTest(strings.HasSuffix),
		"contains":    stringTest(strings.Contains),
		"trim":        stringCut(strings.Trim),
		"trim_left":   stringCut(strings.TrimLeft),
		"trim_right":  stringCut(strings.TrimRight),
		"trim_prefix": stringCut(strings.TrimPrefix),
		"trim_suffix": stringCut(strings.TrimSuffix),
		"trim_space":  stringMap(strings.TrimSpace),
		"lower":       stringMap(strings.ToLower),
		"upper":       stringMap(strings.ToUpper),
		"indexof":     indexOf,
		"substring":   substring,
		"split":       split,
		"replace":     replace,
		"concat":      concat,
		"sprintf":     sprintf,

		"strings.any_prefix_match": anyMatch(strings.HasPrefix),
		"strings.any_suffix_match": anyMatch(strings.HasSuffix),
	}
}

// allStrings reports whether every value is a string, and charges for reading them.
func (c *Call) allStrings(values []value.Value) bool {
	size := 0
	for _, v := range values {
		if v.Kind() != value.String {
			return false
		}
		size += value.Overhead + v.Len()
	}
	c.Tick(size / bytesPerTick)
	return true
}

//go:noinline
func stringTest(test func(s, part string) bool) Native {
	return func(c *Call, args []value.Value) (value.Value, bool) {
		if !c.allStrings(args) {
			return wrongType()
		}
		return truth(test(args[0].Str(), args[1].Str()))
	}
}

//go:noinline
func stringCut(cut func(s, part string) string) Native {
	return func(c *Call, args []value.Value) (value.Value, bool) {
		if !c.allStrings(args) {
			return wrongType()
		}
		if args[1].Len() > smallArguments {
			return unusual()
		}
		return value.NewString(cut(args[0].Str(), args[1].Str())), true
	}
}

//go:noinline
func stringMap(change func(string) string) Native {
	return func(c *Call, args []value.Value) (value.Value, bool) {
		if !c.allStrings(args) {
			return wrongType()
		}
		result := value.NewString(change(args[0].Str()))
		if result.Identity() != args[0].Identity() {
			c.Charge(result.Len())
		}
		return result, true
	}
}

// isASCII reports whether the bytes of s are its characters, which Rego counts.
func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func indexOf(c *Call, args []value.Value) (value.Value, bool) {
	s, part := args[0].Str(), args[1].Str()
	if !c.allStrings(args) || part == "" || !isASCII(s) || !isASCII(part) {
		return unusual()
	}
	return value.NewInt(int64(strings.Index(s, part))), true
}

func substring(c *Call, args []value.Value) (value.Value, bool) {
	s := args[0].Str()
	start, smallStart := args[1].SmallInt()
	length, smallLength := args[2].SmallInt()
	if !c.allStrings(args[:1]) || !smallStart || !smallLength || start < 0 || !isASCII(s) {
		return unusual()
	}
	if s = s[min(int(start), len(s)):]; length >= 0 {
		s = s[:min(int(length), len(s))]
	}
	return value.NewString(s), true
}

func split(c *Call, args []value.Value) (value.Value, bool) {
	s, separator := args[0].Str(), args[1].Str()
	if !c.allStrings(args) {
		return wrongType()
	}
	n := strings.Count(s, separator) + 1
	c.Charge(n * value.Overhead)
	parts := make([]value.Value, 0, n)
	for part := range strings.SplitSeq(s, separator) {
		parts = append(parts, value.NewString(part))
	}
	return value.NewArray(parts...), true
}

func replace(c *Call, args []value.Value) (value.Value, bool) {
	s, old, with := args[0].Str(), args[1].Str(), args[2].Str()
	switch {
	case !c.allStrings(args):
		return wrongType()
	case old == with:
		return args[0], true
	case old == "":
		// OPA inserts between bytes here, and strings.ReplaceAll between characters.
		return unusual()
	}
	n := strings.Count(s, old)
	if rest, found := strings.CutSuffix(s, old); found && n == 1 && with == "" && strings.Index(s, old) == len(rest) {
		return value.NewString(rest), true
	}
	if n > 0 {
		c.Charge(len(s) + n*len(with))
	}
	return value.NewString(strings.ReplaceAll(s, old, with)), true
}

func isList(v value.Value) bool { return v.Kind() == value.Array || v.Kind() == value.Set }

func concat(c *Call, args []value.Value) (value.Value, bool) {
	separator, parts := args[0].Str(), args[1].Elems()
	if args[0].Kind() != value.String || !isList(args[1]) || !c.allStrings(parts) {
		return wrongType()
	}
	if len(parts) == 1 {
		return parts[0], true
	}
	size := max(len(parts)-1, 0) * len(separator)
	for _, part := range parts {
		size += part.Len()
	}
	c.Charge(size)
	var out strings.Builder
	out.Grow(size)
	for i, part := range parts {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(part.Str())
	}
	return value.NewString(out.String()), true
}

// anyMatch serves one string against many. OPA is better at many against many.
//
//go:noinline
func anyMatch(match func(s, affix string) bool) Native {
	return func(c *Call, args []value.Value) (value.Value, bool) {
		affixes := args[1:]
		if isList(args[1]) {
			affixes = args[1].Elems()
		}
		if args[0].Kind() != value.String || !c.allStrings(affixes) {
			return unusual()
		}
		return truth(slices.ContainsFunc(affixes, func(affix value.Value) bool { return match(args[0].Str(), affix.Str()) }))
	}
}
