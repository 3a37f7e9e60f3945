package rig

import (
	"encoding/json"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Settings are entries of the relay's file by dotted path, such as "relay.runtime.kind".
type Settings map[string]any

// RobotChannel starts the paths of the robots' settings.
const RobotChannel = "channels.desktop-robot."

// A Relay is a reachy-relay serve process.
type Relay struct {
	*Process
	Port       int    // of the robots' door
	URL        string // that robots dial
	Console    string // the URL of the console, /api and /mcp
	MediaPort  int
	ConfigFile string
	StateDir   string

	settings Settings
}

// StartRelay starts a relay and waits until it listens. Later settings win.
func StartRelay(t T, settings ...Settings) *Relay {
	t.Helper()
	r := NewRelay(t, settings...)
	r.Start()
	return r
}

// NewRelay prepares a relay and its settings file. It does not start it.
func NewRelay(t T, settings ...Settings) *Relay {
	t.Helper()
	r := &Relay{Process: NewProcess(t, "relay"), Port: FreePort(t)}
	r.URL = "ws://" + Loopback(r.Port) + "/desktop-robot"
	r.ConfigFile, r.StateDir = filepath.Join(r.Home, "relay.json5"), filepath.Join(r.Home, "state")
	r.Command = []string{RelayProgram.Path(t), "serve", "--config", r.ConfigFile}
	// Every listener that is on by default needs a free port here.
	r.settings = Settings{RobotChannel + "serve.port": r.Port, "relay.stateDir": r.StateDir}
	console := Loopback(FreePort(t))
	r.Console, r.settings["relay.console.listen"] = "http://"+console, console
	r.MediaPort = FreePort(t)
	r.settings["relay.media.port"] = r.MediaPort
	r.Configure(settings...)
	return r
}

// Configure changes the settings file, for the next Start.
func (r *Relay) Configure(changes ...Settings) {
	r.t.Helper()
	for _, change := range changes {
		maps.Copy(r.settings, change)
	}
	WriteSettings(r.t, r.ConfigFile, r.settings)
}

// WriteSettings writes a settings file. Later settings win, and a nil one is left out.
func WriteSettings(t T, file string, layers ...Settings) {
	t.Helper()
	settings := Settings{}
	for _, layer := range layers {
		maps.Copy(settings, layer)
	}
	maps.DeleteFunc(settings, func(_ string, value any) bool { return value == nil })
	tree := map[string]any{}
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		block, keys := tree, strings.Split(path, ".")
		for _, key := range keys[:len(keys)-1] {
			inner, ok := block[key].(map[string]any)
			if !ok {
				inner = map[string]any{}
				block[key] = inner
			}
			block = inner
		}
		block[keys[len(keys)-1]] = settings[path]
	}
	text, err := json.MarshalIndent(tree, "", "  ")
	Check(t, err)
	Check(t, os.WriteFile(file, text, 0o600))
}

// Start starts the relay, or starts it again on the same port and state, and waits until it listens.
func (r *Relay) Start() {
	r.t.Helper()
	r.Process.Start()
	for _, address := range []string{Loopback(r.Port), r.settings["relay.console.listen"].(string)} {
		r.Eventually(address+" to open", func() bool {
			conn, err := net.Dial("tcp", address)
			return address == "" || err == nil && conn.Close() == nil
		})
	}
}

// Subcommand prepares another reachy-relay command, such as "pairing", "list", with this relay's settings.
func (r *Relay) Subcommand(args ...string) *Process {
	return r.Beside("reachy-relay "+args[0], slices.Concat(r.Command[:1], args, []string{"--config", r.ConfigFile})...)
}

// AddOperator runs "operators add" with a name and flags, and returns the token.
func (r *Relay) AddOperator(args ...string) string {
	r.t.Helper()
	return r.Subcommand(append([]string{"operators", "add"}, args...)...).Succeed()
}
