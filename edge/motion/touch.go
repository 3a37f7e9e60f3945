package motion

import (
	"strings"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/nudge"
)

const (
	// tapAngle is twice an antenna's droop.
	tapAngle = 8 * deg
	// tapMemory is longer than a healthy antenna trails its goal.
	tapMemory = 300 * time.Millisecond
	// heldStall is softStall for an antenna that people are meant to touch, since some hold on.
	heldStall = 5 * time.Second
)

// A feeler notices when one antenna is somewhere that it was not lately sent. However fast a gesture
// is, the antenna stays among its recent goals; only a hand takes it outside them.
type feeler struct {
	older, newer span // of the goals, for tapMemory each
	ticks        int  // since it began
	pushed       bool
}

func (f *feeler) feel(goal, measured hw.Angle, memory int) (tapped bool) {
	if f.ticks == 0 {
		f.newer = span{goal, goal}
	}
	if f.ticks%memory == 0 {
		f.older, f.newer = f.newer, span{goal, goal}
	}
	outside := max(min(f.older.lo, f.newer.lo)-measured, measured-max(f.older.hi, f.newer.hi))
	tapped = outside > tapAngle && !f.pushed && f.ticks >= memory
	f.pushed = outside > tapAngle || f.pushed && outside > tapAngle/2
	f.newer = f.newer.with(goal)
	f.ticks++
	return tapped
}

type touch struct {
	left, right feeler
	phase       phase
	taps        chan struct{}
}

// Taps has a value for each tap on an antenna, while the manner is Touched. The robot may be asleep.
func (e *Engine) Taps() <-chan struct{} { return e.touch.taps }

func (e *Engine) feel() {
	t, goal, measured := &e.touch, e.governor.at.Pose(), &e.state.Pose
	memory := int(tapMemory / e.info.Period)
	if e.phase == limp { // it stays where it is left
		goal, memory = *measured, int(tapMemory/limpPeriod)
	}
	settled := e.phase == t.phase && (e.phase == awake || e.phase == limp)
	if t.phase = e.phase; !e.manner.Touched || !settled || e.readErr != nil || e.state.HeldBy != "" {
		t.left, t.right = feeler{}, feeler{}
		return
	}
	left, right := t.left.feel(goal.LeftAntenna, measured.LeftAntenna, memory), t.right.feel(goal.RightAntenna, measured.RightAntenna, memory)
	if left || right {
		nudge.Send(t.taps)
	}
}

// patience is how long a joint may be held a little way from its goal.
func (e *Engine) patience(joint *hw.Joint) time.Duration {
	if e.manner.Touched && strings.HasSuffix(joint.Name, "antenna") {
		return heldStall
	}
	return softStall
}
