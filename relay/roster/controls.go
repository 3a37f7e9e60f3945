package roster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/fleet"
)

const (
	// HoldTimeout is how long a viewer keeps the controls after its last Steer. The
	// robot has halted by then, on its own clock: see protocol.SteerLease.
	HoldTimeout  = 2 * time.Second
	stopPatience = 5 * time.Second
)

// controls belong to one operator for as long as a move of theirs runs or one of their viewers steers.
type controls struct {
	operator string
	holds    int
	steering *Viewer
}

func (m *Member) take(operator string) error {
	if m.controls.holds > 0 && m.controls.operator != operator {
		return fmt.Errorf("%w: %s has the controls", ErrUnable, m.controls.operator)
	}
	m.controls.operator = operator
	m.controls.holds++
	m.changed()
	return nil
}

func (m *Member) letGo() {
	if m.controls.holds--; m.controls.holds == 0 {
		m.controls.operator = ""
	}
	m.changed()
}

// Do runs an action for an operator. If ctx ends first, the robot is told to halt it.
func (m *Member) Do(ctx context.Context, operator, action string, args json.RawMessage) (agent.Result, error) {
	robot, err := m.Robot()
	if err != nil {
		return agent.Result{}, err
	}
	tool := skill.Prefix + action
	if fleet.Moves(tool) {
		m.mu.Lock()
		err := m.take(operator)
		m.mu.Unlock()
		if err != nil {
			return agent.Result{}, err
		}
		defer func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.letGo()
		}()
	}
	return robot.Do(ctx, fleet.Command{Source: fleet.FromOperator, By: operator, Tool: tool, Args: args}), nil
}

// Steer takes or keeps the controls, and passes the frame on. It reports whether it took them.
func (v *Viewer) Steer(steer protocol.Steer) (took bool, err error) {
	m := v.member
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case v.closed || m.robot == nil:
		return false, fleet.ErrOffline
	case steer.Head != nil && !m.settings().Rules.Allows("move_head"):
		return false, fmt.Errorf("%w: the rules of this place do not allow move_head", ErrUnable)
	case m.controls.steering == v:
		v.lapse.Reset(HoldTimeout)
	case m.controls.steering != nil && m.controls.operator == v.operator:
		return false, fmt.Errorf("%w: you have the controls in another window", ErrUnable)
	default:
		if err := m.take(v.operator); err != nil {
			return false, err
		}
		took, m.controls.steering, v.lapse = true, v, time.AfterFunc(HoldTimeout, v.Release)
		m.robot.Reserve(true)
	}
	m.tell(steer)
	return took, nil
}

// Steering reports whether this viewer holds the controls.
func (v *Viewer) Steering() bool {
	v.member.mu.Lock()
	defer v.member.mu.Unlock()
	return v.member.controls.steering == v
}

// Release gives the controls back, if this viewer has them, and halts the robot.
func (v *Viewer) Release() {
	v.member.mu.Lock()
	defer v.member.mu.Unlock()
	if v.member.controls.steering == v {
		v.member.stopSteering()
	}
}

func (m *Member) stopSteering() {
	if v := m.controls.steering; v != nil {
		v.lapse.Stop()
		m.controls.steering = nil
		m.tell(protocol.Release{}) // first, so that it halts none of the agent's moves
		m.robot.Reserve(false)
		m.letGo()
	}
}

// Stop is the emergency stop, which needs no hold on the controls. It also ends
// the reply, which is all that can be done for a plain client.
func (m *Member) Stop(ctx context.Context, operator string) (agent.Result, error) {
	if _, session, err := m.connection(); err == nil {
		defer session.Abort(protocol.ReasonInterrupt)
	}
	robot, err := m.able(protocol.FeatureControl, "was interrupted, but cannot turn its motors off")
	if err != nil {
		return agent.Result{}, err
	}
	result := robot.Ask(ctx, stopPatience, func(id string) protocol.Extension {
		return protocol.EmergencyStop{CommandID: id, Reason: "pressed by " + operator}
	})
	m.recordCommand(operator, "emergency_stop", nil, result)
	return result, nil
}

// ClearStop ends an emergency stop, and the rest that follows repeated faults.
func (m *Member) ClearStop(ctx context.Context, operator string) (agent.Result, error) {
	robot, err := m.able(protocol.FeatureControl, "cannot be stopped or cleared")
	if err != nil {
		return agent.Result{}, err
	}
	result := robot.Ask(ctx, stopPatience, func(id string) protocol.Extension { return protocol.ClearStop{CommandID: id} })
	m.recordCommand(operator, "clear_stop", nil, result)
	return result, nil
}
