package motion

import (
	"slices"
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/hw"
)

const (
	maxGazeYaw, maxGazePitch = 75 * deg, 25 * deg
	// gazeStiffness, in radians a second, is low enough to join a few sightings a second into one sweep.
	gazeStiffness = 5.0
	// gazePace is the gaze's share of the top speeds.
	gazePace = 0.4
	// gazeRest is how long a head that was told where to look stays there.
	gazeRest = 4 * time.Second
)

// A Direction is a line of sight in the world's frame, with the signs of hw.Pose.
type Direction struct{ Yaw, Pitch hw.Angle }

// A gaze is the layer that turns the head from the held pose to somebody. It moves as a critically
// damped spring, so it never overshoots, however often its target jumps.
type gaze struct {
	target    Direction
	attending bool
	resting   time.Duration // left

	want, offset, speed hw.Pose
}

// LookAt has an awake robot keep its head toward a direction, until the next call or LookAway.
func (e *Engine) LookAt(d Direction) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.mixer.gaze.target, e.mixer.gaze.attending = d, d.Yaw.Abs()+d.Pitch.Abs() < 720*deg // which no NaN is
}

// LookAway lets the head return to the held pose.
func (e *Engine) LookAway() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.mixer.gaze.attending = false
}

// attend aims the gaze of an awake robot. It gives way to a move of the head or body, and holds
// still during any other command, so that a picture shows whoever asked for it.
func (e *Engine) attend() {
	m, g := &e.mixer, &e.mixer.gaze
	busy := len(e.jobs) > 0 || e.steadied > 0
	if slices.ContainsFunc(e.jobs, func(j *Job) bool { return j.move.Axes&(axis.Head|axis.Body) != 0 }) {
		g.resting = gazeRest
	} else if !busy {
		g.resting = max(g.resting-e.info.Period, 0)
	}
	switch {
	case g.resting > 0:
		g.want = hw.Pose{}
	case busy:
		g.want = g.offset.Add(g.speed.Scale(1 / (4 * gazeStiffness)))
	case !g.attending:
		g.want = hw.Pose{}
	default:
		held, yaw := m.held.target(), min(max((g.target.Yaw-m.heading()).Near(0), -maxGazeYaw), maxGazeYaw)
		g.want = hw.Pose{
			Yaw: yaw - held.Yaw, BodyYaw: yaw - min(max(yaw, -easyTwist), easyTwist) - held.BodyYaw,
			Pitch: min(max(g.target.Pitch, -maxGazePitch), maxGazePitch) - held.Pitch,
		}
		m.life.concentrate()
		e.heard = 0 // nor does a voice turn it away
	}
}

func (g *gaze) steady() bool { return g.speed == hw.Pose{} }

func (g *gaze) advance(seconds float64, topSpeed hw.Pose) hw.Pose {
	const restGap, restSpeed = 0.2, 1 // degrees, and degrees a second
	if axis.Apart(g.want, g.offset, restGap)|axis.Apart(g.speed, hw.Pose{}, restSpeed) == 0 {
		if g.speed = (hw.Pose{}); g.want == (hw.Pose{}) {
			g.offset = g.want
		}
		return g.offset
	}
	pull := g.want.Sub(g.offset).Scale(gazeStiffness * gazeStiffness).Sub(g.speed.Scale(2 * gazeStiffness))
	g.speed = g.speed.Add(pull.Scale(seconds)).Clamp(topSpeed.Scale(-gazePace), topSpeed.Scale(gazePace))
	g.offset = g.offset.Add(g.speed.Scale(seconds))
	return g.offset
}
