// Package config is the edge's settings. docs/edge.md lists them.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/log"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/internal/settings"
)

const longestHeartbeat = settings.Millis(link.DefaultHeartbeat / time.Millisecond)

// DefaultFile is read when no file is named, if it exists.
const DefaultFile settings.Path = "~/.config/reachy-link/edge.json5"

// Config is every setting. After Load its paths are absolute.
type Config struct {
	Relay     string          `json:"relay" flag:"relay"`
	Token     settings.Secret `json:"token" flag:"token"`
	Heartbeat settings.Millis `json:"heartbeatMs"`

	Backend        string `json:"backend" flag:"backend"`
	SerialPort     string `json:"serialPort" flag:"serial-port"`
	DaemonURL      string `json:"daemonUrl" flag:"daemon-url"`
	Reachy2Address string `json:"reachy2Address" env:"ADDRESS" flag:"address"`
	CameraCommand  string `json:"cameraCommand" flag:"camera-command"`
	VideoCommand   string `json:"videoCommand" flag:"video-command"`
	VideoKilobits  int    `json:"videoKbps"`

	// Camera and Microphone are false to forbid the device, whoever asks for it.
	Camera     bool `json:"camera" flag:"camera"`
	Microphone bool `json:"microphone" flag:"microphone"`

	IdleMotion bool            `json:"idleMotion" flag:"idle-motion"`
	SleepAfter settings.Millis `json:"sleepAfterMs"`
	// Gestures is the folder of the owner's emotions and dances.
	Gestures settings.Path `json:"gestures"`
	// RecordedMoves is the Hugging Face cache that holds Pollen's recordings.
	RecordedMoves settings.Path `json:"recordedMoves"`
	KeepPictures  int           `json:"keepPictures"`

	Voice  Voice  `json:"voice"`
	Update Update `json:"update"`

	StateDir settings.Path `json:"stateDir" flag:"state-dir"`
	LogLevel string        `json:"logLevel" flag:"log-level"`
}

// Default returns the settings of an edge that was given none.
func Default() Config {
	return Config{
		Relay:         "ws://127.0.0.1:18790/desktop-robot",
		Heartbeat:     longestHeartbeat,
		Backend:       "auto",
		VideoKilobits: 1200,
		Camera:        true,
		Microphone:    true,
		IdleMotion:    true,
		SleepAfter:    settings.Millis(10 * time.Minute / time.Millisecond),
		Gestures:      "~/.config/reachy-link/gestures",
		RecordedMoves: "~/.cache/huggingface/hub",
		KeepPictures:  20,
		Voice:         defaultVoice(),
		Update:        defaultUpdate(),
		StateDir:      "~/.local/state/reachy-edge",
		LogLevel:      "info",
	}
}

// Load reads the settings from flags, which may be nil, the environment and the file at path. An
// empty path means $REACHY_EDGE_CONFIG, else DefaultFile. With an error comes what could be read,
// so that an emergency stop can still look for the control socket.
func Load(path string, flags *pflag.FlagSet) (*Config, error) {
	named := settings.Path(cmp.Or(path, os.Getenv("REACHY_EDGE_CONFIG")))
	path, err := cmp.Or(named, DefaultFile).Expand()
	var tree settings.Tree
	if err == nil {
		tree, err = settings.ReadFile(path)
	}
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if _, unread := errors.AsType[*fs.PathError](err); unread {
		err = fmt.Errorf("%w; check --config or REACHY_EDGE_CONFIG, which name the settings file", err)
	}
	c := Default()
	fault := cmp.Or(settings.Load(&c, tree, flags), c.finish(filepath.Dir(path), flags != nil && flags.Changed("state-dir")))
	if fault != nil && tree != nil {
		fault = fmt.Errorf("%s: %w", path, fault)
	}
	return &c, cmp.Or(err, fault)
}

// finish checks the settings, and makes their paths absolute. A relative one starts at dir, the
// file's folder, unless it was typed on the command line.
func (c *Config) finish(dir string, stateDirTyped bool) error {
	var errs []error
	c.Backend = strings.ToLower(strings.TrimSpace(c.Backend))
	if _, err := log.ParseLevel(c.LogLevel); err != nil {
		errs = append(errs, errors.New("logLevel must be debug, info, warn or error"))
	}
	if c.SleepAfter != 0 && (c.SleepAfter < 1000 || c.SleepAfter > 2e9) {
		errs = append(errs, errors.New("sleepAfterMs must be from 1000 to 2000000000, or 0 to stay awake"))
	}
	if c.Heartbeat < 100 || c.Heartbeat > longestHeartbeat {
		errs = append(errs, fmt.Errorf("heartbeatMs must be from 100 to %d", longestHeartbeat))
	}
	if c.KeepPictures < 0 || c.KeepPictures > 10_000 {
		errs = append(errs, errors.New("keepPictures must be from 0 to 10000"))
	}
	if c.VideoKilobits < 100 || c.VideoKilobits > 10_000 {
		errs = append(errs, errors.New("videoKbps must be from 100 to 10000"))
	}
	if c.StateDir == "" {
		errs = append(errs, errors.New("stateDir must name a folder"))
	}
	errs = append(errs, c.Voice.finish(), c.Update.check(), resolve(&c.Gestures, dir), resolve(&c.RecordedMoves, dir))
	if stateDirTyped {
		dir = "."
	}
	return errors.Join(append(errs, resolve(&c.StateDir, dir))...)
}

func resolve(setting *settings.Path, dir string) error {
	path, err := setting.Expand()
	if err != nil || path == "" {
		return err
	}
	if !filepath.IsAbs(path) {
		path, err = filepath.Abs(filepath.Join(dir, path))
	}
	*setting = settings.Path(path)
	return err
}

// InState returns the path of a file in the state folder.
func (c *Config) InState(name string) string { return filepath.Join(string(c.StateDir), name) }

// ControlSocket is where the running edge answers other commands.
func (c *Config) ControlSocket() string { return c.InState("edge.sock") }
