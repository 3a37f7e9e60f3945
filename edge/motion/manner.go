package motion

import (
	"slices"
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/hw"
)

const (
	// GentleShare is the part of each top speed, and of each gesture's size, that gentle motion keeps.
	GentleShare = 0.5
	// nap is how long a robot that keeps watch stays asleep when it is told to sleep.
	nap = time.Minute
)

// A Manner is what the place that the robot stands in asks of its motion.
type Manner struct {
	// Rest, unless it is nil, lays the robot down, and is the answer to whatever would wake it.
	Rest   error
	Gentle bool
	// Watchful keeps the robot up for visitors, but never against a fault or whoever turned its motors off.
	Watchful bool
	// Touched says that people are meant to touch the antennas. See Taps.
	Touched bool
}

// SetManner replaces the manner, with effect from the next tick.
func (e *Engine) SetManner(m Manner) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m.Rest != nil {
		e.cancel(m.Rest, func(j *Job) bool { return j.task != sleepTask })
		e.wantAwake = false
	}
	if m.Gentle != e.manner.Gentle {
		e.mixer.cut()
		e.mixer.size = m.share()
		e.mixer.envelope.Speed = e.info.Limits.Speed.Scale(m.share())
		// The limit on acceleration stays, since the governor has counted on it for braking.
		e.governor.maxStep = axis.Of(e.mixer.envelope.Speed.Scale(e.info.Period.Seconds()))
	}
	e.manner = m
}

func (m Manner) share() float64 {
	if m.Gentle {
		return GentleShare
	}
	return 1
}

// shutdownTimeout gives a gentle robot the longer time that it needs to lie down.
func (e *Engine) shutdownTimeout() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return time.Duration(float64(ShutdownTimeout) / e.manner.share())
}

// keepWatch gets a watchful robot up again.
func (e *Engine) keepWatch() {
	switch {
	case !e.manner.Watchful:
	case e.phase == awake:
		e.upAt = time.Now()
	case !e.wantAwake && len(e.jobs) == 0 && time.Since(e.upAt) >= nap && !e.unwilling() && e.prohibition() == nil:
		e.rouse()
	}
}

// FaceFront takes the held pose of a robot that is awake and not in use back to neutral.
func (e *Engine) FaceFront() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.phase == awake && len(e.jobs) == 0 && e.steadied == 0 {
		e.mixer.move(Move{axis.All, e.info.Neutral, 2 * time.Second})
	}
}

func (e *Engine) unwilling() bool { return e.yielded || e.recentFault() != nil }

// Overheated reports whether a motor is too hot to run, or was within FaultMemory.
func (s *Snapshot) Overheated() bool {
	return s.Fault != nil && s.Fault.Remedy == hw.FaultOverheat.Remedy() ||
		slices.ContainsFunc(s.Health[:], func(h hw.Health) bool { return h.Temperature.Known && h.Temperature.Value >= maxTemperature })
}
