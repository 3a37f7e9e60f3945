package motion

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/sim"
)

// A referee stands between the engine and a body, and fails the test on any goal that is not safe.
type referee struct {
	hw.Body
	t    *testing.T
	info hw.Info

	mu        sync.Mutex
	at, step  axis.Vector
	joints    hw.Joints
	goals     int
	forbidden float64 // the share of each top speed
	lastGoal  time.Time
}

func (r *referee) TorqueOn(ctx context.Context) (hw.Pose, error) {
	pose, err := r.Body.TorqueOn(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.at, r.step = axis.Of(pose), axis.Vector{}
	r.joints, _ = r.Solve(pose)
	return pose, err
}

func (r *referee) Write(p hw.Pose) error {
	r.judge(p)
	return r.Body.Write(p)
}

func (r *referee) judge(p hw.Pose) {
	const slack = 1 + 1e-6
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.t.Failed() {
		return
	}
	limits, tick := &r.info.Limits, r.info.Period.Seconds()
	joints, reachable := r.Solve(p)
	if !reachable || p != p.Clamp(limits.Min, limits.Max) || (p.Yaw-p.BodyYaw).Abs() > limits.Twist*slack {
		r.t.Errorf("goal %d is outside the limits: %+v", r.goals, p)
	}
	for i, joint := range r.info.Joints {
		if step := (joints[i] - r.joints[i]).Abs(); step > joint.Speed*hw.Angle(tick*slack) {
			r.t.Errorf("goal %d steps %s by %v", r.goals, joint.Name, step)
		}
	}
	speeds := axis.Of(limits.Speed)
	for a, value := range axis.Of(p) {
		step := value - r.at[a]
		if math.Abs(step) > speeds[a]*(1-r.forbidden)*tick*slack {
			r.t.Errorf("goal %d moves %v at %.3g times its top speed", r.goals, axis.Axis(a), step/tick/speeds[a])
		}
		if most := speeds[a] * tick * tick / RampTime.Seconds(); math.Abs(step-r.step[a]) > most*slack {
			r.t.Errorf("goal %d accelerates %v at %.3g times its limit", r.goals, axis.Axis(a), (step-r.step[a])/most)
		}
		r.at[a], r.step[a] = value, step
	}
	r.joints, r.goals, r.lastGoal = joints, r.goals+1, time.Now()
}

// sent returns how many goals were sent, and when the last was.
func (r *referee) sent() (int, time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.goals, r.lastGoal
}

// A bench is a running engine on a simulated robot, in fake time.
type bench struct {
	*testing.T
	*Engine
	sim     *sim.Sim
	referee *referee
	// shutDown ends Run, and returns its error.
	shutDown func() error
}

func simulate(t *testing.T, c Config, test func(b *bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := sim.New()
		c.Body, c.Ears = s.Robot().Body, s
		test(start(t, s, c))
	})
}

func start(t *testing.T, s *sim.Sim, c Config) *bench {
	b := &bench{T: t, sim: s, referee: &referee{Body: c.Body, t: t, info: c.Body.Info()}}
	c.Body = b.referee
	b.Engine = New(c)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- b.Engine.Run(ctx) }()
	b.shutDown = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	t.Cleanup(func() {
		_, _ = b.shutDown(), c.Body.Close() // a test of a broken bus leaves it broken
	})
	return b
}

func (b *bench) look(to hw.Pose) *Job {
	return b.Move(b.Context(), Move{Axes: axis.Head, To: to, Duration: time.Second})
}

func (b *bench) succeeds(j *Job) Result {
	b.Helper()
	result, err := j.Wait()
	if err != nil {
		b.Fatal(err)
	}
	return result
}

func (b *bench) failsWith(j *Job, want error) {
	b.Helper()
	if _, err := j.Wait(); !errors.Is(err, want) {
		b.Fatalf("got %v, want %v", err, want)
	}
}

func (b *bench) failsSaying(j *Job, words ...string) {
	b.Helper()
	_, err := j.Wait()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			b.Fatalf("got %v, want an error with %q", err, word)
		}
	}
}

func (b *bench) isIn(mode Mode) {
	b.Helper()
	if now := b.Snapshot(); now.Mode != mode {
		b.Fatalf("the motors are %s (%v), want %s", now.Mode, now.Fault, mode)
	}
}

// near allows for the servos' droop.
func (b *bench) near(what string, got, want hw.Angle) {
	b.Helper()
	if (got - want).Abs() > 4*deg {
		b.Errorf("%s is %v, want about %v", what, got, want)
	}
}

func (b *bench) gesture(kind gesture.Kind, name string) *gesture.Gesture {
	b.Helper()
	g, err := gesture.Library{}.Find(kind, name)
	if err != nil {
		b.Fatal(err)
	}
	return g
}

// span returns how far an axis of the true pose ranges over some time, in degrees or millimetres.
func (b *bench) span(a axis.Axis, over time.Duration) float64 {
	lo, hi := math.Inf(1), math.Inf(-1)
	for end := time.Now().Add(over); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		value := axis.Of(b.sim.Pose())[a]
		lo, hi = min(lo, value), max(hi, value)
	}
	return (hi - lo) / a.Unit()
}

// slowTo lowers the top speeds that the referee allows.
func (r *referee) slowTo(share float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forbidden = 1 - share
}
