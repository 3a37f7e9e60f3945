package edge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/control"
)

// patience is how long a command waits for the motors to confirm a stop, or for a body's first reading.
const patience = 3 * time.Second

type nothing struct{}

type call struct {
	Action string
	Params json.RawMessage
}

const (
	doMethod        control.Method[call, action.Result] = "do"
	stopMethod      control.Method[string, nothing]     = "stop"
	clearStopMethod control.Method[nothing, nothing]    = "clear-stop"
	doctorMethod    control.Method[nothing, []hw.Check] = "doctor"
)

func (e *Edge) answerControl() {
	doMethod.Handle(e.Control, func(ctx context.Context, c call) (action.Result, error) {
		return e.Actions.Do(ctx, c.Action, c.Params), nil
	})
	stopMethod.Handle(e.Control, func(ctx context.Context, reason string) (nothing, error) {
		return nothing{}, errors.Join(e.EmergencyStop(reason), e.confirmStop(ctx))
	})
	clearStopMethod.Handle(e.Control, func(context.Context, nothing) (nothing, error) { return nothing{}, e.ClearStop() })
	doctorMethod.Handle(e.Control, func(ctx context.Context, _ nothing) ([]hw.Check, error) { return e.Doctor(ctx), nil })
}

func (e *Edge) confirmStop(ctx context.Context) error {
	e.await(ctx, func() bool { return e.Motion.Snapshot().Limp })
	if now := e.Motion.Snapshot(); !now.Limp {
		return errors.Join(errors.New("the stop is set, but the motors may still be on: cut the robot's power"), now.Unconfirmed)
	}
	return nil
}

// await returns when the condition holds, or patience runs out.
func (e *Edge) await(ctx context.Context, condition func() bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !condition() && backoff.Sleep(ctx, 5*time.Millisecond) == nil {
		continue
	}
}

// Do runs one action and passes its result to show. It goes through the running edge if there is
// one. Otherwise it opens the robot, with no relay, and lays it down again after show.
func Do(ctx context.Context, options Options, name string, params json.RawMessage, show func(action.Result)) error {
	result, err := doMethod.Call(ctx, options.Config.ControlSocket(), call{name, params})
	if err == nil {
		show(result)
	}
	if !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	return alone(ctx, options, func(e *Edge) error {
		e.await(ctx, func() bool { return e.Motion.Snapshot().Known })
		show(e.Actions.Do(ctx, name, params))
		return nil
	})
}

// Status asks the running edge how it is. The error is control.ErrNotRunning if there is none.
func Status(ctx context.Context, c *config.Config) (action.Result, error) {
	return doMethod.Call(ctx, c.ControlSocket(), call{Action: "status"})
}

// Stop is the emergency stop, whether or not an edge is running. It returns once the motors have
// confirmed that they are off.
func Stop(ctx context.Context, options Options, reason string) error {
	c := options.Config
	err := StopRunning(ctx, c, reason)
	if err == nil {
		return nil
	}
	saveErr := errors.Join(os.MkdirAll(string(c.StateDir), 0o700), saveStop(c, stopReason(reason)))
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the running edge does not answer, so the motors may still be on: cut the robot's power")
	}
	if !errors.Is(err, control.ErrNotRunning) {
		return errors.Join(err, saveErr)
	}
	if quicker := options.Hardware.OpenToStop; quicker != nil {
		options.Hardware.Open = quicker
	}
	err = alone(ctx, options, func(e *Edge) error {
		e.Motion.EmergencyStop(stopReason(reason))
		return e.confirmStop(ctx)
	})
	if err != nil {
		err = fmt.Errorf("no edge will move the robot now, but its motors were not reached: %w", err)
	}
	return errors.Join(saveErr, err)
}

// StopRunning is Stop for a running edge alone, and needs no setting but the state folder.
func StopRunning(ctx context.Context, c *config.Config, reason string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	_, err := stopMethod.Call(ctx, c.ControlSocket(), reason)
	return err
}

// ClearStop ends an emergency stop, whether or not an edge is running.
func ClearStop(ctx context.Context, c *config.Config) error {
	if _, err := clearStopMethod.Call(ctx, c.ControlSocket(), nothing{}); !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	return forgetStop(c)
}

// alone drives the body, and nothing else, while use runs.
func alone(ctx context.Context, options Options, use func(*Edge) error) error {
	return with(ctx, options, func(ctx context.Context, e *Edge) error {
		ctx, finish := context.WithCancel(ctx)
		rested := make(chan error, 1)
		go func() { rested <- e.Motion.Run(ctx) }()
		err := use(e)
		finish()
		return errors.Join(err, <-rested)
	})
}

// Exclusively runs do while no edge can start. It fails if one is running.
func Exclusively(c *config.Config, do func() error) error {
	listener, err := claim(c)
	if err != nil {
		return err
	}
	defer listener.Close()
	return do()
}
