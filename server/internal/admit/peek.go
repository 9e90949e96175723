package admit

import (
	"bytes"
	"encoding/json"
	"io"
)

// headBytes is how far into a refused request its uid is looked for. The API server sends it first.
const headBytes = 4 << 10

// peek finds what a response must echo in the first bytes of an AdmissionReview, reading
// on from rest if need be, so that a request can be refused without being parsed.
func peek(read []byte, rest io.Reader) (to envelope, found bool) {
	decoder := json.NewDecoder(io.LimitReader(io.MultiReader(bytes.NewReader(read), rest), headBytes))
	to.apiVersion = "admission.k8s.io/v1"
	members(decoder, func(key string) bool {
		switch key {
		case "apiVersion":
			return decoder.Decode(&to.apiVersion) == nil
		case "request":
			members(decoder, func(key string) bool {
				if key != "uid" {
					return skipValue(decoder)
				}
				found = decoder.Decode(&to.uid) == nil
				return false
			})
			return false
		}
		return skipValue(decoder)
	})
	return to, found
}

// members calls visit with each key of the object that comes next, until it returns false.
// visit must consume the key's value.
func members(decoder *json.Decoder, visit func(key string) bool) {
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return
	}
	for {
		token, _ := decoder.Token()
		if key, ok := token.(string); !ok || !visit(key) {
			return
		}
	}
}

func skipValue(decoder *json.Decoder) bool {
	return decoder.Decode(new(json.RawMessage)) == nil
}
