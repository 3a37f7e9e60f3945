package motion

import (
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/hw"
)

const (
	// calm is how long the robot keeps still after a command, in case another follows.
	calm = 400 * time.Millisecond
	// cueLife is how long an expression may wait for its turn before the moment has passed.
	cueLife = 6 * time.Second

	// The robot turns to a voice that has come from one side for voiceTime.
	voiceTime    = 300 * time.Millisecond
	voiceBearing = 15 * deg
	voiceTurn    = 800 * time.Millisecond
	maxVoiceYaw  = 75 * deg
)

// A cue is an expression that has not been shown yet.
type cue struct {
	gesture *gesture.Gesture
	at      time.Time
}

type voice struct {
	bearing  hw.Angle
	speaking bool
}

// Express shows a gesture that nobody waits for. It replaces an earlier one, but gives way to
// commands, playing after them if they end soon. It does not wake the robot.
func (e *Engine) Express(g *gesture.Gesture) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.wantAwake {
		e.cue, e.activeAt = cue{g, time.Now()}, time.Now()
	}
}

// StopExpressing ends what Express began, and leaves commands alone.
func (e *Engine) StopExpressing() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.postponeExpression()
	e.cue = cue{}
}

// SetAttitude changes how the robot carries itself, until the next call.
func (e *Engine) SetAttitude(a Attitude) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.mixer.life.adopt(a)
}

// SetLoudness sways the head with the robot's own speech, from 0 for silence to 1. Call it as the
// sound plays: a quarter of a second without a call is silence.
func (e *Engine) SetLoudness(level float64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !(level > 0) { // or not a number
		level = 0
	}
	e.mixer.life.hear(min(level, 1))
	e.activeAt = time.Now()
}

// Rouse wakes the robot if it may be woken, without waiting, and starts its quiet period again.
func (e *Engine) Rouse() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.prohibition() == nil {
		e.rouse()
	}
}

// postponeExpression cuts the expression that is playing. One that had hardly begun is cued again.
func (e *Engine) postponeExpression() {
	if g := e.mixer.gesture; g != nil && e.expressing {
		if e.cue.gesture == nil && e.mixer.played < g.Length()/3 {
			e.cue = cue{g, time.Now()}
		}
		e.mixer.cut()
	}
	e.expressing = false
}

// live is what an awake robot does of its own accord. All of it yields to commands, so that their
// results measure the command alone.
func (e *Engine) live(v voice) {
	now := time.Now()
	if len(e.jobs) > 0 || e.steadied > 0 {
		e.activeAt, e.busyAt = now, now
	}
	free := now.Sub(e.busyAt) >= calm
	e.mixer.life.show(free)
	if !free {
		return
	}
	if e.cue.gesture != nil && now.Sub(e.cue.at) < cueLife {
		e.mixer.play(e.cue.gesture)
		e.expressing = true
	}
	e.cue = cue{}
	if e.mixer.life.idles {
		e.turnToward(v)
	}
	if e.sleepAfter > 0 && !e.mixer.beacon.observed && !e.manner.Watchful && now.Sub(e.activeAt) >= e.sleepAfter {
		e.wantAwake = false
	}
}

func (e *Engine) turnToward(v voice) {
	e.heard += e.info.Period
	if !v.speaking || v.bearing.Abs() < voiceBearing || e.mixer.life.talking() || e.mixer.moving() != 0 {
		e.heard = 0
	}
	if e.heard >= voiceTime {
		yaw := min(max(e.measured().Yaw+v.bearing, -maxVoiceYaw), maxVoiceYaw)
		e.mixer.move(Move{1 << axis.Yaw, hw.Pose{Yaw: yaw}, voiceTurn})
	}
}
