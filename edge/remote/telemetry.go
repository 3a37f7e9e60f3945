// Package remote is what operators see of the robot and do to it from afar: the telemetry and
// control features of the protocol.
package remote

import (
	"context"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/protocol"
)

const (
	posePeriod   = 40 * time.Millisecond
	vitalsPeriod = time.Second
	// volumePeriod is longer, since a reading may start a program.
	volumePeriod = 3 * time.Second
	// hostPeriod is how stale the load and signal may be that the relay shows of a robot that has frozen.
	hostPeriod = time.Minute
	// maxBacklog is how far the link may be behind and still be given reports that soon go stale.
	maxBacklog = 2 << 10
)

// A Clock stamps poses, and so tells how old a [protocol.Steer] is.
type Clock struct{ start time.Time }

// NewClock returns a clock that setting the time of day does not disturb.
func NewClock() Clock { return Clock{time.Now()} }

func (c Clock) now() int64 { return time.Since(c.start).Milliseconds() }

// A Reporter tells the relay of the robot's condition, for one session.
type Reporter struct {
	Motion *motion.Engine
	Volume hw.Volume // may be nil
	// Faults lists what is wrong with the whole robot, its body first.
	Faults func() []string
	// Condition may be nil.
	Condition func() protocol.Condition
	Clock     Clock
	Send      func(protocol.Frame) error
	Backlog   func() int
	// Watched takes each change in whether an operator is looking.
	Watched <-chan bool
	// Proc is the system's /proc. It may be nil.
	Proc fs.FS

	level atomic.Pointer[int]
}

// Run reports until ctx ends. Unwatched, it sends only changes of mode, faults and condition, and the host's readings.
func (r *Reporter) Run(ctx context.Context) {
	var (
		watched       bool
		told          protocol.Vitals
		checked, sent time.Time
	)
	ticker, stopListening := time.NewTicker(vitalsPeriod), func() {}
	defer func() { stopListening() }()
	for {
		now, flowing := r.Motion.Snapshot(), watched && r.Backlog() < maxBacklog
		if flowing && now.Known {
			_ = r.Send(r.pose(&now)) // a failure ends the session, and ctx with it
		}
		if !watched || string(now.Mode) != told.Mode || time.Since(checked) >= vitalsPeriod {
			vitals := r.vitals(&now)
			due := told.Host != protocol.Host{} && time.Since(sent) >= hostPeriod
			if checked = time.Now(); flowing || due || vitals.Mode != told.Mode || vitals.Condition != told.Condition || !slices.Equal(vitals.Faults, told.Faults) {
				vitals.Host = readHost(r.Proc)
				told, sent = vitals, checked
				_ = r.Send(vitals)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case watched = <-r.Watched:
			stopListening()
			ticker.Reset(vitalsPeriod)
			if checked = (time.Time{}); watched {
				ticker.Reset(posePeriod)
				stopListening = r.followVolume(ctx)
			}
		}
	}
}

func (r *Reporter) followVolume(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for tick := time.Tick(volumePeriod); r.Volume != nil && ctx.Err() == nil; {
			if level, err := r.Volume.Level(ctx); err == nil {
				r.level.Store(new(int(level)))
			} else {
				r.level.Store(nil)
			}
			select {
			case <-tick:
			case <-ctx.Done():
			}
		}
	}()
	return stop
}

func tenths(n float64) float64 { return math.Round(n*10) / 10 }

func (r *Reporter) pose(now *motion.Snapshot) protocol.Pose {
	p := now.World
	deg := func(a hw.Angle) float64 { return tenths(a.Degrees()) }
	mm := func(l hw.Length) float64 { return tenths(l.Millimetres()) }
	return protocol.Pose{
		At: r.Clock.now(), X: mm(p.X), Y: mm(p.Y), Z: mm(p.Z), Roll: deg(p.Roll), Pitch: deg(p.Pitch), Yaw: deg(p.Yaw),
		BodyYaw: deg(p.BodyYaw), LeftAntenna: deg(p.LeftAntenna), RightAntenna: deg(p.RightAntenna), Facing: deg(now.Pose.BodyYaw),
	}
}

func (r *Reporter) vitals(now *motion.Snapshot) protocol.Vitals {
	info := r.Motion.Info()
	v := protocol.Vitals{Mode: string(now.Mode), Backend: info.Backend, Halted: now.Refusal != nil, Volume: r.level.Load()}
	if r.Condition != nil {
		v.Condition = r.Condition()
	}
	for _, text := range r.Faults() {
		v.Faults = append(v.Faults, split(text, now.Fault))
	}
	for i, joint := range info.Joints {
		v.Servos = append(v.Servos, protocol.Servo{Name: joint.Name, Celsius: reading(now.Health[i].Temperature), Volts: reading(now.Health[i].Voltage)})
	}
	return v
}

// split parts a fault's remedy from its problem, where the text shows the seam.
func split(text string, latest *motion.Fault) protocol.Fault {
	if latest != nil && latest.Remedy != "" && strings.HasPrefix(text, latest.Error()) {
		return protocol.Fault{Problem: strings.Replace(text, ": "+latest.Remedy, "", 1), Remedy: latest.Remedy}
	}
	problem, remedy, _ := strings.Cut(text, "; ")
	return protocol.Fault{Problem: problem, Remedy: remedy}
}

func reading[T ~float64](r hw.Reading[T]) *float64 {
	if !r.Known {
		return nil
	}
	return new(tenths(float64(r.Value)))
}
