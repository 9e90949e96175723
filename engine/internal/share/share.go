// Package share lets the templates of one review compute once what they have in common.
// They import the same libraries, or copy from each other, so there is much of it.
package share

import (
	"crypto/sha256"
	"sync"
	"unique"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	// MaxBytes bounds the memory of a value that outlives its evaluation.
	MaxBytes = 16 << 10
	// maxValues bounds their number, and maxCalls that of the calls which are remembered.
	maxValues, maxCalls = 64, 16
)

// Fingerprint is equal for two pieces of code that compute the same of a review, whatever their names.
type Fingerprint = unique.Handle[[sha256.Size]byte]

// NewFingerprint takes code in a form that no other code has.
func NewFingerprint(code []byte) Fingerprint { return unique.Make(sha256.Sum256(code)) }

// Values holds what has been computed of one review. It is safe for concurrent use.
type Values struct {
	mu     sync.Mutex
	values []computed
	// calls is a ring, so that an object with many strings cannot crowd out the values.
	calls []call
	next  int
}

type computed struct {
	code  Fingerprint
	value value.Value
}

type call struct {
	computed
	argument string
}

// Find returns the value of a rule or a variable.
func (s *Values) Find(code Fingerprint) (v value.Value, ok bool) {
	s.mu.Lock()
	for i := range s.values {
		if ok = s.values[i].code == code; ok {
			v = s.values[i].value
			break
		}
	}
	s.mu.Unlock()
	return v, ok
}

// Add keeps a value for Find, if there is room.
func (s *Values) Add(code Fingerprint, v value.Value) {
	s.mu.Lock()
	if s.values == nil {
		s.values = make([]computed, 0, maxValues/2)
	}
	if len(s.values) < maxValues {
		s.values = append(s.values, computed{code, v})
	}
	s.mu.Unlock()
}

// FindCall returns the result of a function of one string, such as a quantity.
func (s *Values) FindCall(code Fingerprint, argument string) (v value.Value, ok bool) {
	s.mu.Lock()
	for i := range s.calls {
		if ok = s.calls[i].code == code && s.calls[i].argument == argument; ok {
			v = s.calls[i].value
			break
		}
	}
	s.mu.Unlock()
	return v, ok
}

// AddCall keeps a result for FindCall, in place of the oldest.
func (s *Values) AddCall(code Fingerprint, argument string, result value.Value) {
	s.mu.Lock()
	if s.calls == nil {
		s.calls = make([]call, 0, maxCalls)
	}
	s.calls = s.calls[:max(len(s.calls), s.next+1)]
	s.calls[s.next], s.next = call{computed{code, result}, argument}, (s.next+1)%maxCalls
	s.mu.Unlock()
}
