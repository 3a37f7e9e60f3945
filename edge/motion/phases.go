package motion

import (
	"slices"
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/hw"
)

// A phase is a step of the cycle from sleep to waking and back.
type phase int

const (
	limp phase = iota
	rising
	awake
	squaring // the head to the front, so that it does not scrape the shell on its way down
	sinking
)

const (
	riseTime   = time.Second
	squareTime = 700 * time.Millisecond
	sinkTime   = 1500 * time.Millisecond
)

// conduct runs the phase of a powered body that has just been read.
func (e *Engine) conduct(v voice) {
	if e.wantAwake {
		if fault := e.exhaustion(); fault != nil {
			e.record(fault)
			e.cancel(fault, everyJob)
			e.wantAwake = false
		}
	}
	switch up := e.phase == rising || e.phase == awake; {
	case up && !e.wantAwake:
		e.square()
	case !up && e.wantAwake:
		e.rise()
	case e.phase == awake:
		e.startJobs()
		e.signal()
		e.attend()
		e.live(v)
		if fault := e.reviewJobs(); fault != nil {
			e.trip(fault)
		}
	default:
		e.continueTransit()
	}
}

func (e *Engine) transit(p phase, move Move) {
	e.phase, e.arrival = p, arrival{}
	e.mixer.cut()
	e.mixer.life.show(false)
	e.mixer.gaze.want = hw.Pose{}
	switchTo(&e.mixer.beacon.size, false)
	e.mixer.move(move)
}

func (e *Engine) rise() {
	e.transit(rising, Move{axis.All, e.info.Neutral, riseTime})
}

func (e *Engine) square() {
	const (
		sideways = 1<<axis.Y | 1<<axis.Roll | 1<<axis.Yaw | axis.Body
		slight   = 10 // degrees or millimetres
	)
	e.cue = cue{}
	if axis.Apart(e.governor.pose(), e.info.Sleep, slight)&sideways == 0 {
		e.sink()
		return
	}
	e.transit(squaring, Move{sideways, e.info.Neutral, squareTime})
}

func (e *Engine) sink() {
	e.transit(sinking, Move{axis.All, e.info.Sleep, sinkTime})
}

func (e *Engine) continueTransit() {
	e.arrival.observe(&e.governor.joints, &e.state.Joints)
	if !e.ended(axis.All) {
		return
	}
	if e.phase == squaring {
		e.sink()
		return
	}
	switch done, fault := e.judge(&e.arrival); {
	case !done:
	case fault != nil:
		e.trip(fault)
	case e.phase == rising:
		e.phase, e.activeAt, e.hasRisen = awake, time.Now(), true
	default:
		e.phase, e.owesLimp = limp, true
	}
}

// lying reports whether the head is about where it is in sleep.
func (e *Engine) lying() bool {
	const sag = 15 // degrees or millimetres
	return axis.Apart(e.state.Pose, e.info.Sleep, sag)&(1<<axis.Z|1<<axis.Pitch) == 0
}

// jobsAsleep answers those who asked for sleep, once the torque is off.
func (e *Engine) jobsAsleep(err error) {
	e.jobs = slices.DeleteFunc(e.jobs, func(j *Job) bool {
		if j.task == sleepTask {
			e.finish(j, err)
		}
		return j.task == sleepTask
	})
}

// rouse asks for the robot to be awake, and starts its quiet period again.
func (e *Engine) rouse() {
	if e.manner.Rest != nil {
		return
	}
	e.activeAt, e.yielded = time.Now(), false
	if !e.wantAwake && e.phase == limp && e.abortPowerOn == nil {
		e.hurry()
	}
	e.wantAwake = true
}

// drop stops driving the body and fails every job.
func (e *Engine) drop(why error) {
	e.phase, e.cue = limp, cue{}
	e.cancel(why, everyJob)
}

// yield gives the body up to whoever took it or its torque. The robot wakes again only on demand,
// so that it never fights an owner who put it to sleep by other means.
func (e *Engine) yield(why error) {
	e.drop(why)
	e.wantAwake, e.yielded = false, true
}

// measured returns the last good reading, from the way the robot faces.
func (e *Engine) measured() hw.Pose {
	pose := turned(e.state.Pose, -e.mixer.heading())
	pose.BodyYaw = e.state.Pose.BodyYaw
	return pose
}
