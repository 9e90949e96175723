package admit

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// usualBody is the most that is set aside on a client's word, and the largest buffer that is reused.
	usualBody = 512 << 10
	// bodiesInFlight is the memory for all bodies being read or reviewed, in bodies of the largest size.
	bodiesInFlight = 4
	// minBodyBudget keeps a small --max-request-bytes from limiting concurrency as well.
	minBodyBudget = 64 << 20
)

var (
	errTooLarge   = errors.New("the request is too large")
	errOverloaded = errors.New("too many requests are in flight")
)

// budget is an amount that requests borrow and give back, without ever waiting for it.
type budget struct {
	limit int64
	used  atomic.Int64
}

func (b *budget) take(n int64) bool {
	if b.used.Add(n) > b.limit {
		b.used.Add(-n)
		return false
	}
	return true
}

func (b *budget) give(n int64) { b.used.Add(-n) }

// bodies reads request bodies within a limit for each, and one for all together.
type bodies struct {
	maxSize int64
	memory  budget
	free    sync.Pool
}

type body struct {
	data    []byte
	charged int64
}

// read returns what it has read even with an error, and the caller releases it.
// Bytes are charged as they arrive, so a client that only promises them holds nothing.
func (p *bodies) read(r *http.Request) (*body, error) {
	b, ok := p.free.Get().(*body)
	if !ok {
		b = &body{}
	}
	// The extra byte lets the read that finds the end happen without growing the buffer.
	b.data = slices.Grow(b.data, int(min(max(r.ContentLength, bytes.MinRead), usualBody))+1)
	for {
		if len(b.data) == cap(b.data) {
			b.data = slices.Grow(b.data, len(b.data))
		}
		n, err := r.Body.Read(b.data[len(b.data):cap(b.data)])
		b.data = b.data[:len(b.data)+n]
		if size := int64(len(b.data)); size > p.maxSize || (r.ContentLength > p.maxSize && size >= headBytes) {
			return b, errTooLarge
		}
		if !p.memory.take(int64(n)) {
			return b, errOverloaded
		}
		b.charged += int64(n)
		if errors.Is(err, io.EOF) {
			return b, nil
		}
		if err != nil {
			return b, err
		}
	}
}

func (p *bodies) release(b *body) {
	p.memory.give(b.charged)
	if cap(b.data) <= 2*usualBody {
		b.data, b.charged = b.data[:0], 0
		p.free.Put(b)
	}
}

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
