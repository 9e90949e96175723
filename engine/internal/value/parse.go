package value

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxDepth is the deepest nesting that ParseJSON accepts. It is the API
// server's own limit, and the two levels that an AdmissionReview adds.
const MaxDepth = 10000 + 2

// ParseJSON parses one JSON document. Strings in the result share text's memory.
//
// Numbers come out as the API server would store them: an integer of up to 64
// bits stays exact, and any other number passes through float64.
func ParseJSON(text string) (Value, error) {
	p := parser{text: text, members: make([]Member, 0, 48), elems: make([]Value, 0, 16)}
	v, ok := p.value(0)
	if p.skipSpace(); ok && p.pos < len(text) {
		ok = p.expected("the end of the document")
	}
	if !ok {
		return Value{}, p.err
	}
	return v, nil
}

// parser gathers the entries of open collections on two stacks, and moves each
// finished collection into a slab, so that a document costs a few allocations.
type parser struct {
	text       string
	pos        int
	err        error
	members    []Member
	elems      []Value
	memberSlab []Member
	elemSlab   []Value
}

func (p *parser) fail(cause string) bool {
	p.err = fmt.Errorf("invalid JSON at byte %d: %s", p.pos, cause)
	return false
}

func (p *parser) expected(what string) bool {
	if p.pos >= len(p.text) {
		return p.fail("the document ends where " + what + " should be")
	}
	return p.fail(fmt.Sprintf("found %q where %s should be", p.text[p.pos], what))
}

// skipSpace returns the next byte that is not white space, or 0 at the end.
func (p *parser) skipSpace() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
			return c
		}
	}
	return 0
}

func (p *parser) value(depth int) (Value, bool) {
	switch c := p.skipSpace(); {
	case c == '"':
		return p.string()
	case (c == '{' || c == '[') && depth >= MaxDepth:
		return Value{}, p.fail(fmt.Sprintf("nested more than %d levels deep", MaxDepth))
	case c == '{':
		return p.object(depth + 1)
	case c == '[':
		return p.array(depth + 1)
	case c == '-' || (c >= '0' && c <= '9'):
		return p.number()
	case p.accept("true"):
		return NewBool(true), true
	case p.accept("false"):
		return NewBool(false), true
	case p.accept("null"):
		return NewNull(), true
	}
	return Value{}, p.expected("a value")
}

func (p *parser) accept(token string) bool {
	if !strings.HasPrefix(p.text[p.pos:], token) {
		return false
	}
	p.pos += len(token)
	return true
}

func (p *parser) acceptByte(c byte) bool {
	if p.skipSpace() != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) object(depth int) (Value, bool) {
	p.pos++
	base := len(p.members)
	for !p.acceptByte('}') {
		if len(p.members) > base && !p.acceptByte(',') {
			return Value{}, p.expected("',' or '}'")
		}
		if p.skipSpace() != '"' {
			return Value{}, p.expected("a key")
		}
		key, ok := p.string()
		if !ok {
			return Value{}, false
		}
		if !p.acceptByte(':') {
			return Value{}, p.expected("':'")
		}
		v, ok := p.value(depth)
		if !ok {
			return Value{}, false
		}
		p.members = append(p.members, Member{key, v})
	}
	members := carve(&p.memberSlab, p.members[base:], (len(p.text)-p.pos)/32)
	p.members = p.members[:base]
	return NewObject(members...), true
}

func (p *parser) array(depth int) (Value, bool) {
	p.pos++
	base := len(p.elems)
	for !p.acceptByte(']') {
		if len(p.elems) > base && !p.acceptByte(',') {
			return Value{}, p.expected("',' or ']'")
		}
		v, ok := p.value(depth)
		if !ok {
			return Value{}, false
		}
		p.elems = append(p.elems, v)
	}
	elems := carve(&p.elemSlab, p.elems[base:], (len(p.text)-p.pos)/128)
	p.elems = p.elems[:base]
	return NewArray(elems...), true
}

// carve copies items into the slab, growing it by a guess at what is to come.
func carve[T any](slab *[]T, items []T, guess int) []T {
	const maxGuess = 512
	n := len(items)
	if n == 0 {
		return nil
	}
	if n > len(*slab) {
		*slab = make([]T, n+min(guess, maxGuess))
	}
	out := (*slab)[:n:n]
	*slab = (*slab)[n:]
	copy(out, items)
	return out
}

func (p *parser) string() (Value, bool) {
	text, start := p.text, p.pos
	escaped, ascii := false, true
	for i := skipPlain(text, start+1); i < len(text); i = skipPlain(text, i+1) {
		switch c := text[i]; {
		case c == '"':
			p.pos = i + 1
			if s := text[start+1 : i]; !escaped && (ascii || utf8.ValidString(s)) {
				return NewString(s), true
			}
			return p.unescape(start)
		case c == '\\':
			escaped = true
			i++
		case c < ' ':
			p.pos = i
			return Value{}, p.fail("control character in a string")
		case c >= utf8.RuneSelf:
			ascii = false
		}
	}
	p.pos = len(text)
	return Value{}, p.expected(`'"'`)
}

// skipPlain passes over the bytes of a string that stand for themselves, eight at a time. It may stop short.
func skipPlain(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		w := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		// A subtraction sets the high bit of the first byte that is a quote, a backslash or a control character.
		if special := (w | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) & highs; special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	return i
}

func (p *parser) unescape(start int) (Value, bool) {
	var s string
	if err := json.Unmarshal([]byte(p.text[start:p.pos]), &s); err != nil {
		p.pos = start
		return Value{}, p.fail(err.Error())
	}
	return NewString(s), true
}

func (p *parser) number() (Value, bool) {
	start := p.pos
	p.accept("-")
	ok := p.accept("0") || p.digits()
	end := p.pos
	if ok && p.accept(".") {
		ok = p.digits()
	}
	if ok && (p.accept("e") || p.accept("E")) {
		_ = p.accept("+") || p.accept("-")
		ok = p.digits()
	}
	if !ok {
		return Value{}, p.expected("a digit")
	}
	text := p.text[start:p.pos]
	if end == p.pos {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return NewInt(n), true
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		p.pos = start
		return Value{}, p.fail("number out of range")
	}
	return NewFloat(f), true
}

func (p *parser) digits() bool {
	start := p.pos
	for p.pos < len(p.text) && p.text[p.pos] >= '0' && p.text[p.pos] <= '9' {
		p.pos++
	}
	return p.pos > start
}
