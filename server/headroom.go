package server

import "runtime"

// headroom is how much garbage may gather between collections, beyond Go's default.
//
// Policies make a small heap, which a few hundred reviews double. More than one request
// in a hundred would then meet a collection, and that sets the 99th percentile. Unlike a
// higher GOGC, a fixed amount does not grow with a large inventory or an audit.
const headroom = 10 << 20

// holdHeadroom lasts until release is called. The collector counts the block as live;
// it is never written, so it takes no memory itself.
func holdHeadroom() (release func()) {
	block := make([]byte, headroom)
	return func() { runtime.KeepAlive(block) }
}
