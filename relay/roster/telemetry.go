package roster

import (
	"context"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/fleet"
)

// Limits on what is kept of a robot's reports.
const (
	maxServos       = 32
	maxFaults       = 8
	maxStages       = 8
	maxNameChars    = 64
	maxProblemChars = 400
)

// inspectPatience allows for a doctor that waits for a camera and listens to a microphone.
const inspectPatience = 45 * time.Second

// Receive takes a robot's frames of the telemetry and control features.
func (r *Roster) Receive(robot *fleet.Robot, frame protocol.Extension) {
	m := r.Of(robot)
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.robot != robot {
		return
	}
	switch frame := frame.(type) {
	case protocol.Pose:
		m.publish(Event{Type: "pose", Pose: &frame})
	case protocol.Vitals:
		m.vitals, m.host = tamed(frame), frame.Host
		m.changed()
	case protocol.TurnTiming:
		var stages []protocol.Stage
		for _, stage := range frame.Stages[:min(len(frame.Stages), maxStages)] {
			stages = append(stages, protocol.Stage{Name: clip(stage.Name, maxNameChars), Millis: max(stage.Millis, 0)})
		}
		m.record(Entry{At: time.Now(), Kind: KindTiming, Run: clip(frame.RunID, maxNameChars), Stages: stages})
	}
}

func tamed(v protocol.Vitals) *protocol.Vitals {
	v.Mode, v.Backend = clip(v.Mode, maxNameChars), clip(v.Backend, maxNameChars)
	v.Deaf = clip(v.Deaf, maxProblemChars)
	faults := make([]protocol.Fault, min(len(v.Faults), maxFaults))
	for i := range faults {
		faults[i] = protocol.Fault{Problem: clip(v.Faults[i].Problem, maxProblemChars), Remedy: clip(v.Faults[i].Remedy, maxProblemChars)}
	}
	servos := make([]protocol.Servo, min(len(v.Servos), maxServos))
	for i := range servos {
		servos[i] = v.Servos[i]
		servos[i].Name = clip(servos[i].Name, maxNameChars)
	}
	v.Faults, v.Servos = faults, servos
	return &v
}

// Inspect asks the robot for a [protocol.Report].
func (m *Member) Inspect(ctx context.Context, topic protocol.Topic) (agent.Result, error) {
	robot, err := m.able(protocol.FeatureTelemetry, "cannot be inspected")
	if err != nil {
		return agent.Result{}, err
	}
	return robot.Ask(ctx, inspectPatience, func(id string) protocol.Extension {
		return protocol.Inspect{CommandID: id, Topic: topic}
	}), nil
}

// able returns the robot if it is here and has a feature.
func (m *Member) able(feature protocol.Feature, otherwise string) (*fleet.Robot, error) {
	robot, err := m.Robot()
	if err == nil && !robot.Has(feature) {
		return nil, fmt.Errorf("%w: this robot's client %s; reachy-edge can", ErrUnable, otherwise)
	}
	return robot, err
}
