package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A trial is one run of one benchmark. It is a rig.T.
type trial struct {
	tenfold bool
	secure  bool // see overTLS
	rows    []row
	failed  atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// size returns how many of something this trial uses.
func (t *trial) size(usual int) int {
	if t.tenfold {
		return 10 * usual
	}
	return usual
}

// report records a value. A benchmark reports the same figures in the same order each time.
func (t *trial) report(value float64, f figure) {
	if t.secure {
		f = figure{measure: "Over TLS: " + f.measure, unit: f.unit}
	}
	t.rows = append(t.rows, row{figure: f, values: []float64{value}})
}

// inParallel runs do for each number below n and waits for them all.
func (t *trial) inParallel(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	if all.Wait(); t.Failed() {
		runtime.Goexit()
	}
}

func (t *trial) run(measure func(*trial)) {
	var done sync.WaitGroup
	done.Go(func() { measure(t) })
	done.Wait()
	for _, cleanup := range slices.Backward(t.cleanups) {
		done.Go(cleanup) // which may call Fatalf too
		done.Wait()
	}
}

func (*trial) Helper() {}

func (t *trial) Cleanup(cleanup func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, cleanup)
}

func (t *trial) Failed() bool { return t.failed.Load() }

// Fatalf ends the calling goroutine. Only the first failure of a crowd is shown.
func (t *trial) Fatalf(format string, args ...any) {
	if !t.failed.Swap(true) {
		t.Logf("failed: "+format, args...)
	}
	runtime.Goexit()
}

func (*trial) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
