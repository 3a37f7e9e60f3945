package motion

import (
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/hw"
)

const (
	// MaxRecoveries is how often the motors are restarted after faults that follow one another
	// within FaultMemory. After that they rest until it has passed, or a person calls ClearStop.
	MaxRecoveries = 3
	// FaultMemory is how long a fault counts against the robot.
	FaultMemory = 10 * time.Minute
	// recoveryPause, times the number of faults so far, is how long the motors rest before a restart.
	recoveryPause = 2 * time.Second

	// Starting the motors takes many exchanges, and a busy computer can spoil one. So a start is tried
	// again before its failure is a fault.
	maxFalseStarts  = 2
	falseStartPause = 300 * time.Millisecond

	// maxBlind is how long readings may fail before that is a fault.
	maxBlind = time.Second
	// A joint that makes no progress has stalled after hardStall if it is beyond its Lag, and after
	// softStall if it is beyond twice its Droop.
	hardStall, softStall = 200 * time.Millisecond, time.Second

	// The robot lies down before a servo shuts itself off, at 70 °C, or the battery does.
	maxTemperature hw.Celsius = 67
	minVoltage     hw.Volts   = 5.5
)

// A Fault is something wrong with the body.
type Fault struct { //nolint:errname // the word of the docs and the status
	Joint   string // empty when it is not one joint's
	Problem string
	Remedy  string // may be empty, when Problem holds it
	Count   int    // of faults in a row, this one included
	At      time.Time

	mild bool // the joints are not straining, so the torque can stay on for now
}

func (f *Fault) Error() string {
	text := f.Problem
	if f.Joint != "" {
		text = f.Joint + " " + text
	}
	if f.Remedy != "" {
		text += ": " + f.Remedy
	}
	return text
}

func (e *Engine) jointFault(joint int, problem string) *Fault {
	faults := e.state.Health[joint].Faults.Value
	remedy := faults.Serious().Remedy()
	// Every healthy servo has this error too, so it is the second suspect.
	if faults == hw.FaultVoltage {
		remedy += "; if nothing does, " + faults.Remedy()
	}
	return &Fault{Joint: e.info.Joints[joint].Name, Problem: problem, Remedy: remedy}
}

// A stall is how long a joint has been far from its goal without getting anywhere.
type stall struct {
	at     hw.Angle
	length time.Duration
}

// inspect looks for a fault in a good reading of a powered body.
func (e *Engine) inspect() *Fault {
	for i, joint := range e.info.Joints {
		if faults := e.state.Health[i].Faults.Value.Serious(); faults != 0 {
			return e.jointFault(i, fmt.Sprintf("shut down on %v", faults))
		}
		s, miss := &e.stalls[i], e.miss(i)
		s.length += e.info.Period
		if miss <= 2*joint.Droop || (e.state.Joints[i]-s.at).Abs() > joint.Play {
			*s = stall{at: e.state.Joints[i]}
		}
		if s.length >= e.patience(&joint) || s.length >= hardStall && miss > joint.Lag {
			return e.jointFault(i, fmt.Sprintf("has stalled %v from its goal", miss))
		}
	}
	return nil
}

// exhaustion looks for a reason to lie down while the robot still can.
func (e *Engine) exhaustion() *Fault {
	for i, joint := range e.info.Joints {
		switch health := &e.state.Health[i]; {
		case health.Temperature.Known && health.Temperature.Value >= maxTemperature:
			return &Fault{Joint: joint.Name, Problem: fmt.Sprintf("is at %.0f °C", health.Temperature.Value), Remedy: hw.FaultOverheat.Remedy()}
		case health.Voltage.Known && health.Voltage.Value < minVoltage:
			return &Fault{Joint: joint.Name, Problem: fmt.Sprintf("has only %.1f V", health.Voltage.Value), Remedy: "plug in the power supply or charge the battery"}
		}
	}
	return nil
}

// record makes a fault the latest. Repeats collapse into its count.
func (e *Engine) record(f *Fault) {
	f.Count, f.At = 1, time.Now()
	if last := e.recentFault(); last != nil {
		f.Count += last.Count
	}
	e.fault, e.hasRisen = f, false
}

func (e *Engine) recentFault() *Fault {
	if e.fault == nil || time.Since(e.fault.At) >= FaultMemory {
		return nil
	}
	return e.fault
}

func (e *Engine) gaveUp() bool {
	f := e.recentFault()
	return f != nil && f.Count > MaxRecoveries && e.phase == limp
}

// trip answers a fault: the torque goes off, since a powered joint that is not where it should be
// may be pinching something, and comes back after a pause if the robot has recoveries left.
func (e *Engine) trip(f *Fault) {
	e.record(f)
	e.drop(f)
	e.owesLimp = true
	e.retryAt = f.At.Add(time.Duration(f.Count) * recoveryPause)
	e.wantAwake = e.wantAwake && !e.gaveUp()
}
