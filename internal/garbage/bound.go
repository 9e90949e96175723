package garbage

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// Go lets garbage grow as large as the live heap, so whatever is kept of a large cluster would count twice.
// The two together are held to roomyHeap, for as long as that leaves leastPercent of the live heap for garbage.
const (
	roomyHeap      = 120 << 20
	leastPercent   = 25
	defaultPercent = 100
)

func garbagePercent(live uint64) int {
	return min(max(int(100*roomyHeap/max(live, 1<<20))-100, leastPercent), defaultPercent)
}

// Bound trades time for memory once the heap is large, until stop is called. It leaves a GOGC of the user's alone.
func Bound() (stop func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	p := &pacer{percent: defaultPercent}
	p.adjust()
	return p.stop
}

// pacer sets the collector's percentage after each collection.
type pacer struct {
	mu      sync.Mutex
	percent int
	stopped bool
}

func (p *pacer) adjust() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	p.set(garbagePercent(live[0].Value.Uint64()))
	// The next collection finds this unreachable. It holds a pointer so that it is allocated by itself.
	runtime.AddCleanup(new(*byte), (*pacer).adjust, p)
}

func (p *pacer) set(percent int) {
	if percent != p.percent {
		p.percent = percent
		debug.SetGCPercent(percent)
	}
}

func (p *pacer) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.set(defaultPercent)
}
