package garbage

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestGarbageIsBoundedWhileTheHeapIsLarge(t *testing.T) {
	await := func(want uint64) {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for range 1000 {
			runtime.GC()
			if metrics.Read(percent); percent[0].Value.Uint64() == want {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Fatalf("the collector is at %d%%, want %d%%", percent[0].Value.Uint64(), want)
	}
	defer Bound()()
	block := make([]byte, roomyHeap)
	await(leastPercent)
	runtime.KeepAlive(block)
	await(defaultPercent)
}
