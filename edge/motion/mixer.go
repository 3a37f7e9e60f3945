package motion

import (
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/hw"
)

const (
	// easyTwist is how far the head turns before the body starts to follow it.
	easyTwist = 30 * hw.Degree
	// fadeSeconds is how long a gesture that is cut short takes to melt away.
	fadeSeconds = 0.45
	// noticeable is the least change to a pose, in degrees or millimetres, that is reported as a limit.
	noticeable = 0.5
)

// A mixer sums the layers of motion into one pose within the envelope. The layers are placed from
// the way the robot faces, so that each looks the same whichever way that is.
type mixer struct {
	envelope *envelope

	facing track
	held   glide // its BodyYaw is how far the body has followed the head
	life   life
	beacon beacon
	gaze   gaze

	gesture *gesture.Gesture
	size    float64 // at which gestures are played
	played  time.Duration
	residue glide // of gestures that were cut short

	limited axis.Set // by the envelope, in the last pose
}

func (m *mixer) restAt(p hw.Pose) {
	m.facing = track{value: float64(p.BodyYaw), to: float64(p.BodyYaw)}
	m.held, m.residue, m.gesture = resting(turned(p, -p.BodyYaw)), glide{}, nil
	m.life.presence, m.beacon.size = track{}, track{}
	m.gaze = gaze{}
}

func (m *mixer) heading() hw.Angle { return hw.Angle(m.facing.value) }

// move starts the held pose toward a move's target, as far as that is within the envelope.
func (m *mixer) move(move Move) Result {
	facing, asked := hw.Angle(m.facing.to), axis.Of(m.held.target())
	for a, value := range axis.Of(move.To) {
		if move.Axes.Has(axis.Axis(a)) {
			asked[a] = value
		}
	}
	var result Result
	if move.Axes.Has(axis.BodyYaw) {
		facing = move.To.Clamp(m.envelope.Min, m.envelope.Max).BodyYaw
		result.Limited = axis.Apart(hw.Pose{BodyYaw: facing}, hw.Pose{BodyYaw: move.To.BodyYaw}, noticeable)
	}
	want := asked.Pose()
	want.BodyYaw = want.Yaw - min(max(want.Yaw, -easyTwist), easyTwist)
	target := turned(m.envelope.fit(turned(want, facing)), -facing)
	result.Limited |= axis.Apart(target, want, noticeable) &^ axis.Body

	axes := heldAxes(move.Axes)
	seconds := max(move.Duration.Seconds(), m.held.quickest(axes, target, m.envelope.Speed))
	if move.Axes.Has(axis.BodyYaw) {
		seconds = max(seconds, m.facing.quickest(float64(facing), float64(m.envelope.Speed.BodyYaw)))
		m.facing.aim(float64(facing), seconds)
	}
	m.held.aim(axes, target, seconds)

	target.BodyYaw = facing
	result.Target, result.Duration = target, time.Duration(seconds*float64(time.Second))
	return result
}

// heldAxes returns the axes of the held pose that a move of these axes changes.
func heldAxes(axes axis.Set) axis.Set {
	if axes.Has(axis.Yaw) {
		return axes | axis.Body
	}
	return axes &^ axis.Body
}

func (m *mixer) halt(axes axis.Set) {
	m.held.halt(heldAxes(axes))
	if axes.Has(axis.BodyYaw) {
		m.facing.halt()
	}
}

// moving returns the axes whose moves have not ended.
func (m *mixer) moving() axis.Set {
	axes := m.held.moving() &^ axis.Body
	if m.facing.moving() {
		axes |= axis.Body
	}
	return axes
}

func (m *mixer) play(g *gesture.Gesture) {
	m.cut()
	m.gesture, m.played = g, 0
}

// cut ends the gesture, leaving its offset and speed to fade.
func (m *mixer) cut() {
	if m.gesture == nil {
		return
	}
	const instant = time.Millisecond
	offset := m.gesture.At(m.played).Scale(m.size)
	speed := offset.Sub(m.gesture.At(m.played - instant).Scale(m.size)).Scale(1 / instant.Seconds())
	m.residue.nudge(offset, speed.Clamp(m.envelope.Speed.Scale(-1), m.envelope.Speed))
	m.residue.aim(axis.All, hw.Pose{}, max(fadeSeconds, m.residue.quickest(axis.All, hw.Pose{}, m.envelope.Speed)))
	m.gesture = nil
}

// plain reports whether nothing is being added to the held pose but a beacon and a gaze that hold still.
func (m *mixer) plain() bool {
	return m.gesture == nil && m.residue.moving() == 0 && m.life.presence.value == 0 && m.beacon.steady() && m.gaze.steady()
}

func (m *mixer) advance(tick time.Duration) hw.Pose {
	seconds := tick.Seconds()
	pose := m.held.advance(seconds).Add(m.residue.advance(seconds)).Add(m.life.advance(seconds)).Add(m.beacon.advance(seconds))
	pose = pose.Add(m.gaze.advance(seconds, m.envelope.Speed))
	if m.gesture != nil {
		m.played += tick
		pose = pose.Add(m.gesture.At(m.played).Scale(m.size))
		if m.played >= m.gesture.Length() {
			m.gesture = nil
		}
	}
	facing := hw.Angle(m.facing.advance(seconds))
	fitted := m.envelope.fit(turned(pose, facing))
	m.limited = axis.Apart(turned(fitted, -facing), pose, noticeable)
	return fitted
}
