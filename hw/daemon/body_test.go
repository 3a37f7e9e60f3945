package daemon

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/daemon/daemontest"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/sim"
)

const deg = hw.Degree

var awake = hw.Pose{Yaw: 20 * deg, LeftAntenna: 10 * deg, RightAntenna: 10 * deg}

type rig struct {
	*testing.T
	sim    *sim.Sim
	peer   *daemontest.Daemon
	client *Client
	body   *Body
}

// onRig runs a test in fake time against a current daemon and an old one.
func onRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	for name, old := range map[string]bool{"current": false, "old": true} {
		t.Run(name, func(t *testing.T) { onVersion(t, old, test) })
	}
}

func onVersion(t *testing.T, old bool, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, sim: sim.New()}
		r.peer = daemontest.New(r.sim, daemontest.Options{Old: old})
		defer r.peer.Close()
		r.client, _ = NewClient(DefaultURL, r.peer.Dial)
		r.body = Open(t.Context(), r.client)
		defer r.body.Close()
		r.until("a first reading", func(_ hw.State, err error) bool { return err == nil })
		test(r)
	})
}

// until reads once a tick until done, and returns how long that took.
func (r *rig) until(what string, done func(hw.State, error) bool) time.Duration {
	r.Helper()
	for start := time.Now(); ; time.Sleep(Period) {
		state, err := r.body.Read()
		if done(state, err) {
			return time.Since(start)
		}
		if time.Since(start) > time.Minute {
			r.Fatalf("waiting for %s: %+v (%v)", what, state, err)
		}
	}
}

func (r *rig) wake() {
	r.Helper()
	from, err := r.body.TorqueOn(r.Context())
	for step := 0; step <= 100 && err == nil; step++ {
		err = r.body.Write(from.Add(awake.Sub(from).Scale(min(float64(step)/75, 1))))
		time.Sleep(Period)
	}
	if yaw := r.sim.Pose().Yaw; err != nil || (yaw-awake.Yaw).Abs() > 3*deg {
		r.Fatalf("woke to a yaw of %v (%v)", yaw, err)
	}
}

// watchSteps returns a function that reports the largest step of any goal so far, within the servos' limits.
func (r *rig) watchSteps() func() hw.Angle {
	var largest atomic.Value
	largest.Store(hw.Angle(0))
	last := mini.Within(r.sim.Joints())
	r.sim.OnGoal(func(goals hw.Joints) {
		goals = mini.Within(goals)
		for i := range goals {
			largest.Store(max(largest.Load().(hw.Angle), (goals[i] - last[i]).Abs()))
		}
		last = goals
	})
	return func() hw.Angle { return largest.Load().(hw.Angle) }
}

func TestWakingFromTheLimpRestHasNoJump(t *testing.T) {
	onRig(t, func(r *rig) {
		largest := r.watchSteps()
		r.wake()
		// Until our first target, a current daemon sends four legs their positions, beyond their limits.
		if refused := r.sim.Counts().RefusedGoals; largest() > 5*deg || refused > 4*4 {
			r.Errorf("a goal stepped by %v, and %d were refused", largest(), refused)
		}
		if state, _ := r.body.Read(); state.Health != [hw.MaxJoints]hw.Health{} || state.Pose.Z < -10*hw.Millimetre {
			r.Errorf("state: %+v", state)
		}
	})
}

func TestABodyTurnedTooFarByHandIsNotSwungBack(t *testing.T) {
	onRig(t, func(r *rig) {
		r.sim.Push(mini.BodyYaw, 178*deg)
		time.Sleep(5 * Period)
		if _, err := r.body.TorqueOn(r.Context()); err == nil || !strings.Contains(err.Error(), "by hand") || r.sim.Counts().Goals > 0 {
			r.Errorf("got %v after %+v", err, r.sim.Counts())
		}
	})
}

func TestItStandsBackWhileAnAppHoldsTheRobot(t *testing.T) {
	onRig(t, func(r *rig) {
		r.wake()
		r.peer.StartApp("hand_tracker")
		if _, err := r.body.TorqueOn(r.Context()); !errors.Is(err, hw.ErrHeld) {
			r.Errorf("TorqueOn: %v", err)
		}
		state, _ := r.body.Read()
		if err := r.body.Write(awake); !errors.Is(err, hw.ErrHeld) || !strings.Contains(state.HeldBy, "hand_tracker") || state.Torque {
			r.Errorf("held by %q; Write: %v", state.HeldBy, err)
		}

		// An eager caller must not get between the parts of the daemon's sleep move.
		r.peer.StopApp()
		r.until("our turn", func(state hw.State, err error) bool { return err == nil && state.HeldBy == "" })
		r.wake()
		time.Sleep(20 * time.Second)
		if state, _ := r.body.Read(); !state.Torque {
			r.Error("the daemon put the robot to sleep after we had resumed")
		}
	})
}

func TestCloseLeavesAnAppsRobotPoweredButAStopDoesNot(t *testing.T) {
	onRig(t, func(r *rig) {
		r.wake()
		r.peer.StartApp("radio")
		time.Sleep(time.Second)
		err := r.body.Close()
		if time.Sleep(5 * Period); err != nil || !r.sim.Torque() {
			r.Errorf("after Close, torque %v (%v)", r.sim.Torque(), err)
		}
		err = r.body.TorqueOff()
		if time.Sleep(5 * Period); err != nil || r.sim.Torque() {
			r.Errorf("after TorqueOff, torque %v (%v)", r.sim.Torque(), err)
		}
	})
}

func TestTheDaemonsOwnSleepIsNotFought(t *testing.T) {
	onRig(t, func(r *rig) {
		r.wake()
		largest := r.watchSteps()
		r.peer.GoToSleep()
		r.until("sleep", func(state hw.State, _ error) bool {
			_ = r.body.Write(awake) // as a caller does that has not noticed
			return !r.sim.Torque() && state.HeldBy == ""
		})
		// The move's own steps reach 3.1°, and two can fall in one cycle. A fight would step by 20° or more.
		if err := r.body.Write(awake); !errors.Is(err, hw.ErrTorqueOff) || largest() > 7*deg {
			r.Errorf("a goal stepped by %v; Write: %v", largest(), err)
		}
		r.wake()
	})
}

func TestAfterAnotherClientsMoveItResumesFromThere(t *testing.T) {
	onRig(t, func(r *rig) {
		r.wake()
		r.peer.GoTo(hw.Pose{Yaw: -30 * deg}, time.Second)
		r.until("the move", func(state hw.State, _ error) bool { return state.HeldBy != "" })
		r.until("its end", func(state hw.State, _ error) bool { return state.HeldBy == "" })
		if pose, err := r.body.TorqueOn(r.Context()); err != nil || (pose.Yaw+30*deg).Abs() > 3*deg {
			r.Errorf("holds a yaw of %v (%v)", pose.Yaw, err)
		}
	})
}

func TestItSurvivesRestarts(t *testing.T) {
	onRig(t, func(r *rig) {
		for _, c := range []struct{ stop, start func() }{
			{r.peer.Crash, r.peer.Restart},
			{func() { _ = r.client.Stop(r.Context(), true) }, func() { _ = r.client.Start(r.Context()) }},
		} {
			r.wake()
			c.stop()
			r.until("an error", func(_ hw.State, err error) bool { return err != nil })
			time.Sleep(time.Minute)
			if _, err := r.body.TorqueOn(r.Context()); err == nil || r.peer.State() == "running" {
				r.Errorf("the daemon is %s; TorqueOn: %v", r.peer.State(), err)
			}
			c.start()
			if took := r.until("a limp robot", func(state hw.State, err error) bool { return err == nil && !state.Torque }); took > 3*time.Second {
				r.Errorf("reconnected after %v", took)
			}
		}
		r.wake()
	})
}

func TestOldJointsAreNoPosition(t *testing.T) {
	onRig(t, func(r *rig) {
		r.wake()
		r.peer.Stall(600 * time.Millisecond)
		r.until("an error", func(_ hw.State, err error) bool { return errors.Is(err, errStale) })
		r.until("it to carry on", func(state hw.State, _ error) bool { return state.Torque })

		r.sim.InjectBus(sim.PowerCut)
		took := r.until("an error", func(_ hw.State, err error) bool { return err != nil && strings.Contains(err.Error(), "motors' power") })
		if took > 1500*time.Millisecond {
			r.Errorf("noticed after %v", took)
		}
	})
}

func TestADaemonThatLostItsServosIsRevivedButNotForEver(t *testing.T) {
	onRig(t, func(r *rig) {
		const start = "/api/daemon/start"
		r.wake()
		r.sim.InjectBus(sim.PowerCut)
		time.Sleep(20 * time.Second)
		r.sim.InjectBus(sim.Sound)
		r.until("a reading", func(_ hw.State, err error) bool { return err == nil })
		if r.sim.Torque() {
			r.Error("the revival powered the servos")
		}
		r.wake()

		time.Sleep(steadySession + 5*time.Second)
		before := r.peer.Requests(start)
		r.sim.InjectBus(sim.PowerCut)
		time.Sleep((maxRevivals + 2) * revivalInterval)
		_, err := r.body.Read()
		if tries := r.peer.Requests(start) - before; tries != maxRevivals || err == nil || !strings.Contains(err.Error(), "restart the daemon") {
			r.Errorf("after %d tries: %v", tries, err)
		}
	})
}

func TestASecondTorqueOnRevivesServosThatTheDaemonThinksPowered(t *testing.T) {
	onRig(t, func(r *rig) {
		r.wake()
		r.sim.InjectBus(sim.PowerCut)
		time.Sleep(100 * time.Millisecond) // too short for the daemon to notice
		r.sim.InjectBus(sim.Sound)
		time.Sleep(3 * time.Second)
		if state, err := r.body.Read(); err != nil || state.Pose.Z > -45*hw.Millimetre {
			r.Fatalf("the head has not sunk: %+v (%v)", state.Pose, err)
		}
		r.wake()
	})
}

func TestALimpRobotIsSeldomAskedAboutButAnAppIsNoticed(t *testing.T) {
	onRig(t, func(r *rig) {
		const status = "/api/daemon/status"
		before := r.peer.Requests(status)
		time.Sleep(20*time.Second + pollInterval)
		if polls := r.peer.Requests(status) - before; polls > 11 {
			r.Errorf("%d polls in 20 s", polls)
		}
		r.peer.StartApp("radio")
		if took := r.until("the app", func(state hw.State, _ error) bool { return state.HeldBy != "" }); took > 2*pollInterval {
			r.Errorf("noticed after %v", took)
		}
	})
}

func TestVersionsThatObeyTargetsDuringAMove(t *testing.T) {
	for version, want := range map[string]bool{"": true, "1.1.4": true, "1.2.2": true, "1.2.2rc1": true, "1.2.3": false, "1.2.13": false, "1.10.0": false} {
		if obeysDuringMoves.MatchString(version) != want {
			t.Errorf("%q: want %v", version, want)
		}
	}
}

func TestAStopThatCouldNotBeSentIsSentLater(t *testing.T) {
	onRig(t, func(r *rig) {
		r.wake()
		r.peer.Crash()
		if r.body.TorqueOff() == nil {
			r.Error("a dead daemon confirmed")
		}
		r.peer.Restart()
		time.Sleep(5 * time.Second)
		_ = r.client.setMode(r.Context(), enabled) // as a Lite's daemon does when it starts
		time.Sleep(5 * Period)
		r.until("the stop", func(hw.State, error) bool { return !r.sim.Torque() })
	})
}

func TestEars(t *testing.T) {
	for _, old := range []bool{false, true} {
		onVersion(t, old, func(r *rig) {
			r.sim.SetVoice(40*deg, true)
			ears := r.client.Ears()
			ears.Voice()
			synctest.Wait()
			if bearing, speaking := ears.Voice(); speaking == old || speaking && (bearing-40*deg).Abs() > deg {
				t.Errorf("old %v: heard %v at %v", old, speaking, bearing)
			}
		})
	}
}

func TestProbe(t *testing.T) {
	onRig(t, func(r *rig) {
		for _, step := range []struct {
			do     func()
			failed string
		}{
			{func() {}, ""},
			{func() { r.peer.StartApp("radio") }, "app lock"},
			{func() { r.sim.InjectBus(sim.PowerCut); time.Sleep(2 * time.Second) }, "daemon"},
			{r.peer.Crash, "daemon"},
		} {
			step.do()
			failed := ""
			for _, check := range r.client.Probe(r.Context()) {
				if !check.OK && check.Remedy != "" {
					failed += check.Name
				}
			}
			if failed != step.failed {
				r.Errorf("%q failed, want %q", failed, step.failed)
			}
		}
	})
}

func FuzzParseSample(f *testing.F) {
	f.Add(`{"control_mode":"disabled","head_joints":[0,1,2,3,4,5,6],"antennas_position":[-3.05,9.5]}`)
	f.Add(`{"control_mode":"enabled","head_joints":[0,null,2,3,4,5,6],"antennas_position":[0,0]}`)
	f.Add(`{"control_mode":"enabled","head_joints":null,"antennas_position":[0,0]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSample([]byte(text))
		if err == nil && (s.mode == "" || s.mode == disabled && s.joints[mini.LeftAntenna].Abs() > 180.001*deg) {
			t.Errorf("read %+v", s)
		}
	})
}
