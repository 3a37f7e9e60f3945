package mini_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/dynamixel"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/sim"
)

const deg = hw.Degree

// A rig is the driver on a simulated robot.
type rig struct {
	*testing.T
	sim  *sim.Sim
	body *mini.Body
}

// onRig runs a test in fake time, and checks what must hold whatever happens.
func onRig(t *testing.T, test func(r rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := sim.New()
		body, err := mini.Open("serial", s.Dial)
		if err != nil {
			t.Fatal(err)
		}
		test(rig{t, s, body})
		if counts := s.Counts(); counts.EEPROMWrites > 0 || counts.RefusedGoals > 0 {
			t.Errorf("the servos saw %+v", counts)
		}
	})
}

func (r rig) torqueOn() hw.Pose {
	r.Helper()
	pose, err := r.body.TorqueOn(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	return pose
}

// wake brings the robot to neutral along a straight path of poses.
func (r rig) wake() {
	r.Helper()
	from := r.torqueOn()
	for step := range 150 {
		if err := r.body.Write(from.Add(r.body.Info().Neutral.Sub(from).Scale(min(float64(step)/100, 1)))); err != nil {
			r.Fatalf("step %d: %v", step, err)
		}
		time.Sleep(mini.Period)
	}
}

// readFor reads once a tick for a while, and returns the last outcome.
func (r rig) readFor(d time.Duration) (state hw.State, err error) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(mini.Period) {
		state, err = r.body.Read()
	}
	return state, err
}

// watch samples the true joints every millisecond while do runs.
func (r rig) watch(sample func(before, after hw.Joints), do func()) {
	done := make(chan struct{})
	go func() { defer close(done); do() }()
	for before := r.sim.Joints(); ; {
		select {
		case <-done:
			return
		case <-time.After(time.Millisecond):
		}
		after := r.sim.Joints()
		sample(before, after)
		before = after
	}
}

func (r rig) wantError(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func TestTorqueOnLiftsALimpHeadSlowly(t *testing.T) {
	for name, fault := range map[string]sim.Fault{"servos that drop a goal while limp": sim.Healthy, "servos that keep one": sim.StaleGoal} {
		t.Run(name, func(t *testing.T) {
			onRig(t, func(r rig) {
				for joint := range mini.Servos {
					r.sim.Inject(joint, fault)
				}
				var pose hw.Pose
				var fastest hw.Angle
				r.watch(func(before, after hw.Joints) {
					for i := range after {
						fastest = max(fastest, (after[i]-before[i]).Abs()*1000)
					}
				}, func() { pose, _ = r.body.TorqueOn(r.Context()) })
				if sleep := r.body.Info().Sleep; pose.Z != sleep.Z || pose.Pitch != sleep.Pitch {
					t.Errorf("holds %+v, want the sleep pose", pose)
				}
				if fastest == 0 || fastest > 130*deg {
					t.Errorf("the fastest joint moved at %v a second", fastest)
				}
			})
		})
	}
}

func TestTorqueOnKeepsAHeadThatIsAlreadyHeld(t *testing.T) {
	onRig(t, func(r rig) {
		r.wake()
		r.body, _ = mini.Open("serial", r.sim.Dial) // as after a crash
		if pose := r.torqueOn(); pose.Z < -5*hw.Millimetre || pose.Pitch.Abs() > deg {
			t.Errorf("holds %+v, want neutral", pose)
		}
	})
}

func TestTorqueOnAfterHandling(t *testing.T) {
	for name, pushes := range map[string]map[int]hw.Angle{
		"an antenna that counted a turn and a half": {mini.LeftAntenna: 545 * deg},
		"both antennas nudged past straight down":   {mini.LeftAntenna: 183 * deg, mini.RightAntenna: -184 * deg},
		"antennas left crossed":                     {mini.LeftAntenna: -150 * deg, mini.RightAntenna: 60 * deg},
		"the body wound past its limit":             {mini.BodyYaw: 175 * deg},
		"the body turned sideways":                  {mini.BodyYaw: -90 * deg},
	} {
		t.Run(name, func(t *testing.T) {
			onRig(t, func(r rig) {
				for joint, angle := range pushes {
					r.sim.Push(joint, angle)
				}
				var pose hw.Pose
				var err error
				r.watch(func(before, after hw.Joints) {
					meets := func(inward hw.Angle) bool { return 50*deg < inward && inward < 58*deg }
					if meets(-after[mini.LeftAntenna]) && meets(after[mini.RightAntenna]) {
						t.Errorf("the antennas meet at %v", after[mini.RightAntenna])
					}
					for i := range after {
						if step := (after[i] - before[i]).Near(0).Abs(); step*1000 > mini.Servos[i].Speed/2 {
							t.Errorf("%s moves at %v a second", mini.Servos[i].Name, step*1000)
						}
					}
				}, func() { pose, err = r.body.TorqueOn(r.Context()) })
				limits := r.body.Info().Limits
				if _, ok := mini.Solve(pose); err != nil || !ok || pose != pose.Clamp(limits.Min, limits.Max) {
					t.Errorf("holds %+v (%v)", pose, err)
				}
			})
		})
	}
}

func TestUnfitRobotsStayLimp(t *testing.T) {
	for want, spoil := range map[string]func(*sim.Sim){
		"power supply":                  func(s *sim.Sim) { s.InjectBus(sim.PowerCut) },
		"leg 4: servo 14: no answer":    func(s *sim.Sim) { s.Inject(mini.Leg4, sim.Silent) },
		"leg 2 has only 5.1 V":          func(s *sim.Sim) { s.SetRegister(mini.Leg2, dynamixel.InputVoltage, 51) },
		"leg 5 is at 75 °C":             func(s *sim.Sim) { s.Inject(mini.Leg5, sim.Overheat) },
		"leg 1 has homing offset 0":     func(s *sim.Sim) { s.SetRegister(mini.Leg1, dynamixel.HomingOffset, 0) },
		"body is not in position mode":  func(s *sim.Sim) { s.SetRegister(mini.BodyYaw, dynamixel.OperatingMode, 1) },
		"leg 6 is not in the factory's": func(s *sim.Sim) { s.SetRegister(mini.Leg6, dynamixel.DriveMode, 4) },
		"leg 3 is 42.0° beyond":         func(s *sim.Sim) { s.Push(mini.Leg3, -90*deg); s.Inject(mini.Leg3, sim.Jam) },
	} {
		t.Run(want, func(t *testing.T) {
			onRig(t, func(r rig) {
				spoil(r.sim)
				_, err := r.body.TorqueOn(r.Context())
				r.wantError(err, want)
				if r.sim.Torque() || r.sim.Counts().Goals > 0 {
					t.Error("the servos were driven")
				}
				failed := 0
				for _, check := range r.body.Probe() {
					if !check.OK && check.Remedy != "" {
						failed++
					}
				}
				if failed != 1 {
					t.Errorf("the probe found %d faults: %+v", failed, r.body.Probe())
				}
			})
		})
	}
}

func TestProbeOfAHealthyRobot(t *testing.T) {
	onRig(t, func(r rig) {
		checks := r.body.Probe()
		for _, check := range checks {
			if !check.OK {
				t.Errorf("%+v", check)
			}
		}
		if len(checks) != 10 || r.sim.Torque() {
			t.Errorf("%d checks, torque %v", len(checks), r.sim.Torque())
		}
	})
}

func TestCancellingTorqueOnIsPrompt(t *testing.T) {
	for after := time.Duration(0); after < 700*time.Millisecond; after += 13 * time.Millisecond {
		onRig(t, func(r rig) {
			ctx, cancel := context.WithTimeout(r.Context(), after)
			defer cancel()
			start := time.Now()
			_, err := r.body.TorqueOn(ctx)
			if late := time.Since(start) - after; !errors.Is(err, context.DeadlineExceeded) || r.sim.Torque() || late > 15*time.Millisecond {
				t.Errorf("cancelled after %v: %v, %v late, torque %v", after, err, late, r.sim.Torque())
			}
		})
	}
}

func TestTheVoltageErrorAloneIsNoAlarm(t *testing.T) {
	onRig(t, func(r rig) {
		r.wake()
		state, err := r.body.Read()
		want := hw.Health{Temperature: hw.Known[hw.Celsius](34), Voltage: hw.Known[hw.Volts](7.3), Faults: hw.Known(hw.FaultVoltage)}
		if err != nil || !state.Torque || state.Health[mini.Leg3] != want || r.sim.Counts().Reboots > 0 {
			t.Errorf("got %+v (%v) after %+v", state, err, r.sim.Counts())
		}
	})
}

func TestAJamShowsInTheJoints(t *testing.T) {
	onRig(t, func(r rig) {
		r.sim.Inject(mini.LeftAntenna, sim.Jam)
		r.wake()
		state, err := r.body.Read()
		if lag := state.Joints[mini.LeftAntenna] - 10*deg; err != nil || lag < mini.Servos[mini.LeftAntenna].Lag {
			t.Errorf("the antenna lags by %v (%v)", lag, err)
		}
	})
}

func TestTorqueOnRevivesAnOverloadedServo(t *testing.T) {
	onRig(t, func(r rig) {
		r.wake()
		r.sim.Inject(mini.Leg2, sim.Overload)
		if state, _ := r.readFor(150 * time.Millisecond); state.Health[mini.Leg2].Faults.Value.Serious() != hw.FaultOverload {
			t.Errorf("health: %+v", state.Health[mini.Leg2])
		}
		r.torqueOn()
		state, err := r.body.Read()
		if err != nil || !state.Torque || state.Health[mini.Leg2].Faults.Value.Serious() != 0 || r.sim.Counts().Reboots != 1 {
			t.Errorf("got %+v (%v) after %+v", state, err, r.sim.Counts())
		}
		if gain := r.sim.Register(mini.Leg2, dynamixel.PositionP); gain != 300 {
			t.Errorf("its gain is %d", gain)
		}
	})
}

func TestAfterAnOutageTheBodyIsLimpUntilAsked(t *testing.T) {
	for name, fault := range map[string]sim.BusFault{"garbled": sim.Garbled, "power cut": sim.PowerCut, "unplugged": sim.Unplugged} {
		t.Run(name, func(t *testing.T) {
			onRig(t, func(r rig) {
				r.wake()
				r.sim.InjectBus(fault)
				if state, err := r.readFor(2 * time.Second); err == nil || state != (hw.State{}) {
					t.Errorf("read %+v (%v)", state, err)
				}
				r.sim.InjectBus(sim.Sound)
				if state, err := r.readFor(time.Second); err != nil || state.Torque || r.sim.Torque() {
					t.Errorf("torque %v, truly %v (%v)", state.Torque, r.sim.Torque(), err)
				}
				if err := r.body.Write(hw.Pose{}); !errors.Is(err, hw.ErrTorqueOff) {
					t.Errorf("Write: %v", err)
				}
				r.wake()
			})
		})
	}
}

func TestABriefGlitchOrNoiseChangesNothing(t *testing.T) {
	onRig(t, func(r rig) {
		r.sim.InjectBus(sim.Noisy)
		r.wake()
		r.sim.InjectBus(sim.Garbled)
		_, err := r.readFor(200 * time.Millisecond)
		r.wantError(err, "no answer")
		r.sim.InjectBus(sim.Sound)
		if state, err := r.body.Read(); err != nil || !state.Torque {
			t.Errorf("torque %v (%v)", state.Torque, err)
		}
	})
}

func TestOneServosBrownoutRestsThemAll(t *testing.T) {
	onRig(t, func(r rig) {
		r.wake()
		r.sim.Inject(mini.Leg6, sim.Brownout)
		if state, err := r.readFor(600 * time.Millisecond); err != nil || state.Torque || r.sim.Torque() {
			t.Errorf("torque %v, truly %v (%v)", state.Torque, r.sim.Torque(), err)
		}
	})
}

func TestOneSilentServoRestsTheOthers(t *testing.T) {
	onRig(t, func(r rig) {
		r.wake()
		r.sim.Inject(mini.Leg3, sim.Silent)
		_, err := r.readFor(2 * time.Second)
		r.wantError(err, "leg 3", "cable")
		if r.sim.Register(mini.Leg4, dynamixel.TorqueEnable) != 0 {
			t.Error("leg 4 is still powered")
		}
	})
}

func TestCloseLeavesTheServosAsFound(t *testing.T) {
	onRig(t, func(r rig) {
		r.wake()
		err := r.body.Close()
		velocity, acceleration := r.sim.Register(mini.Leg1, dynamixel.ProfileVelocity), r.sim.Register(mini.Leg1, dynamixel.ProfileAcceleration)
		if err != nil || r.sim.Torque() || velocity != 0 || acceleration != 0 {
			t.Errorf("torque %v, profile %d and %d (%v)", r.sim.Torque(), velocity, acceleration, err)
		}
	})
}

func TestCloseOnAGarbledBusIsQuickAndHonest(t *testing.T) {
	onRig(t, func(r rig) {
		r.wake()
		r.sim.InjectBus(sim.Garbled)
		start := time.Now()
		r.wantError(r.body.Close(), "no answer")
		if took := time.Since(start); took > 250*time.Millisecond || r.sim.Torque() {
			t.Errorf("took %v, torque %v", took, r.sim.Torque())
		}
	})
}

func TestSolveKeepsTheTwistLimit(t *testing.T) {
	for pose, want := range map[hw.Pose]bool{
		{Yaw: 45 * deg, BodyYaw: -20 * deg}:                           true,
		{Yaw: 45 * deg, BodyYaw: -40 * deg}:                           false,
		{Yaw: 180 * deg, BodyYaw: 160 * deg}:                          false,
		{Yaw: 175 * deg, BodyYaw: 160 * deg}:                          true,
		{Yaw: 64.9 * deg, Roll: -10 * deg, Pitch: 10 * deg, Z: -0.01}: false, // the daemon would turn the body
		{Roll: 50 * deg}:         false,
		{LeftAntenna: 181 * deg}: false,
		{X: -0.018896, Y: -0.027192, Z: -0.055556, Yaw: -0.9, Roll: -0.2059}: false,
	} {
		if _, got := mini.Solve(pose); got != want {
			t.Errorf("%+v: reachable is %v", pose, got)
		}
	}
}

func tick(body hw.Body) error {
	if _, err := body.Read(); err != nil {
		return err
	}
	return body.Write(body.Info().Sleep)
}

func TestATickAllocatesNothing(t *testing.T) {
	onRig(t, func(r rig) {
		r.torqueOn()
		allocations := testing.AllocsPerRun(300, func() {
			if err := tick(r.body); err != nil {
				t.Error(err)
			}
		})
		if allocations > 0 {
			t.Errorf("%v allocations a tick", allocations)
		}
	})
}

// A replay is a port that gives each instruction the reply that it got the first time, at once.
type replay struct {
	dynamixel.Port
	replies map[string][]byte // nil until recording starts
	pending []byte
}

func (p *replay) Write(data []byte) (int, error) {
	if p.replies == nil {
		return p.Port.Write(data)
	}
	reply, ok := p.replies[string(data)]
	if !ok {
		reply = make([]byte, 512)
		_, _ = p.Port.Write(data)
		n, _ := p.Port.Read(reply)
		reply = reply[:n]
		p.replies[string(data)] = reply
	}
	p.pending = reply
	return len(data), nil
}

func (p *replay) Read(data []byte) (int, error) {
	if p.replies == nil {
		return p.Port.Read(data)
	}
	return copy(data, p.pending), nil
}

// BenchmarkTick is the driver's own work in a tick, kinematics included, without the wire's time.
func BenchmarkTick(b *testing.B) {
	port := &replay{}
	port.Port, _ = sim.New().Dial()
	body, _ := mini.Open("serial", func() (dynamixel.Port, error) { return port, nil })
	if _, err := body.TorqueOn(b.Context()); err != nil {
		b.Fatal(err)
	}
	port.replies = map[string][]byte{}
	b.ReportAllocs()
	for b.Loop() {
		if err := tick(body); err != nil {
			b.Fatal(err)
		}
	}
}
