// Package garbage tunes Go's collector, which by default lets garbage grow as large as the live
// heap. That is too little beside a small heap, and too much beside a large one.
package garbage

import "runtime"

// Headroom lets so many bytes more gather between collections, until release is called.
// Unlike a higher GOGC, a fixed amount does not grow with the input.
func Headroom(bytes int) (release func()) {
	// The collector counts the block as live; it is never written, so it takes no memory itself.
	block := make([]byte, bytes)
	return func() { runtime.KeepAlive(block) }
}
