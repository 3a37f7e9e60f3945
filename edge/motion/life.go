package motion

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/hw"
)

const deg, mm = hw.Degree, hw.Millimetre

// An Attitude is how the robot carries itself during a conversation.
type Attitude int

// The attitudes.
const (
	AtEase Attitude = iota
	Listening
	Thinking
)

var attitudes = [...]hw.Pose{
	Listening: {X: 5 * mm, Roll: 6 * deg, Pitch: -3 * deg, LeftAntenna: -22 * deg, RightAntenna: -22 * deg},
	Thinking:  {Roll: -5 * deg, Pitch: -7 * deg, Yaw: 7 * deg, LeftAntenna: 25 * deg, RightAntenna: -20 * deg},
}

// A wave is a pose that swings to and fro.
type wave struct {
	hertz float64
	peak  hw.Pose
}

// The rates share no short period, so that the motion does not look like a loop.
var (
	breathing = []wave{
		{0.21, hw.Pose{Z: 2.5 * mm, Pitch: -0.7 * deg}},
		{0.13, hw.Pose{LeftAntenna: 4 * deg, RightAntenna: 3 * deg}},
	}
	pondering = []wave{{0.6, hw.Pose{LeftAntenna: 12 * deg, Roll: 1 * deg}}}
	speaking  = []wave{
		{2.1, hw.Pose{Pitch: 3 * deg, Z: 1 * mm}},
		{0.63, hw.Pose{Yaw: 4 * deg}},
		{1.27, hw.Pose{Roll: 2 * deg, LeftAntenna: 8 * deg, RightAntenna: -8 * deg}},
	}
)

// life is the layers that nobody asks for: breathing, glances, the attitude and the sway of speech.
type life struct {
	idles   bool    // breathes and glances
	seconds float64 // since the start
	// presence scales them all, and is 0 while the robot must be exactly where it was told.
	presence track

	attitude Attitude
	posture  glide
	ponder   track

	glance     glide
	nextGlance float64
	chance     *rand.Rand

	loudness, heardAt float64
	sway              float64 // the loudness, smoothed
}

// newLife draws its chances from the clock, so that they repeat on a fake one.
func newLife(idles bool) life {
	return life{idles: idles, chance: rand.New(rand.NewPCG(uint64(time.Now().UnixNano()), 0))}
}

func (l *life) show(on bool) {
	switch {
	case on && l.presence.to == 0:
		l.presence.aim(1, 0.8)
	case !on && l.presence.to == 1:
		l.presence.aim(0, 0.4)
	}
}

func (l *life) adopt(a Attitude) {
	if a == l.attitude {
		return
	}
	const seconds = 0.5
	l.attitude = a
	l.posture.aim(axis.All, attitudes[a], seconds)
	l.glance.aim(axis.All, hw.Pose{}, seconds)
	if a == Thinking {
		l.ponder.aim(1, seconds)
	} else {
		l.ponder.aim(0, seconds)
	}
}

func (l *life) hear(loudness float64) { l.loudness, l.heardAt = loudness, l.seconds }

// talking reports whether the robot's own voice is sounding, or only just was.
func (l *life) talking() bool { return l.sway > 0.001 }

func (l *life) advance(seconds float64) hw.Pose {
	const (
		feedTimeout = 0.25 // seconds without a loudness that mean silence
		smoothing   = 0.12 // seconds
	)
	if l.seconds += seconds; l.seconds > l.heardAt+feedTimeout {
		l.loudness = 0
	}
	if l.sway += (l.loudness - l.sway) * min(seconds/smoothing, 1); l.loudness == 0 && !l.talking() {
		l.sway = 0
	}
	pose := l.posture.advance(seconds).Add(l.swing(pondering, l.ponder.advance(seconds))).Add(l.swing(speaking, l.sway))
	if l.idles {
		l.lookAround()
		pose = pose.Add(l.swing(breathing, 1)).Add(l.glance.advance(seconds))
	}
	return pose.Scale(l.presence.advance(seconds))
}

func (l *life) swing(waves []wave, size float64) (pose hw.Pose) {
	if size == 0 {
		return pose
	}
	for _, w := range waves {
		pose = pose.Add(w.peak.Scale(size * math.Sin(2*math.Pi*w.hertz*l.seconds)))
	}
	return pose
}

// lookAround glances aside and back now and then, unless the robot is attending to something.
func (l *life) lookAround() {
	switch {
	case l.glance.target() != hw.Pose{}:
		if l.seconds > l.nextGlance {
			l.glance.aim(axis.All, hw.Pose{}, 0.9)
			l.nextGlance = l.seconds + l.between(6, 14)
		}
	case l.attitude != AtEase || l.talking() || l.presence.value < 1:
		l.concentrate()
	case l.seconds > l.nextGlance:
		aside := hw.Pose{Yaw: hw.Angle(l.between(-14, 14)) * deg, Pitch: hw.Angle(l.between(-6, 3)) * deg, Roll: hw.Angle(l.between(-4, 4)) * deg}
		l.glance.aim(axis.All, aside, 0.6)
		l.nextGlance = l.seconds + l.between(1.4, 2.8)
	}
}

// concentrate puts the next glance off.
func (l *life) concentrate() {
	if l.glance.target() == (hw.Pose{}) {
		l.nextGlance = max(l.nextGlance, l.seconds+5)
	}
}

func (l *life) between(lo, hi float64) float64 { return lo + (hi-lo)*l.chance.Float64() }
