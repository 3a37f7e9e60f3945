// Package motion is the one owner of a body's motors. Each tick it reads the joints, sums the
// layers of motion into one pose, and sends as much of that as is safe:
//
//	held pose ──┐
//	gesture ────┼─▶ mixer ─▶ envelope ─▶ governor ─▶ hw.Body
//	gaze, life ─┘            (reach)     (speed, acceleration)
//
// A command succeeds only when the measured joints have arrived. Paths advance by ticks and not by
// the clock, so a late tick is never a larger step.
package motion

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/hw"
)

// Errors that a command may end with, besides a *Fault, hw.ErrHeld and the cause of its context.
var (
	ErrStopped      = errors.New("motors off after an emergency stop")
	ErrReplaced     = errors.New("a newer command took over")
	ErrHalted       = errors.New("the robot was told to stop moving")
	ErrShuttingDown = errors.New("the robot is shutting down")

	errTorqueLost = fmt.Errorf("%w: their power was cut, or another program turned them off", hw.ErrTorqueOff)
	errUnread     = errors.New("no reading yet")
)

// Config describes an Engine.
type Config struct {
	Body hw.Body
	Ears hw.Ears // may be nil
	// IdleMotion lets the robot breathe, glance about and turn toward a voice.
	IdleMotion bool
	// SleepAfter is the quiet period after which the robot sleeps. With 0 it stays awake.
	SleepAfter time.Duration
}

// An Engine drives one body. Its methods may be called from any goroutine. The robot starts
// asleep, and any command but Sleep wakes it first.
type Engine struct {
	body       hw.Body
	ears       hw.Ears
	info       hw.Info
	lacking    axis.Set
	sleepAfter time.Duration

	urgent chan struct{}
	ticks  atomic.Uint64

	mu sync.Mutex

	// What was measured.
	state   hw.State // the last good reading
	readAt  time.Time
	readErr error // of the last reading
	stalls  [hw.MaxJoints]stall

	// What is being sent.
	mixer      mixer
	governor   governor
	lastJoints hw.Joints // the goals of the tick before
	unchanged  int       // ticks for which the goal has been the same

	// Power.
	phase        phase
	arrival      arrival // of rising or sinking
	wantAwake    bool
	owesLimp     bool  // the torque must go off
	payingLimp   bool  // and is being turned off
	limpErr      error // from the last attempt at that
	abortPowerOn func()
	closing      bool
	stop         string // the reason for an emergency stop
	fault        *Fault
	hasRisen     bool // since the last fault
	falseStarts  int
	retryAt      time.Time

	// Who is asking.
	jobs             []*Job
	steadied         int
	cue              cue
	expressing       bool // the mixer's gesture is an expression, and no job's
	heard            time.Duration
	activeAt, busyAt time.Time

	// What the place asks.
	manner  Manner
	touch   touch
	upAt    time.Time // when a watchful robot was last awake
	yielded bool      // somebody else turned the motors off
}

// New returns an engine that does nothing until Run.
func New(c Config) *Engine {
	info := c.Body.Info()
	bounds := &envelope{Limits: info.Limits, neutral: info.Neutral, solve: c.Body.Solve}
	return &Engine{
		body: c.Body, ears: c.Ears, info: info, sleepAfter: c.SleepAfter,
		lacking: axis.All &^ axis.Apart(info.Limits.Min, info.Limits.Max, 0),
		urgent:  make(chan struct{}, 1),
		readAt:  time.Now(), readErr: errUnread,
		mixer:    mixer{envelope: bounds, size: 1, life: newLife(c.IdleMotion)},
		governor: newGovernor(bounds, info),
		touch:    touch{taps: make(chan struct{}, 1)},
	}
}

// Info describes the body.
func (e *Engine) Info() hw.Info { return e.info }

// A Move takes some axes of the held pose to new values.
//
// In this package's poses BodyYaw is the way the robot faces, and the head is placed from there:
// turning the body takes the head along. The body also follows a head that turns far.
type Move struct {
	Axes axis.Set
	To   hw.Pose
	// Duration is stretched if the move would be too fast.
	Duration time.Duration
}

// A Result is what a command did.
type Result struct {
	Target   hw.Pose  // a Move's, after scaling back
	Limited  axis.Set // the axes that were scaled back
	Duration time.Duration
	Measured hw.Pose // at the end
}

// Move blends from the present position and speed to the target, and ends when the joints are
// there. It replaces a move of any of the same axes. If ctx ends, the axes halt where they are.
func (e *Engine) Move(ctx context.Context, m Move) *Job {
	for _, value := range axis.Of(m.To) {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return over(Result{}, errors.New("the pose is not made of numbers"))
		}
	}
	return e.admit(ctx, &Job{task: moveTask, move: m})
}

// Play adds a gesture to the held pose, replacing any other, and ends when the joints have made
// it and are back. If ctx ends, the gesture fades.
func (e *Engine) Play(ctx context.Context, g *gesture.Gesture) *Job {
	return e.admit(ctx, &Job{task: playTask, gesture: g})
}

// Wake ends when the robot is awake and at rest in the held pose.
func (e *Engine) Wake(ctx context.Context) *Job { return e.admit(ctx, &Job{task: steadyTask}) }

// Sleep replaces every command, and ends when the robot has lain down and its torque is off.
func (e *Engine) Sleep(ctx context.Context) *Job { return e.admit(ctx, &Job{task: sleepTask}) }

// KeepStill stops the robot from moving of its own accord until release is called.
func (e *Engine) KeepStill() (release func()) {
	steady := func(by int) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.steadied += by
	}
	steady(1)
	return sync.OnceFunc(func() { steady(-1) })
}

// Halt ends every command and expression. The robot slows to a stop and holds that pose, but one
// that is getting up or lying down finishes doing so. Halt itself ends once the joints are at rest.
func (e *Engine) Halt(ctx context.Context) *Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cancel(ErrHalted, everyJob)
	e.cue, e.busyAt = cue{}, time.Now()
	switch {
	case e.phase == limp && e.abortPowerOn == nil:
		e.wantAwake = false
		return over(Result{Measured: e.measured()}, e.refusal())
	case !e.wantAwake:
		return e.enlist(ctx, &Job{task: sleepTask})
	case e.phase == awake:
		e.mixer.cut()
		e.mixer.halt(axis.All)
	}
	return e.enlist(ctx, &Job{task: steadyTask})
}

// EmergencyStop freezes the goals and has the torque turned off, without waiting for the next
// tick. Nothing moves again until ClearStop. The reason must not be empty.
func (e *Engine) EmergencyStop(reason string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop, e.owesLimp = reason, true
	e.yield(e.refusal())
	if e.abortPowerOn != nil {
		e.abortPowerOn()
	}
	e.hurry()
}

// ClearStop ends an emergency stop and forgets past faults. It is for people, never for a tool.
// The robot stays asleep until it is woken.
func (e *Engine) ClearStop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop, e.fault, e.retryAt = "", nil, time.Time{}
}

// refusal says why no command can run now.
func (e *Engine) refusal() error {
	if err := e.prohibition(); err != nil || !e.blind() {
		return err
	}
	return fmt.Errorf("the motors cannot be reached: %w", e.readErr)
}

// prohibition says why the robot may not wake, even once its body answers.
func (e *Engine) prohibition() error {
	switch {
	case e.stop != "":
		return fmt.Errorf("%w (%s); only a person can clear it, with reachy-edge clear-stop", ErrStopped, e.stop)
	case e.closing:
		return ErrShuttingDown
	case e.state.HeldBy != "":
		return fmt.Errorf("%w: %s", hw.ErrHeld, e.state.HeldBy)
	case e.gaveUp():
		return fmt.Errorf("motors off after %d faults in a row: %w; then run reachy-edge clear-stop", e.fault.Count, e.fault)
	}
	return nil
}
