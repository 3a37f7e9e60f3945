package backend

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/daemon/daemontest"
	"github.com/reachylink/reachy-link/hw/dynamixel"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/serialport"
	"github.com/reachylink/reachy-link/hw/sim"
)

const bootUnit = "etc/systemd/system/multi-user.target.wants/reachy-mini-daemon.service"

// A rig is a computer with a robot on a port that one program at a time can open.
type rig struct {
	*testing.T
	sim      *sim.Sim
	files    fstest.MapFS
	config   Config
	daemon   atomic.Pointer[daemontest.Daemon]
	portOpen atomic.Bool
	opens    atomic.Int32 // by us, or tries to
	noPort   bool
}

func onRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		r := &rig{T: t, sim: sim.New(), files: fstest.MapFS{}, config: Config{StateDir: dir + "/state", CameraSocket: dir + "/camera"}}
		test(r)
		if d := r.daemon.Load(); d != nil {
			d.Close()
		}
		time.Sleep(time.Minute) // for idle connections to close
	})
}

type lockedPort struct {
	dynamixel.Port
	open *atomic.Bool
}

func (p lockedPort) Close() error { p.open.Store(false); return p.Port.Close() }

func (r *rig) openPort() (dynamixel.Port, error) {
	if !r.portOpen.CompareAndSwap(false, true) {
		return nil, serialport.ErrBusy
	}
	port, err := r.sim.Dial()
	return lockedPort{port, &r.portOpen}, err
}

func (r *rig) startDaemon() *daemontest.Daemon {
	d := daemontest.New(r.sim, daemontest.Options{Port: r.openPort})
	r.daemon.Store(d)
	return d
}

func (r *rig) setup(kind string) *setup {
	r.Helper()
	r.config.Kind = kind
	s, err := newSetup(r.config, computer{
		root: r.files,
		lookPath: func(program string) (string, error) {
			if r.files["usr/bin/"+program] == nil {
				return "", exec.ErrNotFound
			}
			return program, nil
		},
		dialDaemon: func(ctx context.Context, network, address string) (net.Conn, error) {
			if d := r.daemon.Load(); d != nil {
				return d.Dial(ctx, network, address)
			}
			return nil, errors.New("connection refused")
		},
		openPort: func(string) (dynamixel.Port, error) {
			if r.opens.Add(1); r.noPort {
				return nil, serialport.ErrNotFound
			}
			return r.openPort()
		},
	})
	r.must(err)
	return s
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) openAwake(kind string) hw.Body {
	r.Helper()
	robot, err := r.setup(kind).open(r.Context())
	r.must(err)
	_, err = robot.Body.TorqueOn(r.Context())
	r.must(err)
	return robot.Body
}

// wantRepaid checks that the daemon has the bus, with the servos as it expects them.
func (r *rig) wantRepaid() {
	r.Helper()
	state, profile := r.daemon.Load().State(), r.sim.Register(mini.Leg1, dynamixel.ProfileVelocity)
	if owes := r.setup(Auto).owesBus(); state != "running" || owes || profile != 0 {
		r.Errorf("the daemon is %s, the profile %d, and the loan noted is %v", state, profile, owes)
	}
}

func TestAutoWaitsForADaemonThatIsInstalled(t *testing.T) {
	for _, sign := range []string{bootUnit, "venvs/mini_daemon", "usr/bin/reachy-mini-daemon"} {
		onRig(t, func(r *rig) {
			r.files[sign] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("elsewhere")}
			robot, err := r.setup("").open(r.Context())
			r.must(err)
			defer robot.Body.Close()
			if _, err := robot.Body.Read(); err == nil || !strings.Contains(err.Error(), "daemon does not answer") {
				t.Errorf("%s: Read: %v", sign, err)
			}
			r.startDaemon()
			time.Sleep(3 * time.Second)
			if _, err := robot.Body.Read(); err != nil || r.opens.Load() > 0 {
				t.Errorf("%s: opened the port %d times; Read: %v", sign, r.opens.Load(), err)
			}
		})
	}
}

func TestAutoPrefersADaemonThenTheBusAndNeverTheSimulator(t *testing.T) {
	onRig(t, func(r *rig) {
		r.noPort = true
		_, err := r.setup(Auto).open(r.Context())
		for _, tried := range []string{"127.0.0.1:8000", "1a86:55d3", "--backend sim"} {
			if err == nil || !strings.Contains(err.Error(), tried) {
				t.Errorf("got %v, want it to name %s", err, tried)
			}
		}
		r.noPort = false
		for _, want := range []string{Serial, Daemon} {
			body := r.openAwake(" Auto")
			if got := body.Info().Backend; got != want {
				t.Errorf("chose %s, want %s", got, want)
			}
			r.must(body.Close())
			if want == Serial {
				r.startDaemon()
			}
		}
	})
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, config := range map[string]Config{`"usb"`: {Kind: "usb"}, `"robot:8000"`: {Kind: Sim, DaemonURL: "robot:8000"}} {
		if _, err := Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSerialBorrowsTheBusAndGivesItBack(t *testing.T) {
	onRig(t, func(r *rig) {
		r.files[bootUnit] = &fstest.MapFile{}
		time.AfterFunc(20*time.Second, func() { r.startDaemon() }) // it boots later than we do
		body := r.openAwake(Serial)
		if state := r.daemon.Load().State(); state != "stopped" || r.opens.Load() != 1 {
			t.Errorf("the daemon is %s, and the port was tried %d times", state, r.opens.Load())
		}
		if err := r.setup(Serial).giveBack(r.Context()); !errors.Is(err, serialport.ErrBusy) || !r.sim.Torque() {
			t.Errorf("a live borrower's bus was given back: %v", err)
		}
		r.must(body.Close())
		r.wantRepaid()
	})
}

// underDaemon has a daemon hold the robot's head up.
func (r *rig) underDaemon() (upright hw.Pose) {
	d := r.startDaemon()
	time.Sleep(time.Second)
	body := r.openAwake(Daemon)
	d.GoTo(body.Info().Neutral, time.Second)
	time.Sleep(2 * time.Second)
	r.Cleanup(func() { body.Close() })
	return r.sim.Pose()
}

func TestAnEmergencyStopBesideADaemonPlaysNoSleepMove(t *testing.T) {
	for name, c := range map[string]struct {
		open func(*setup, context.Context) (hw.Robot, error)
		app  bool
	}{
		"the stop":                      {open: (*setup).openToStop},
		"the stop, while an app drives": {open: (*setup).openToStop, app: true},
		"a start while the stop holds":  {open: func(s *setup, ctx context.Context) (hw.Robot, error) { s.Stopped = true; return s.open(ctx) }},
	} {
		t.Run(name, func(t *testing.T) {
			onRig(t, func(r *rig) {
				upright := r.underDaemon()
				if c.app {
					r.daemon.Load().StartApp("radio")
				}
				robot, err := c.open(r.setup(Serial), r.Context())
				r.must(err)
				if now := r.sim.Pose(); now.Z < upright.Z-hw.Millimetre {
					t.Errorf("the head went from %+v to %+v before the torque could be turned off", upright, now)
				}
				r.must(robot.Body.TorqueOff())
				if time.Sleep(50 * time.Millisecond); r.sim.Torque() { // a turn of the daemon's loop
					t.Error("the servos are still powered")
				}
				r.must(robot.Body.Close())
				r.wantRepaid()
			})
		})
	}
}

func TestAnEmergencyStopDoesNotWaitForADaemonThatHasDied(t *testing.T) {
	onRig(t, func(r *rig) {
		r.files[bootUnit] = &fstest.MapFile{}
		began := time.Now()
		robot, err := r.setup(Serial).openToStop(r.Context())
		r.must(err)
		r.must(errors.Join(robot.Body.TorqueOff(), robot.Body.Close()))
		if took := time.Since(began); took > time.Second {
			t.Errorf("it took %v", took)
		}
	})
}

func TestTheBusIsNotTakenFromAnApp(t *testing.T) {
	onRig(t, func(r *rig) {
		r.startDaemon().StartApp("radio")
		if _, err := r.setup(Serial).open(r.Context()); !errors.Is(err, hw.ErrHeld) || r.opens.Load() > 0 {
			t.Errorf("got %v after %d tries of the port", err, r.opens.Load())
		}
		r.wantRepaid()
	})
}

func TestAFailedOpenGivesTheBusBack(t *testing.T) {
	onRig(t, func(r *rig) {
		r.startDaemon()
		r.noPort = true
		if _, err := r.setup(Serial).open(r.Context()); !errors.Is(err, serialport.ErrNotFound) {
			t.Errorf("got %v", err)
		}
		r.wantRepaid()

		ctx, cancel := context.WithTimeout(r.Context(), 100*time.Millisecond) // while the daemon lets go
		defer cancel()
		if _, err := r.setup(Serial).open(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		r.wantRepaid()
	})
}

func TestADaemonThatSomebodyElseStoppedStaysStopped(t *testing.T) {
	onRig(t, func(r *rig) {
		d := r.startDaemon()
		r.must(r.setup(Auto).daemon.Stop(r.Context(), true))
		r.must(r.openAwake(Serial).Close())
		r.must(r.setup(Auto).giveBack(r.Context()))
		if d.State() != "stopped" {
			t.Errorf("the daemon is %s", d.State())
		}
	})
}

func TestAfterACrashTheBusIsGivenBack(t *testing.T) {
	for name, next := range map[string]func(r *rig){
		"by the stop step":         func(r *rig) { r.must(r.setup(Serial).giveBack(r.Context())) },
		"by a start on the daemon": func(r *rig) { r.must(r.openAwake(Auto).Close()); time.Sleep(time.Second) },
		"by the next serial run":   func(r *rig) { r.must(r.openAwake(Serial).Close()) },
	} {
		t.Run(name, func(t *testing.T) {
			onRig(t, func(r *rig) {
				r.startDaemon()
				r.openAwake(Serial)
				r.portOpen.Store(false) // the process dies
				if check := r.setup(Daemon).probe(r.Context())[0]; check.OK || !strings.Contains(check.Remedy, "release") {
					t.Errorf("the probe finds %+v", check)
				}
				next(r)
				r.wantRepaid()
				if r.sim.Torque() {
					t.Error("the servos are still powered")
				}
			})
		})
	}
}

func TestProbeTakesTheBusFromNobody(t *testing.T) {
	names := func(checks []hw.Check) (passed string) {
		for _, check := range checks {
			if check.OK {
				passed += check.Name + ","
			}
		}
		return passed
	}
	onRig(t, func(r *rig) {
		if passed := names(r.setup(Sim).probe(r.Context())); !strings.HasSuffix(passed, "left antenna,head,camera,volume,") {
			t.Errorf("on the simulator: %s", passed)
		}
		if passed := names(r.setup(Serial).probe(r.Context())); !strings.HasPrefix(passed, "body,leg 1,") || r.portOpen.Load() {
			t.Errorf("on the bus: %s", passed)
		}
		r.startDaemon()
		if passed := names(r.setup(Serial).probe(r.Context())); passed != "daemon,app lock,servos,head,volume," {
			t.Errorf("beside a daemon: %s", passed)
		}
		r.wantRepaid()
	})
}
