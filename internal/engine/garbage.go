package engine

import (
	"runtime"
	"runtime/metrics"
	"time"
)

// makeWay follows a write to an editor. It lets the socket's writer go first, and has garbage
// collected in the pause before the next batch: a collection that falls into one doubles its time.
func makeWay() {
	runtime.Gosched()
	time.AfterFunc(BatchPause/3, func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/goal:bytes"}}
		metrics.Read(heap)
		if now, live, goal := heap[0].Value.Uint64(), heap[1].Value.Uint64(), heap[2].Value.Uint64(); now > live+(goal-live)/4 {
			runtime.GC()
		}
	})
}
