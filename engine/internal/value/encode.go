package value

import (
	"encoding/json"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends v as compact JSON with sorted keys. A set becomes an array,
// a key that is not a string becomes its own JSON text, and undefined becomes null.
func (v Value) AppendJSON(b []byte) []byte {
	switch v.Kind() {
	case Bool:
		return strconv.AppendBool(b, v.IsTrue())
	case Number:
		return append(b, v.NumberText()...)
	case String:
		return appendQuoted(b, v.text())
	case Array, Set:
		b = append(b, '[')
		for i, elem := range v.Elems() {
			if i > 0 {
				b = append(b, ',')
			}
			b = elem.AppendJSON(b)
		}
		return append(b, ']')
	case Object:
		b = append(b, '{')
		for i, m := range v.Members() {
			if i > 0 {
				b = append(b, ',')
			}
			b = m.Value.AppendJSON(append(appendQuoted(b, m.Key.keyText()), ':'))
		}
		return append(b, '}')
	default:
		return append(b, "null"...)
	}
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// String returns v as JSON, for diagnostics. Str returns the content of a string.
func (v Value) String() string {
	if !v.Defined() {
		return Undefined.String()
	}
	return string(v.AppendJSON(nil))
}

func (v Value) keyText() string {
	if v.Kind() == String {
		return v.text()
	}
	return v.String()
}

func appendQuoted(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			quoted, _ := json.Marshal(s) // A string always encodes.
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
