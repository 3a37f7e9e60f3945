package motion

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/sim"
)

func TestTheGazeGivesWayToMovesAndHoldsForOtherCommands(t *testing.T) {
	simulate(t, Config{IdleMotion: true}, func(b *bench) {
		b.succeeds(b.Move(b.Context(), Move{Axes: axis.Body, To: hw.Pose{BodyYaw: 20 * deg}}))
		b.LookAt(Direction{Yaw: 80 * deg, Pitch: -10 * deg})
		b.sim.SetVoice(0, true)
		time.Sleep(gazeRest + 2*time.Second)
		b.near("yaw", b.sim.Pose().Yaw, 80*deg)
		b.near("pitch", b.sim.Pose().Pitch, -10*deg)
		b.near("the body", b.sim.Pose().BodyYaw, 50*deg)
		if wander := b.span(axis.Yaw, 20*time.Second); wander > 1 {
			b.Errorf("it glanced or turned %.0f° away", wander)
		}
		b.sim.SetVoice(0, false)

		b.near("yaw after a dance", b.succeeds(b.Play(b.Context(), b.gesture(gesture.Dances, "nod"))).Measured.Yaw, 60*deg)
		b.near("yaw after a move", b.succeeds(b.look(hw.Pose{Yaw: -20 * deg})).Measured.Yaw, -20*deg)
		time.Sleep(gazeRest + 2*time.Second)
		b.near("yaw a while later", b.sim.Pose().Yaw, 80*deg)
		b.LookAt(Direction{Yaw: hw.Angle(math.NaN())})
		time.Sleep(2 * time.Second)
		b.near("yaw with nobody there", b.sim.Pose().Yaw, 0)

		b.LookAt(Direction{Yaw: 80 * deg})
		time.Sleep(500 * time.Millisecond)
		b.succeeds(b.Sleep(b.Context()))
		b.near("yaw in sleep", b.sim.Pose().Yaw, 0)
	})
}

func TestGentleMotionKeepsToHalfSpeedAndStillLiesDown(t *testing.T) {
	simulate(t, Config{}, func(b *bench) {
		wiggle := func() float64 {
			job := b.Play(b.Context(), b.gesture(gesture.Dances, "wiggle"))
			defer b.succeeds(job)
			return b.span(axis.Roll, 2*time.Second)
		}
		b.succeeds(b.Wake(b.Context()))
		usual := wiggle()
		b.SetManner(Manner{Gentle: true})
		b.referee.slowTo(GentleShare)
		if gentle := wiggle(); gentle > 0.6*usual {
			b.Errorf("it swung %.0f°, against %.0f°", gentle, usual)
		}
		b.succeeds(b.Play(b.Context(), b.gesture(gesture.Dances, "celebrate")))
		b.succeeds(b.Move(b.Context(), Move{Axes: axis.All, To: hw.Pose{BodyYaw: 160 * deg, Yaw: 15 * deg, LeftAntenna: -45 * deg}}))
		if err := b.shutDown(); err != nil {
			b.Fatal(err)
		}
		b.near("an antenna at the end", b.sim.Pose().LeftAntenna, b.Info().Sleep.LeftAntenna)
	})
}

func TestARestingRobotLiesDownAndNothingWakesIt(t *testing.T) {
	simulate(t, Config{}, func(b *bench) {
		closed := errors.New("closed")
		dance := b.Play(b.Context(), b.gesture(gesture.Dances, "celebrate"))
		time.Sleep(4 * time.Second)
		b.SetManner(Manner{Rest: closed, Watchful: true})
		b.failsWith(dance, closed)
		b.failsWith(b.look(hw.Pose{}), closed)
		b.succeeds(b.Halt(b.Context()))
		b.Rouse()
		time.Sleep(2 * nap)
		b.isIn(Asleep)
	})
}

func TestAWatchfulRobotStaysUpUnlessAPersonStoppedIt(t *testing.T) {
	simulate(t, Config{SleepAfter: time.Second}, func(b *bench) {
		b.SetManner(Manner{Watchful: true})
		time.Sleep(10 * time.Second)
		b.isIn(Awake)
		b.succeeds(b.Sleep(b.Context()))
		time.Sleep(nap / 2)
		b.isIn(Asleep)
		time.Sleep(nap/2 + 5*time.Second)
		b.isIn(Awake)
		b.EmergencyStop("a test")
		b.ClearStop()
		time.Sleep(2 * nap)
		b.isIn(Asleep)
	})
}

func TestOnlyAHandTapsAnAntenna(t *testing.T) {
	simulate(t, Config{IdleMotion: true}, func(b *bench) {
		tapped := func(when string, want int) {
			b.Helper()
			if time.Sleep(200 * time.Millisecond); len(b.Taps()) != want {
				b.Fatalf("%s there were %d taps", when, len(b.Taps()))
			} else if want > 0 {
				<-b.Taps()
			}
		}
		push := func() { b.sim.Push(mini.LeftAntenna, b.sim.Joints()[mini.LeftAntenna]-20*deg) }
		b.SetManner(Manner{Touched: true})
		b.SetObserved(true)
		for _, kind := range []gesture.Kind{gesture.Emotions, gesture.Dances} {
			for _, name := range (gesture.Library{}).Names(kind) {
				b.succeeds(b.Play(b.Context(), b.gesture(kind, name)))
			}
		}
		b.succeeds(b.Move(b.Context(), Move{Axes: axis.Antennas, To: hw.Pose{LeftAntenna: 170 * deg}}))
		b.SetObserved(false)
		b.succeeds(b.Sleep(b.Context()))
		time.Sleep(time.Second)
		tapped("after every gesture", 0)
		push()
		tapped("asleep", 1)

		b.succeeds(b.Wake(b.Context()))
		time.Sleep(5 * time.Second)
		tapped("after waking", 0)
		push()
		b.sim.Inject(mini.LeftAntenna, sim.Jam)
		tapped("awake", 1)
		time.Sleep(3 * time.Second)
		tapped("while it was held", 0)
		b.isIn(Awake)
		time.Sleep(3 * time.Second)
		if b.Snapshot().Fault == nil {
			b.Error("an antenna that stays stuck is no fault")
		}
	})
}
