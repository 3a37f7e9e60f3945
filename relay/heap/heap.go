// Package heap fits Go's collector to a relay, which is either busy with a small heap or
// quiet with a large one.
package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is added to what may be allocated between two collections. Without it a
	// relay with a hundred robots would collect every few dozen turns.
	headroom = 12 << 20
	// quiet is how much a relay allocates in a second in which nobody talks much.
	quiet = 256 << 10
	// Garbage is worth a collection of its own at this much, plus a share of the heap.
	leastGarbage, garbageShare = 2 << 20, 16
)

// Keep gives the collector headroom until ctx ends, and hands memory back to the
// system whenever a rush is over. Go would keep as much again as is in use.
func Keep(ctx context.Context) {
	// The collector counts it as in use, but it is never touched and so takes no memory.
	ballast := make([]byte, headroom)
	defer runtime.KeepAlive(ballast)

	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	var tally tally
	for second := time.Tick(time.Second); ; {
		select {
		case <-second:
		case <-ctx.Done():
			return
		}
		if metrics.Read(samples); tally.due(samples[0].Value.Uint64(), samples[1].Value.Uint64()) {
			debug.FreeOSMemory()
		}
	}
}

// A tally holds how many bytes had ever been allocated at two moments.
type tally struct{ aSecondAgo, lastFreed uint64 }

// due reports whether to hand memory back now. Collecting costs in proportion to the
// bytes to scan, so a larger heap waits for more garbage.
func (t *tally) due(allocated, toScan uint64) bool {
	busy := allocated-t.aSecondAgo > quiet
	if t.aSecondAgo = allocated; busy || allocated-t.lastFreed < leastGarbage+toScan/garbageShare {
		return false
	}
	t.lastFreed = allocated
	return true
}
