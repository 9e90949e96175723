package builtin

import (
	"strconv"
	"strings"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// sprintf serves the plain verbs %v, %s, %d and %q, each with its argument.
func sprintf(c *Call, args []value.Value) (value.Value, bool) {
	if args[0].Kind() != value.String || args[1].Kind() != value.Array {
		return wrongType()
	}
	c.Bound(args[1])
	var room [512]byte
	out, ok := appendFormatted(room[:0], args[0].Str(), args[1].Elems())
	if !ok {
		c.afford(worstFormatted(args[0].Str(), args[1]))
		return unusual()
	}
	c.Charge(len(out))
	return value.NewString(string(out)), true
}

// worstFormatted bounds the output of any format: a verb can pad to the largest
// width that fmt takes, and an index can name one argument again and again.
func worstFormatted(format string, operands value.Value) int {
	const maxWidth = 1e6
	size, digits := 0, 0
	for _, c := range []byte(format) {
		if c >= '0' && c <= '9' {
			digits = min(digits*10+int(c-'0'), 10*maxWidth)
			continue
		}
		if size, digits = size+digits, 0; c == '*' {
			size += maxWidth
		}
	}
	return size + strings.Count(format, "[")*operands.Size(MemoryLimit)
}

func appendFormatted(out []byte, format string, operands []value.Value) ([]byte, bool) {
	for {
		text, rest, found := strings.Cut(format, "%")
		if out = append(out, text...); !found {
			return out, len(operands) == 0
		}
		switch {
		case rest != "" && rest[0] == '%':
			out = append(out, '%')
		case rest == "" || len(operands) == 0:
			return nil, false
		default:
			var ok bool
			if out, ok = appendOperand(out, rest[0], operands[0]); !ok {
				return nil, false
			}
			operands = operands[1:]
		}
		format = rest[1:]
	}
}

func appendOperand(out []byte, verb byte, v value.Value) ([]byte, bool) {
	plain := verb == 'v' || verb == 's'
	switch n, small := v.SmallInt(); {
	case v.Kind() == value.Number:
		return strconv.AppendInt(out, n, 10), small && (verb == 'v' || verb == 'd')
	case v.Kind() == value.String && plain:
		return append(out, v.Str()...), true
	case v.Kind() == value.String:
		return appendQuoted(out, v.Str()), verb == 'q'
	}
	return appendTerm(out, v), plain
}

func appendQuoted(out []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(out, s)
		}
	}
	return append(append(append(out, '"'), s...), '"')
}

// appendTerm writes v as Rego source, which is how OPA prints a collection.
func appendTerm(out []byte, v value.Value) []byte {
	brackets := "{}"
	switch {
	case v.Kind() == value.String:
		return appendQuoted(out, v.Str())
	case v.Kind() < value.String:
		return append(out, v.String()...)
	case v.Kind() == value.Set && v.Len() == 0:
		return append(out, "set()"...)
	case v.Kind() == value.Array:
		brackets = "[]"
	}
	out = append(out, brackets[0])
	for i := range v.Len() {
		if i > 0 {
			out = append(out, ", "...)
		}
		if v.Kind() == value.Object {
			out = append(appendTerm(out, v.Members()[i].Key), ": "...)
			out = appendTerm(out, v.Members()[i].Value)
		} else {
			out = appendTerm(out, v.Elems()[i])
		}
	}
	return append(out, brackets[1])
}
