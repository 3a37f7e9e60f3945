package motion

import (
	"context"
	"testing"

	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/mini"
)

// An idealBody is wherever it was last sent, and takes no time, so that only the engine is measured.
type idealBody struct{ state hw.State }

func (*idealBody) Info() hw.Info                     { return mini.Describe("ideal", mini.Period) }
func (*idealBody) Solve(p hw.Pose) (hw.Joints, bool) { return mini.Solve(p) }
func (b *idealBody) Read() (hw.State, error)         { return b.state, nil }
func (b *idealBody) Close() error                    { return nil }

func (b *idealBody) Write(p hw.Pose) error {
	b.state.Pose = p
	b.state.Joints, _ = mini.Solve(p)
	return nil
}

func (b *idealBody) TorqueOn(context.Context) (hw.Pose, error) {
	b.state.Torque = true
	return b.Info().Sleep, b.Write(b.Info().Sleep)
}

func (b *idealBody) TorqueOff() error {
	b.state.Torque = false
	return nil
}

// BenchmarkTick is a tick with every layer at work: breathing, an attitude, speech, a gaze and a dance.
func BenchmarkTick(b *testing.B) {
	e := New(Config{Body: &idealBody{}, IdleMotion: true})
	dance, err := gesture.Library{}.Find(gesture.Dances, "celebrate")
	if err != nil {
		b.Fatal(err)
	}
	e.Rouse()
	e.SetAttitude(Thinking)
	e.SetManner(Manner{Watchful: true, Touched: true})
	b.ReportAllocs()
	for b.Loop() {
		if e.mixer.gesture == nil {
			e.Express(dance)
		}
		e.SetLoudness(0.8)
		e.LookAt(Direction{Yaw: hw.Angle(e.Ticks()/200%2) * 40 * deg})
		e.tick(b.Context())
	}
	if mode := e.Snapshot().Mode; b.N > 1000 && mode != Awake {
		b.Fatalf("the robot is %s", mode)
	}
}
