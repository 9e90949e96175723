package webhook

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// smallBody holds nearly every real request. It is not charged, so that large ones cannot crowd it out.
	smallBody = 64 << 10
	// usualBody is the most that is set aside on a client's word.
	usualBody = 512 << 10
	// largeBodies is the memory for all larger requests that are being read or reviewed.
	largeBodies = 384 << 20

	// A byte is held in a buffer that may have doubled, and in the parser's copy.
	costPerByte = 3
	// A JSON value can be two bytes long, and takes this much while it is being parsed.
	costPerValue = 96
)

var (
	errTooLarge   = errors.New("the request is too large")
	errOverloaded = errors.New("it is overloaded")
)

// budget is an amount that requests borrow and give back, without ever waiting for it.
type budget struct {
	limit int64
	used  atomic.Int64
}

// take adds n to what a borrower holds. The only borrower may pass the limit, or it could never be served.
func (b *budget) take(held, n int64) bool {
	if used := b.used.Add(n); used > b.limit && used != held+n {
		b.used.Add(-n)
		return false
	}
	return true
}

func (b *budget) halfTaken() bool { return b.used.Load() > (b.limit+1)/2 }

func (b *budget) give(n int64) { b.used.Add(-n) }

// bodies reads request bodies within a limit for each, and one for all together.
type bodies struct {
	maxSize int64
	memory  budget
	free    sync.Pool
}

type body struct {
	data []byte
	// cost estimates the memory of the request once it is parsed, and charged is what it holds of the budget.
	cost, charged int64
}

// read returns what it has read even with an error, and the caller releases it.
// Memory is charged as bytes arrive, so a client that only promises them holds nothing.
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
		room := b.data[len(b.data):cap(b.data)]
		n, err := r.Body.Read(room)
		b.data, b.cost = b.data[:len(b.data)+n], b.cost+parsedSize(room[:n])
		if max(int64(len(b.data)), r.ContentLength) > p.maxSize {
			return b, errTooLarge
		}
		if len(b.data) > smallBody {
			if !p.memory.take(b.charged, b.cost-b.charged) {
				return b, errOverloaded
			}
			b.charged = b.cost
		}
		if errors.Is(err, io.EOF) {
			return b, nil
		}
		if err != nil {
			return b, err
		}
	}
}

// parsedSize errs on the high side: it also counts punctuation within strings.
func parsedSize(json []byte) int64 {
	values := 0
	for _, mark := range [...]string{",", ":", "["} {
		values += bytes.Count(json, []byte(mark))
	}
	return int64(costPerByte*len(json) + costPerValue*values)
}

func (p *bodies) release(b *body) {
	p.memory.give(b.charged)
	if cap(b.data) <= 2*usualBody {
		*b = body{data: b.data[:0]}
		p.free.Put(b)
	}
}
