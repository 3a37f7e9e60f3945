// Package backend chooses how to reach a Reachy Mini, and puts its body and devices together.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/camera"
	"github.com/reachylink/reachy-link/hw/daemon"
	"github.com/reachylink/reachy-link/hw/dynamixel"
	"github.com/reachylink/reachy-link/hw/serialport"
	"github.com/reachylink/reachy-link/hw/sim"
)

// The kinds of backend.
const (
	Auto   = "auto" // the daemon where it is installed or answers, else the serial bus
	Daemon = "daemon"
	Serial = "serial"
	Sim    = "sim"
)

// Config says which robot to open. An empty field takes its default.
type Config struct {
	Kind       string // Auto by default
	SerialPort string // found by default
	DaemonURL  string // daemon.DefaultURL by default
	// StateDir is where a loan of the daemon's bus is noted, so that it is repaid after a crash.
	StateDir string
	// CameraCommand is a shell command that writes one JPEG to its standard output. It replaces
	// the backend's own camera.
	CameraCommand string
	CameraSocket  string // camera.DaemonSocket by default
	// CameraForbidden keeps Probe from taking a picture.
	CameraForbidden bool
	// Stopped says that an emergency stop holds, so that not even the daemon may move the robot.
	Stopped bool
	Log     *log.Logger
}

// Open opens the robot and moves nothing, except that a daemon which lends us its bus first puts
// the robot to sleep, unless it is Stopped. Closing the body gives that bus back.
func Open(ctx context.Context, config Config) (hw.Robot, error) {
	s, err := newSetup(config, thisComputer)
	if err != nil {
		return hw.Robot{}, err
	}
	return s.open(ctx)
}

// OpenToStop is Open for an emergency stop. It moves nothing and waits for no handover: a daemon
// that has the bus keeps it, and is the way to the motors.
func OpenToStop(ctx context.Context, config Config) (hw.Robot, error) {
	s, err := newSetup(config, thisComputer)
	if err != nil {
		return hw.Robot{}, err
	}
	return s.openToStop(ctx)
}

// A computer is all that this package touches outside the process.
type computer struct {
	root       fs.FS
	lookPath   func(program string) (string, error)
	dialDaemon daemon.DialFunc
	openPort   func(path string) (dynamixel.Port, error)
}

var thisComputer = computer{root: os.DirFS("/"), lookPath: exec.LookPath, openPort: serialport.Open}

type setup struct {
	Config
	computer
	daemon *daemon.Client
}

func newSetup(config Config, on computer) (*setup, error) {
	config.Kind = cmp.Or(strings.ToLower(strings.TrimSpace(config.Kind)), Auto)
	if !slices.Contains([]string{Auto, Daemon, Serial, Sim}, config.Kind) {
		return nil, fmt.Errorf("the backend is %q, and should be auto, daemon, serial or sim", config.Kind)
	}
	config.DaemonURL = cmp.Or(config.DaemonURL, daemon.DefaultURL)
	config.Log = cmp.Or(config.Log, log.New(io.Discard))
	client, err := daemon.NewClient(config.DaemonURL, on.dialDaemon)
	return &setup{config, on, client}, err
}

func (s *setup) open(ctx context.Context) (robot hw.Robot, err error) {
	switch kind := s.choose(ctx); kind {
	case Sim:
		robot = sim.New().Robot()
	case Daemon:
		if err := s.giveBack(ctx); err != nil {
			s.Log.Warn("could not give the servo bus back to the daemon after a crash", "err", err)
		}
		robot = s.devices(kind)
		robot.Body = daemon.Open(ctx, s.daemon)
	case Serial:
		robot = s.devices(kind)
		if robot.Body, err = s.openSerial(ctx); err != nil {
			return hw.Robot{}, s.explain(err)
		}
	}
	if s.CameraCommand != "" {
		robot.Camera = camera.NewCommand(s.CameraCommand)
	}
	return robot, nil
}

func (s *setup) openToStop(ctx context.Context) (hw.Robot, error) {
	if s.choose(ctx) != Serial {
		return s.open(ctx)
	}
	if s.daemon.Local() {
		if status, err := s.daemon.Status(ctx); err == nil && status.HoldsBus() || errors.Is(err, context.DeadlineExceeded) {
			return hw.Robot{Body: daemon.Open(ctx, s.daemon)}, nil
		}
	}
	body, err := s.openBus()
	if err != nil {
		return hw.Robot{}, s.explain(err)
	}
	if !s.owesBus() {
		return hw.Robot{Body: body}, nil
	}
	body.Adopt()
	return hw.Robot{Body: borrowed{body, s}}, nil
}

// choose resolves Auto. It never picks the simulator, and never the bus where a daemon may yet
// start: we boot faster than it does.
func (s *setup) choose(ctx context.Context) string {
	if s.Kind != Auto {
		return s.Kind
	}
	_, missing := s.lookPath("reachy-mini-daemon")
	if missing == nil || s.has("venvs/mini_daemon") || s.daemonStartsAtBoot() || !s.daemon.Local() {
		return Daemon
	}
	// A server that takes the connection and then says nothing may be a daemon that is busy.
	if _, err := s.daemon.Status(ctx); err == nil || errors.Is(err, context.DeadlineExceeded) {
		return Daemon
	}
	return Serial
}

func (s *setup) daemonStartsAtBoot() bool {
	return s.has("etc/systemd/system/multi-user.target.wants/reachy-mini-daemon.service")
}

func (s *setup) has(path string) bool {
	_, err := fs.Lstat(s.root, path)
	return err == nil
}

// explain adds, to a failure to open the bus, what else was tried.
func (s *setup) explain(err error) error {
	if s.Kind != Auto {
		return err
	}
	return fmt.Errorf("found no robot: no Reachy Mini daemon is installed or answers at %s, and for the servo bus: %w. To try without a robot, use --backend sim", s.DaemonURL, err)
}
