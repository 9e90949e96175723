package value

import (
	"encoding/json"
	"fmt"

	kjson "sigs.k8s.io/json"
)

// Native returns v in the form of Kubernetes' unstructured objects: maps,
// slices, strings, booleans, int64, float64 and nil.
func (v Value) Native() any {
	switch v.Kind() {
	case Bool:
		return v.IsTrue()
	case Number:
		if n, ok := v.Int(); ok {
			return n
		}
		f, _ := v.Float()
		return f
	case String:
		return v.text()
	case Array, Set:
		out := make([]any, v.Len())
		for i, elem := range v.Elems() {
			out[i] = elem.Native()
		}
		return out
	case Object:
		out := make(map[string]any, v.Len())
		for _, m := range v.Members() {
			out[m.Key.keyText()] = m.Value.Native()
		}
		return out
	default:
		return nil
	}
}

// From converts anything that encodes as JSON: an unstructured object, or a
// typed one from k8s.io/api.
func From(x any) (Value, error) {
	text, err := json.Marshal(x)
	if err != nil {
		return Value{}, fmt.Errorf("encode %T: %w", x, err)
	}
	return ParseJSON(string(text))
}

// Decode fills a typed value from v as the API server would: keys are case
// sensitive, and unknown ones are ignored.
func (v Value) Decode(into any) error {
	return kjson.UnmarshalCaseSensitivePreserveInts(v.AppendJSON(nil), into)
}
