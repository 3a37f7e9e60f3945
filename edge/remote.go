package edge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/remote"
	"github.com/reachylink/reachy-link/protocol"
)

func (e *Edge) telemetryPart() (Part, error) {
	var watched chan bool // the present session's
	examining := make(chan struct{}, 1)
	return Part{
		Feature: protocol.FeatureTelemetry,
		Connected: func(s *link.Session) {
			watched = make(chan bool, 1)
			reporter := &remote.Reporter{
				Motion: e.Motion, Volume: e.Robot.Volume, Clock: e.clock, Watched: watched, Send: s.Send, Backlog: s.Conn.Backlog,
				Faults: func() []string { return e.Actions.Status().Faults }, Condition: e.condition, Proc: os.DirFS("/proc"),
			}
			go reporter.Run(s.Context())
		},
		Received: func(s *link.Session, frame protocol.Frame) {
			switch frame := frame.(type) {
			case protocol.Watch:
				select {
				case <-watched: // the reporter has not yet taken the last word, which this one replaces
				default:
				}
				watched <- frame.On
			case protocol.Inspect:
				e.inspect(s, frame, examining)
			}
		},
	}, nil
}

func (e *Edge) inspect(s *link.Session, ask protocol.Inspect, examining chan struct{}) {
	switch ask.Topic {
	case protocol.TopicLogs:
		tell(s, ask.CommandID, protocol.Report{Logs: e.Journal.Lines()}, nil)
	case protocol.TopicDoctor:
		select {
		case examining <- struct{}{}:
		default:
			tell(s, ask.CommandID, protocol.Report{}, errors.New("the doctor is already running"))
			return
		}
		go func() {
			var report protocol.Report
			for _, check := range e.Doctor(s.Context()) {
				report.Checks = append(report.Checks, protocol.Check(check))
			}
			<-examining
			tell(s, ask.CommandID, report, nil)
		}()
	default:
		tell(s, ask.CommandID, protocol.Report{}, fmt.Errorf("this robot has no report on %.32q", ask.Topic))
	}
}

func tell(s *link.Session, commandID string, report protocol.Report, err error) {
	if report.Status = protocol.StatusSuccess; err != nil {
		report.Outcome = protocol.Failure(err)
	}
	object, _ := json.Marshal(report)                                      // strings and booleans
	_ = s.Send(protocol.RobotResult{CommandID: commandID, Result: object}) // a relay that is gone has given up on it
}

func (e *Edge) controlPart() (Part, error) {
	pilot := &remote.Pilot{Motion: e.Motion, Clock: e.clock}
	// A stop and its clearing wait for the disk, and must reach it in order.
	orders := make(chan func(context.Context), maxCommands)
	order := func(s *link.Session, commandID string, do func(context.Context) error) {
		select {
		case orders <- func(ctx context.Context) { tell(s, commandID, protocol.Report{}, do(ctx)) }:
		default:
			tell(s, commandID, protocol.Report{}, errors.New("too many stops are waiting to be stored"))
		}
	}
	var stops atomic.Uint64
	return Part{
		Feature: protocol.FeatureControl,
		Run: func(ctx context.Context) error {
			for {
				select {
				case do := <-orders:
					do(ctx)
				case <-ctx.Done():
					return nil
				}
			}
		},
		Disconnected: func(*link.Session) { pilot.Release() },
		Received: func(s *link.Session, frame protocol.Frame) {
			switch frame := frame.(type) {
			case protocol.Steer:
				if e.Rules.Permit("move_head") != nil {
					frame.Head = nil
				}
				pilot.Steer(frame)
			case protocol.Release:
				pilot.Release()
			case protocol.EmergencyStop:
				stops.Add(1)
				e.Motion.EmergencyStop(stopReason(frame.Reason))
				order(s, frame.CommandID, func(ctx context.Context) error {
					return errors.Join(e.EmergencyStop(frame.Reason), e.confirmStop(ctx))
				})
			case protocol.ClearStop:
				clears := stops.Load()
				order(s, frame.CommandID, func(context.Context) error {
					if stops.Load() != clears {
						return errors.New("the robot was stopped again")
					}
					return e.ClearStop()
				})
			}
		},
	}, nil
}
