package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/hw"
)

func commandLatency(t *trial) {
	first, changed := goalDelays(t, startCommanded(t))
	t.report(milliseconds(quantile(first, 0.99)), figure{measure: "Command to the first goal on the serial bus, p99", unit: " ms", atMost: 12})
	const subject = "Command to the first goal that differs from rest, "
	t.report(milliseconds(quantile(changed, 0.5)), figure{measure: subject + "p50", unit: " ms", baseline: "37 ms until visible"})
	t.report(milliseconds(quantile(changed, 0.99)), figure{measure: subject + "p99", unit: " ms"})
}

// goalDelays times commands from the relay's socket to the first goal on the bus,
// and to the first that differs from the one at which the robot was resting.
func goalDelays(t *trial, edge *commanded) (answers, delays []time.Duration) {
	var watch goalWatch
	edge.bus.OnGoal(watch.see)
	edge.do("move_head", `{}`) // which waits until it is awake

	delays, answers = make([]time.Duration, t.size(100)), make([]time.Duration, t.size(100))
	for i := range delays {
		// A result follows a tick, so without a pause every command would meet the loop at the same phase.
		// It is long enough for the resting goal's repeats to end.
		time.Sleep(150*time.Millisecond + rand.N(20*time.Millisecond))
		watch.reset()
		sent := time.Now()
		edge.do("move_head", fmt.Sprintf(`{"yaw":%d,"duration":0}`, 10-i%2*20))
		first, changed := watch.reset()
		if answers[i], delays[i] = first.Sub(sent), changed.Sub(sent); answers[i] < 0 || delays[i] < 0 {
			t.Fatalf("the goals were not at rest before the command, or did not change after it")
		}
	}
	return answers, delays
}

// A goalWatch notes when a bus first carries goals, and when they first change.
type goalWatch struct {
	mu             sync.Mutex
	last           hw.Joints
	first, changed time.Time
}

func (w *goalWatch) see(goals hw.Joints) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.first.IsZero() {
		w.first = time.Now()
	}
	if goals != w.last && w.changed.IsZero() {
		w.changed = time.Now()
	}
	w.last = goals
}

// reset returns those times since the last reset.
func (w *goalWatch) reset() (first, changed time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	first, changed = w.first, w.changed
	w.first, w.changed = time.Time{}, time.Time{}
	return first, changed
}
