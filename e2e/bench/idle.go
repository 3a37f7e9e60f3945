package main

import (
	"fmt"
	"syscall"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
)

// idleMemory watches for long enough that every robot is pinged.
func idleMemory(t *trial) {
	const usual, settling, watched = 5000, 5 * time.Second, 25 * time.Second
	relay := rig.StartRelay(t, roomy, instantModel(t))
	t.report(residentMiB(t, relay.Process), figure{measure: "Relay memory with no robot", unit: " MiB", baseline: "54 MiB"})

	idlers := newIdlers(t, usual)
	for _, robot := range connectFleet(t, relay, idlers.size) {
		idlers.idle(robot)
	}
	t.report(residentMiB(t, relay.Process), figure{measure: fmt.Sprintf("Relay memory as the last of %s robots connects", number(idlers.size)), unit: " MiB"})

	time.Sleep(settling)
	most := 0.0
	for start := time.Now(); time.Since(start) < watched; time.Sleep(100 * time.Millisecond) {
		most = max(most, residentMiB(t, relay.Process))
	}
	idlers.check()
	idle := figure{measure: fmt.Sprintf("Relay memory with %s idle robots, at most", number(idlers.size)), unit: " MiB"}
	if idlers.size == usual {
		idle.baseline, idle.atMost = "103 MiB", 64
	}
	t.report(most, idle)
}

// idlers are robots that only answer pings.
type idlers struct {
	t       *trial
	size    int
	dropped chan error
}

// newIdlers has the trial's size, or as many as the limit on open files allows.
func newIdlers(t *trial, usual int) *idlers {
	const otherFiles = 1000
	var files syscall.Rlimit
	rig.Check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	size := int(min(uint64(t.size(usual)), files.Cur-otherFiles))
	return &idlers{t, size, make(chan error, size)}
}

func (c *idlers) idle(robot *rig.Robot) {
	rig.Check(c.t, robot.SetReadDeadline(time.Time{}))
	go func() { // reading answers the pings
		_, _, err := robot.ReadMessage()
		c.dropped <- err
	}()
}

func (c *idlers) check() {
	if len(c.dropped) > 0 {
		c.t.Fatalf("%d idle robots were dropped: %v", len(c.dropped), <-c.dropped)
	}
}
