package motion

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/nudge"
)

const (
	// ShutdownTimeout is how long the robot has to lie down. Then its torque goes off wherever it is.
	ShutdownTimeout = 6 * time.Second
	// limpPeriod is that of the loop while the motors are off.
	limpPeriod = 100 * time.Millisecond
	// resends is how often an unchanged goal is sent, since a bus may lose one without a word.
	resends = 10
)

// Run drives the body until ctx ends, then takes it to the sleep pose and turns its torque off.
// The error says that the body did not confirm that.
//
// The lock is never held across a call to the body, so no caller waits for the bus.
func (e *Engine) Run(ctx context.Context) error {
	grace, expire := context.WithCancel(context.WithoutCancel(ctx))
	defer expire()
	period := e.info.Period
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for quit := ctx.Done(); ; {
		next := limpPeriod
		if e.tick(grace) {
			next = e.info.Period
		} else if quit == nil {
			return e.limpErr
		}
		if next != period {
			period = next
			ticker.Reset(period)
		}
		select {
		case <-ticker.C:
		case <-e.urgent:
		case <-quit:
			quit = nil
			e.beginShutdown()
			defer time.AfterFunc(e.shutdownTimeout(), expire).Stop()
			if period == e.info.Period {
				<-ticker.C
			}
		case <-grace.Done():
			e.abandon()
			return e.limpErr
		}
	}
}

func (e *Engine) beginShutdown() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closing, e.wantAwake = true, false
	e.cancel(ErrShuttingDown, everyJob)
}

// abandon turns the torque off wherever the body is.
func (e *Engine) abandon() {
	e.mu.Lock()
	e.phase, e.owesLimp = limp, true
	e.mu.Unlock()
	e.payLimp()
}

// hurry brings the next tick forward. It is only for a limp body: a powered one needs even ticks.
func (e *Engine) hurry() { nudge.Send(e.urgent) }

// An order is what a tick does to the body after reading it.
type order int

const (
	doNothing order = iota
	writeGoal
	powerOn
)

// tick reads the body once and acts once. It reports whether the body is powered.
func (e *Engine) tick(ctx context.Context) bool {
	e.ticks.Add(1)
	e.payLimp() // first, since a read may take long to time out
	state, err := e.body.Read()
	var v voice
	if e.ears != nil {
		v.bearing, v.speaking = e.ears.Voice()
	}

	e.mu.Lock()
	e.sense(&state, err)
	e.feel()
	e.keepWatch()
	order := e.decide(v)
	goal := e.governor.pose()
	e.mu.Unlock()

	switch order {
	case writeGoal:
		e.write(goal)
	case powerOn:
		e.powerOn(ctx)
	}
	return e.payLimp()
}

// payLimp turns the torque off if that is owed, and reports whether the body is still powered. An
// emergency stop is owed until the body confirms it.
func (e *Engine) payLimp() (powered bool) {
	e.mu.Lock()
	owed, powered := e.owesLimp, e.phase != limp
	e.owesLimp, e.payingLimp = false, owed
	e.mu.Unlock()
	if !owed {
		return powered
	}
	err := e.body.TorqueOff()

	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		err = fmt.Errorf("the motors did not confirm that they are off: %w", err)
	}
	e.limpErr, e.payingLimp = err, false
	e.owesLimp = e.owesLimp || err != nil && e.stop != ""
	e.jobsAsleep(err)
	return false
}

func (e *Engine) write(goal hw.Pose) {
	err := e.body.Write(goal)
	if err == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case errors.Is(err, hw.ErrHeld):
		e.yield(err)
	case errors.Is(err, hw.ErrTorqueOff):
		e.loseTorque(e.readErr)
	default:
		e.trip(&Fault{Problem: err.Error()})
	}
}

// loseTorque answers a body that no longer takes poses. If an outage did that, nobody meant it, and
// the joints may still be powered.
func (e *Engine) loseTorque(outage error) {
	if outage != nil {
		e.trip(&Fault{Problem: outage.Error()})
	} else {
		e.yield(errTorqueLost)
	}
}

func (e *Engine) powerOn(ctx context.Context) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	e.mu.Lock()
	if e.abortPowerOn = abort; e.stop != "" {
		abort()
	}
	e.mu.Unlock()

	pose, err := e.body.TorqueOn(ctx)

	e.mu.Lock()
	defer e.mu.Unlock()
	e.abortPowerOn = nil
	e.readAt = time.Now() // starting takes longer than maxBlind, and is no outage
	switch {
	case ctx.Err() != nil:
		e.owesLimp = true
	case errors.Is(err, hw.ErrHeld):
		e.yield(err)
	case err != nil && e.falseStarts < maxFalseStarts:
		e.falseStarts++
		e.retryAt = time.Now().Add(falseStartPause)
		return
	case err != nil:
		e.trip(&Fault{Problem: "the motors would not start: " + err.Error()})
	default:
		e.mixer.restAt(pose)
		e.governor.restAt(pose)
		e.stalls, e.limpErr = [hw.MaxJoints]stall{}, nil
		e.rise()
	}
	e.falseStarts = 0
}

// sense takes in a reading. A failed one changes no position.
func (e *Engine) sense(state *hw.State, err error) {
	outage := e.readErr
	if e.readErr = err; err != nil {
		switch {
		case !e.blind():
		case e.phase != limp:
			e.trip(&Fault{Problem: err.Error()})
		case len(e.jobs) > 0:
			e.cancel(e.refusal(), everyJob)
		}
		return
	}
	e.state, e.readAt = *state, time.Now()
	if !e.owesLimp {
		e.limpErr = nil // a body that reads has settled its last TorqueOff
	}
	switch {
	case state.HeldBy != "":
		if e.phase != limp || e.wantAwake {
			e.yield(e.refusal())
		}
	case e.phase == limp:
	case !state.Torque:
		e.loseTorque(outage)
	default:
		if fault := e.inspect(); fault != nil {
			e.trip(fault)
		}
	}
}

func (e *Engine) blind() bool { return e.readErr != nil && time.Since(e.readAt) >= maxBlind }

// decide moves the plan on by one tick.
func (e *Engine) decide(v voice) order {
	if e.phase == limp {
		return e.decideLimp()
	}

	before := e.governor.at
	if e.readErr != nil {
		e.governor.brake() // and the plan waits
	} else {
		if e.conduct(v); e.phase == limp {
			return doNothing
		}
		e.lastJoints = e.governor.joints
		e.governor.follow(e.mixer.advance(e.info.Period))
	}
	if e.unchanged++; e.governor.at != before || e.readErr != nil {
		e.unchanged = 0
	}
	if e.unchanged > resends {
		return doNothing
	}
	return writeGoal
}

func (e *Engine) decideLimp() order {
	if e.owesLimp || e.readErr != nil {
		return doNothing
	}
	if !e.wantAwake && e.lying() {
		e.jobsAsleep(nil)
	}
	// One that is told to sleep with its head up, as a daemon may have left it, is first taken over.
	if (e.wantAwake || len(e.jobs) > 0) && !time.Now().Before(e.retryAt) {
		return powerOn
	}
	return doNothing
}
