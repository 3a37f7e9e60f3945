package motion

import (
	"time"

	"github.com/reachylink/reachy-link/hw"
)

// A Mode is the state of the motors in a word.
type Mode string

// The modes. The motors are powered in the first three.
const (
	Waking       Mode = "waking"
	Awake        Mode = "awake"
	Dozing       Mode = "dozing"
	Asleep       Mode = "asleep"
	Recovering   Mode = "recovering"    // resting after a fault, before another try
	Faulted      Mode = "faulted"       // out of tries
	Stopped      Mode = "stopped"       // by an emergency stop
	StandingBack Mode = "standing_back" // another program has the robot
	Offline      Mode = "offline"       // the body does not answer
)

// A Snapshot is the state of the engine and its body at one moment.
type Snapshot struct {
	Mode Mode
	// Refusal says why commands fail, in the modes from Faulted on.
	Refusal error
	// Fault is the latest, for FaultMemory after it. It never changes.
	Fault *Fault
	// HeldBy names the program that has the robot, if any does.
	HeldBy string
	// Limp says that we are not powering the motors, and owe them no order to let go.
	Limp bool
	// HasRisen says that the joints have been seen to follow us up from sleep, with no fault since.
	HasRisen bool
	// Resting says that the manner keeps the robot down.
	Resting bool
	// Unwilling says that a person or a fault laid the robot down, so that it does not get up by itself.
	Unwilling bool
	// Unconfirmed is set while the body has not confirmed that its torque went off.
	Unconfirmed error

	// Known says whether the last reading worked. If not, the fields below are zero.
	Known  bool
	Lying  bool    // the head is down, as in sleep
	Pose   hw.Pose // from the way the robot faces, as in a Move
	World  hw.Pose // as in package hw
	Joints hw.Joints
	Health [hw.MaxJoints]hw.Health
}

// Snapshot returns the present state. It is cheap enough to call every tick.
func (e *Engine) Snapshot() Snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := Snapshot{Mode: e.mode(), Refusal: e.refusal(), Fault: e.recentFault(), HeldBy: e.state.HeldBy, HasRisen: e.hasRisen, Unconfirmed: e.limpErr}
	s.Limp = e.phase == limp && e.abortPowerOn == nil && !e.owesLimp && !e.payingLimp && e.limpErr == nil
	s.Resting, s.Unwilling = e.manner.Rest != nil, !e.wantAwake && e.unwilling()
	if s.Known = e.readErr == nil; s.Known {
		s.Lying = e.lying()
		s.Pose, s.World, s.Joints, s.Health = e.measured(), e.state.Pose, e.state.Joints, e.state.Health
	}
	return s
}

func (e *Engine) mode() Mode {
	switch {
	case e.stop != "":
		return Stopped
	case e.state.HeldBy != "":
		return StandingBack
	case e.gaveUp():
		return Faulted
	case e.blind():
		return Offline
	case e.phase == awake:
		return Awake
	case e.phase == squaring || e.phase == sinking || e.owesLimp && !e.wantAwake:
		return Dozing
	case !e.wantAwake && e.phase == limp:
		return Asleep
	case time.Now().Before(e.retryAt):
		return Recovering
	}
	return Waking
}

// Unused is the time since the robot last woke, spoke, showed an emotion or ran a command.
func (e *Engine) Unused() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return time.Since(e.activeAt)
}

// Ticks counts the turns of the control loop, so that a watchdog can tell when it stalls. It stands
// still for a few seconds while the torque comes on.
func (e *Engine) Ticks() uint64 { return e.ticks.Load() }
