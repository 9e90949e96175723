package value

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

const (
	// poolRows rows of poolWays hold the parts of the last thousand objects or so.
	poolRows, poolWays = 1 << 12, 4
	// maxPooled bounds, by Size, what a Pool keeps alive of a part after its last user has gone.
	maxPooled = 2 << 10
)

// Pool makes copies of values that are to be kept for long. A copy holds nothing of the text and
// slabs that it was parsed into, and shares its equal parts with the copies made shortly before,
// as most keys, probes and ports are. The zero Pool is ready, and is safe for concurrent use.
type Pool struct {
	mu   sync.Mutex
	seed maphash.Seed
	// recent has in each row the latest to be used first.
	recent *[poolRows][poolWays]Value
	// open has the copied entries of the collections that are being copied. A member is two of them.
	open []Value
}

// Copy returns a value that differs from v in nothing but its Identity.
func (p *Pool) Copy(v Value) Value {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.recent == nil {
		p.seed, p.recent = maphash.MakeSeed(), new([poolRows][poolWays]Value)
	}
	copied, _ := p.copy(v)
	return copied
}

// copy also returns the Size.
func (p *Pool) copy(v Value) (_ Value, size int) {
	switch kind := v.Kind(); {
	case v.data == nil:
		return v, Overhead
	case v.payload() == 0:
		return pack(kind, nil, 0), Overhead
	case kind < Array:
		size = Overhead + len(v.text())
		return p.share(v, size), size
	}
	base := len(p.open)
	for _, part := range v.parts() {
		copied, n := p.copy(part)
		p.open, size = append(p.open, copied), size+n
	}
	size += Overhead
	copied := p.share(pack(v.Kind(), unsafe.Pointer(&p.open[base]), v.payload()), size)
	clear(p.open[base:])
	p.open = p.open[:base]
	return copied, size
}

// share returns a lasting value with the same bits as a draft. The parts of a collection
// have been shared already, so their addresses stand for their content.
func (p *Pool) share(draft Value, size int) Value {
	if size > maxPooled {
		return draft.detached()
	}
	row := p.recent[maphash.String(p.seed, draft.bits())%poolRows][:]
	i := slices.IndexFunc(row, func(v Value) bool { return v.word == draft.word && v.bits() == draft.bits() })
	if i < 0 {
		i, row[poolWays-1] = poolWays-1, draft.detached()
	}
	shared := row[i]
	copy(row[1:], row[:i])
	row[0] = shared
	return shared
}

// parts returns the elements of a collection, or its keys and values in turn.
func (v Value) parts() []Value {
	if v.Kind() == Object {
		return unsafe.Slice((*Value)(v.data), 2*v.payload())
	}
	return v.Elems()
}

// bits returns the memory that v points at.
func (v Value) bits() string {
	if v.Kind() < Array {
		return v.text()
	}
	return unsafe.String((*byte)(v.data), len(v.parts())*Overhead)
}

// detached copies the memory that v points at, and nothing below that.
func (v Value) detached() Value {
	if v.Kind() < Array {
		return packText(v.Kind(), strings.Clone(v.text()))
	}
	parts := make([]Value, len(v.parts()))
	copy(parts, v.parts())
	return pack(v.Kind(), unsafe.Pointer(&parts[0]), v.payload())
}
