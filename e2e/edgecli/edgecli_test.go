// Package edgecli tests the edge's commands as an owner runs them.
package edgecli

import (
	"debug/buildinfo"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/daemon/daemontest"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/reachy2/reachy2test"
	"github.com/reachylink/reachy-link/hw/sim"
)

// An owner has an edge that is not started yet, on a servo bus, with a camera command and no relay.
type owner struct {
	*testing.T
	*rig.Edge
	bus *rig.Bus
}

func newOwner(t *testing.T) owner {
	t.Parallel()
	bus, nowhere := rig.StartBus(t), rig.Loopback(rig.FreePort(t))
	o := owner{t, rig.NewEdge(t, rig.EdgeOptions{Relay: "ws://" + nowhere, Bus: bus}), bus}
	picture, err := bus.Capture(t.Context())
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(filepath.Join(o.Home, "view.jpg"), picture, 0o600))
	o.Env = append(o.Env, "REACHY_BACKEND=serial", "REACHY_SERIAL_PORT="+bus.Port, "REACHY_DAEMON_URL=http://"+nowhere,
		"REACHY_RELAY=ws://"+nowhere, "REACHY_CAMERA_COMMAND=cat view.jpg", "REACHY_VOICE_ENABLED=false")
	return o
}

func (o owner) crash() {
	o.Kill()
	o.bus.Unlock(o.T)
}

// runs runs a command, and checks its exit status and some of what it prints.
func (o owner) runs(line string, status int, words string) *rig.Process {
	o.Helper()
	p := o.Subcommand(strings.Fields(line)...)
	if output, got := p.Run(); got != status || !strings.Contains(output, words) {
		o.Fatalf("%s: exit status %d, want %d with %q:\n%s", line, got, status, words, output)
	}
	return p
}

func TestDoMovesTheRobotWithNoEdgeRunningAndLaysItDown(t *testing.T) {
	o := newOwner(t)
	var result struct{ Measured struct{ Yaw float64 } }
	rig.Check(t, json.Unmarshal([]byte(o.runs("do move_head yaw=20", 0, "success").Stdout.String()), &result))
	if yaw := result.Measured.Yaw; yaw < 16 || yaw > 24 || o.bus.Torque() || o.bus.Pose().Z > -40*hw.Millimetre {
		t.Errorf("it measured %v°, and ended with torque %v at %+v", yaw, o.bus.Torque(), o.bus.Pose())
	}
	o.runs("do move_head yaw=200", 1, "yaw must be from -45 to 45")
	o.runs("do move_head yaw 20", 1, "not key=value")
	o.runs("status", 1, "no edge is running")
}

func TestCommandsGoThroughTheRunningEdge(t *testing.T) {
	o := newOwner(t)
	o.Start()
	o.Stderr.Await("No link to the relay")
	o.runs("run", 1, "already running")
	o.runs("release", 1, "already running")
	o.runs("do Move-Head YAW=-20", 0, "success")
	o.runs("do capture_image", 0, "picture-000001.jpg")
	o.runs("status --json", 0, `"motors": "awake"`)
	o.runs("doctor", 1, "in the running edge")

	o.runs("stop a loose cable", 0, "The motors are off")
	if o.bus.Torque() {
		t.Error("the torque is on after the stop")
	}
	o.crash()
	o.runs("do wake", 1, "emergency stop (a loose cable)")
	o.runs("clear-stop", 0, "may move again")

	o.Start()
	o.Stderr.Await("No link to the relay")
	o.runs("do wake", 0, "success")
	o.Signal(syscall.SIGHUP) // as when its terminal closes
	if status := o.Wait(); status != 0 || o.bus.Torque() {
		t.Errorf("exit status %d, torque %v", status, o.bus.Torque())
	}
}

func TestStopReachesMotorsThatADeadEdgeLeftOn(t *testing.T) {
	o := newOwner(t)
	o.Start()
	o.Stderr.Await("No link to the relay")
	o.runs("do wake", 0, "success")
	if o.crash(); !o.bus.Torque() {
		t.Fatal("the servos let go by themselves")
	}
	if o.runs("stop", 0, "The motors are off"); o.bus.Torque() {
		t.Error("the torque is on")
	}
}

func TestUnderAStopADaemonIsNeverAskedForItsSleepMove(t *testing.T) {
	o := newOwner(t)
	daemon := daemontest.New(o.bus.Sim, daemontest.Options{})
	t.Cleanup(daemon.Close)
	pass := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "daemon"})
	pass.Transport = &http.Transport{DialContext: daemon.Dial}
	o.Env = append(o.Env, "REACHY_DAEMON_URL="+rig.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("goto_sleep") == "true" {
			t.Errorf("the daemon was told %s", r.URL)
		}
		pass.ServeHTTP(w, r)
	})))
	o.runs("stop", 0, "The motors are off")
	if daemon.Requests("/api/motors/set_mode/disabled") == 0 || daemon.Requests("/api/daemon/stop") > 0 {
		t.Error("the stop did not go through the daemon")
	}
	if o.runs("do wake", 1, "emergency stop"); daemon.Requests("/api/daemon/stop") == 0 {
		t.Error("the bus was not borrowed")
	}
}

func TestAFaultInTheSettingsDoesNotKeepAStopFromTheRunningEdge(t *testing.T) {
	o := newOwner(t)
	rig.Check(t, os.WriteFile(filepath.Join(o.Home, "half-edited.json5"), []byte("{ idleMotion: "), 0o600))
	o.runs("stop --config half-edited.json5", 1, "cut the robot's power")
	o.Start()
	o.Stderr.Await("No link to the relay")
	o.runs("do wake", 0, "success")
	if o.runs("stop --config half-edited.json5", 0, "The motors are off"); o.bus.Torque() {
		t.Error("the torque is on")
	}
}

func TestTheDoctorNamesEachFaultWithARemedy(t *testing.T) {
	o := newOwner(t)
	o.bus.Inject(mini.Leg3, sim.Silent)
	relay := rig.StartRelay(t)
	var report struct{ Checks []hw.Check }
	rig.Check(t, json.Unmarshal([]byte(o.runs("doctor --json --relay "+relay.URL, 1, `"ok": false`).Stdout.String()), &report))
	want := map[string]bool{"leg 2": true, "leg 3": false, "camera": true, "gestures": true, "relay": true, "clock": true}
	for _, check := range report.Checks {
		if ok, wanted := want[check.Name]; wanted && ok != check.OK || check.OK != (check.Remedy == "") {
			t.Errorf("got %+v", check)
		}
		delete(want, check.Name)
	}
	if len(want) > 0 || o.bus.Counts().Goals > 0 {
		t.Errorf("it did not check %v, or sent %d goals", want, o.bus.Counts().Goals)
	}
}

func TestOnlyTheReachy2sProgramSpeaksGRPC(t *testing.T) {
	t.Parallel()
	built, err := buildinfo.ReadFile(rig.EdgeProgram.Path(t))
	rig.Check(t, err)
	if strings.Contains(built.String(), "google.golang.org/grpc") {
		t.Error("reachy-edge links gRPC")
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	robot := reachy2test.New()
	server := robot.Server()
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	defer server.Stop()
	program := rig.Program{Package: "./edge/cmd/reachy2-edge", OS: runtime.GOOS, Arch: runtime.GOARCH}
	o := owner{T: t, Edge: rig.NewEdge(t, rig.EdgeOptions{Launcher: []string{program.Path(t)}})}
	o.Env = append(o.Env, "REACHY_ADDRESS="+listener.Addr().String())
	o.runs("do move_head yaw=45", 0, "yaw reaches only 29 of the 45")
	o.runs("do turn_body yaw=45", 1, `this Reachy 2 has no action "turn_body"`)
	if robot.Torque() {
		t.Error("the torque is on")
	}
}

func TestTheDemoAnswersAndDrawsTheRobot(t *testing.T) {
	t.Parallel()
	root, err := rig.Root()
	rig.Check(t, err)
	demo := rig.NewProcess(t, "demo", "bash", "scripts/demo.sh")
	for link, target := range map[string]string{
		"scripts/demo.sh": filepath.Join(root, "scripts/demo.sh"), "bin/reachy-edge": rig.EdgeProgram.Path(t), "bin/reachy-relay": rig.RelayProgram.Path(t),
	} {
		rig.Check(t, os.MkdirAll(filepath.Join(demo.Home, filepath.Dir(link)), 0o700))
		rig.Check(t, os.Symlink(target, filepath.Join(demo.Home, link)))
	}
	demo.Env = append(demo.Env, "DEMO_PORT="+strconv.Itoa(rig.FreePort(t)), "DEMO_CONSOLE_PORT="+strconv.Itoa(rig.FreePort(t)))
	demo.StartInTerminal()
	demo.Answer("press Ctrl-C", "look left"+rig.Enter)
	demo.Stdout.Await("motors awake")
	demo.Answer("I looked left", rig.CtrlC)
	if status := demo.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}
