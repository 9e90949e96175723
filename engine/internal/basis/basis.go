// Package basis records what a review reads of the inventory, and tells whether a later inventory differs in that.
//
// A review is a function of the object, the policies and what it has read. While none of them
// changes it would take the same steps, and so read the same and find the same.
package basis

import (
	"context"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Layer is one of the forms in which a review sees the inventory.
type Layer uint8

// The layers.
const (
	Required Layer = iota
	// Optional has the optional context too, and says which kinds are complete.
	Optional
	// Unsynced is Optional for a namespace that is kept out of the inventory, where no kind is complete.
	Unsynced
	Layers
)

const namespaceKey = "namespace"

// MaxDepth is the length of the path to an object in a namespace.
const MaxDepth = 5

// Path leads into the inventory, at most to an object. The zero Path is its root.
type Path struct {
	keys  [MaxDepth]string
	depth uint8
}

// NewPath returns the path of some keys.
func NewPath(keys ...string) (p Path) {
	p.depth = uint8(copy(p.keys[:], keys))
	return p
}

// Child returns the path of a member. It must not be called on a leaf.
func (p Path) Child(key string) Path {
	p.keys[p.depth] = key
	p.depth++
	return p
}

// Leaf reports whether the path has reached an object, or something else that is only read as a whole.
func (p *Path) Leaf() bool {
	switch p.keys[0] {
	case namespaceKey:
		return p.depth == MaxDepth
	case "cluster":
		return p.depth == MaxDepth-1
	}
	return p.depth > 0
}

// Use is the kind of a Read.
type Use uint8

// The uses.
const (
	// Presence has only found an object at Path, and what it read in there has Reads of its own.
	Presence Use = iota
	// Content may have read all that is at Path and that Code can reach.
	Content
	// Reach may have read all that Code can reach.
	Reach
	// Everywhere has read the objects of one kind in all namespaces. Path is the API version and the kind.
	Everywhere
	// Question has only learned a function's answer to some arguments.
	Question
)

// Code is compiled code, of which it is known what it can read at most.
type Code interface {
	// Same reports whether two versions of Rego's data agree in that.
	Same(before, after value.Value) bool
}

// Function is code whose result depends on nothing but its arguments, its constraint and Rego's data.
type Function interface {
	Code
	// Ask returns the function's result, which may be undefined.
	Ask(ctx context.Context, args []value.Value, data value.Value) (value.Value, error)
}

// Read is one thing that a review rests on. Equal Reads stand for the same.
type Read struct {
	Layer Layer
	Use   Use
	Path  Path
	// Code is nil for what can read anything. That of a Question is a Function.
	Code Code
	// Args and Answer are those of a Question, from Encode.
	Args, Answer string
}

// maxEncoded bounds what is kept of a question's arguments, and of its answer, by value.Size.
const maxEncoded = 8 << 10

// Encode returns a value as JSON, or "" if it is undefined. It fails if that would be large, or lose something.
func Encode(v value.Value) (text string, ok bool) {
	if !v.Defined() {
		return "", true
	}
	if v.Size(maxEncoded) >= maxEncoded {
		return "", false
	}
	if text = string(v.AppendJSON(make([]byte, 0, 512))); plain(v) {
		return text, true
	}
	parsed, err := value.ParseJSON(text)
	return text, err == nil && value.Equal(parsed, v)
}

// plain reports whether a value is of the usual sort, which JSON surely holds in full.
func plain(v value.Value) bool {
	switch v.Kind() {
	case value.Number:
		_, whole := v.Int()
		return whole
	case value.String:
		return utf8.ValidString(v.Str())
	case value.Array:
		return !slices.ContainsFunc(v.Elems(), func(elem value.Value) bool { return !plain(elem) })
	case value.Object:
		return !slices.ContainsFunc(v.Members(), func(m value.Member) bool { return m.Key.Kind() != value.String || !plain(m.Key) || !plain(m.Value) })
	default:
		return v.Kind() == value.Null || v.Kind() == value.Bool
	}
}

// maxReads is where a review counts as having read the whole of a layer.
const maxReads = 256

// Log gathers the Reads of one review. It is safe for concurrent use.
type Log struct {
	mu    sync.Mutex
	reads []Read
}

// Recorder adds to a Log what is read of one layer. The zero Recorder discards.
type Recorder struct {
	Log   *Log
	Layer Layer
}

// Add records reads.
func (r Recorder) Add(reads ...Read) {
	l := r.Log
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, read := range reads {
		if len(l.reads) >= maxReads {
			read = Read{Use: Content}
		}
		if read.Layer = r.Layer; !slices.Contains(l.reads, read) {
			l.reads = append(l.reads, read)
		}
	}
}

// Clear empties the Log for another review.
func (l *Log) Clear() {
	clear(l.reads)
	l.reads = l.reads[:0]
}
