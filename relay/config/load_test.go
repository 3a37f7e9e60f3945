package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// loadFiles loads relay.json5 from a folder that holds it and the other files, as name and text.
func loadFiles(t *testing.T, text string, others ...string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(append(others, "relay.json5", text), 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "relay.json5"), nil)
}

func mustLoad(t *testing.T, text string, others ...string) *Config {
	t.Helper()
	c, err := loadFiles(t, text, others...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNoFileGivesTheDocumentedDefaults(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	bare, err := Load("", nil)
	if err != nil {
		t.Fatal(err)
	}
	spelt := mustLoad(t, `{
	  "channels": {
	    "desktop-robot": {
	      "enabled": true,
	      "serve": { "port": 18790, "bind": "127.0.0.1", "path": "/desktop-robot", },
	      "auth": { "token": "", "allowAnonymous": false, }, // a comment
	      "session": { "idleTimeoutMs": 1800000, "maxSessions": 5, },
	      "streaming": { "minChunkChars": 10, "flushIntervalMs": 100, },
	      "responseModel": "", "responseSystemPrompt": "", "agentId": "desktop-robot",
	      "tools": [], "dmPolicy": "open",
	    },
	  },
	  "plugins": { "entries": { "desktop-robot": { "enabled": true } } },
	}`)
	if spelt.File = bare.File; !reflect.DeepEqual(bare, spelt) || bare.Relay.Runtime.Kind != Offline {
		t.Errorf("\n%+v\n%+v", bare.Channels, spelt.Channels)
	}
	if _, err := Load("missing.json5", nil); err == nil {
		t.Error("a named file may not be missing")
	}
}

func TestOpenClawsFileImpliesItsGateway(t *testing.T) {
	t.Setenv("GATEWAY_TOKEN", "secret")
	const file = `{gateway: {port: 1234, auth: {token: "${GATEWAY_TOKEN}"}}, channels: {telegram: {botToken: "${UNSET}"}}, agents: {}}`
	if r := mustLoad(t, file).Relay.Runtime; r.Kind != OpenClaw || r.URL != "ws://127.0.0.1:1234" || r.Token != "secret" {
		t.Errorf("got %+v", r)
	}
	t.Setenv("REACHY_RUNTIME_KIND", "offline")
	if r := mustLoad(t, file).Relay.Runtime; r.Kind != Offline || r.Token != "" {
		t.Errorf("with another kind: %+v", r)
	}
}

func TestSkillFileAddsATool(t *testing.T) {
	c := mustLoad(t, `{relay: {skillFile: "mine.md"}, channels: {"desktop-robot": {tools: ["reachy_wave"]}}}`,
		"mine.md", "### `reachy_wave`\r\nWave.\r\n")
	if !slices.Equal(c.Skills.Names(), []string{"reachy_wave"}) {
		t.Errorf("got %v", c.Skills.Names())
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	robot := func(block string) string { return `{channels: {"desktop-robot": ` + block + `}}` }
	for text, want := range map[string]string{
		robot(`{session: {maxSesions: 2}}`):        "session.maxSesions is not a setting; the nearest is channels.desktop-robot.session.maxSessions",
		robot(`{serve: {port: 70000}}`):            "serve.port is 70000",
		robot(`{serve: {path: "x"}}`):              "must start with /",
		robot(`{session: {maxSessions: 0}}`):       "maxSessions is 0",
		robot(`{session: {idleTimeoutMs: -1}}`):    "idleTimeoutMs is -1",
		robot(`{streaming: {minChunkChars: 0}}`):   "minChunkChars is 0",
		robot(`{streaming: {flushIntervalMs: 9}}`): "flushIntervalMs is 9",
		robot(`{dmPolicy: "shut"}`):                `dmPolicy is "shut"`,
		robot(`{agentId: "a:b"}`):                  `agentId is "a:b"`,
		robot(`{tools: ["reachy_dnace"]}`):         `the nearest is "reachy_dance"`,
		robot(`{tools: ["dance"]}`):                `"dance" is not in SKILL.md; the nearest is "reachy_dance"`,
		robot(`{accounts: {}}`):                    "accounts is not supported",
		`{channels: {desktop_robot: {}}}`:          "the nearest is channels.desktop-robot",
		`{chanels: {}}`:                            "the nearest is channels",
		`{"desktop-robot": {}}`:                    "belongs inside the channels block",
		`{channels: {$include: "./c.json5"}}`:      "$include is not followed",
		`{gateway: {auth: {token: {id: "x"}}}}`:    "REACHY_RUNTIME_TOKEN",
		`{relay: {runtime: {kind: "gpt"}}}`:        `relay.runtime.kind is "gpt"`,
		`{relay: {runtime: {url: "http://h"}}}`:    "no kind",
		`{relay: {runtime: {kind: "openai"}}}`:     "relay.runtime.url must be an address",
		`{relay: {skillFile: "none.md"}}`:          "relay.skillFile",
		`{relay: {allowedOrigins: ["a.example"]}}`: "is not an origin",
	} {
		if _, err := loadFiles(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestTheStateFolderIsFoundWhateverElseIsWrong(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	file := filepath.Join(home, "relay.json5")
	for _, c := range []struct{ text, variable, want string }{
		{text: `{ relay: { runtime: { token: "${NOT_SET}" } } }`, want: filepath.Join(home, ".local/state/reachy-link")},
		{text: `{ Relay: { StateDir: "state", logLevl: 3 } }`, want: filepath.Join(home, "state")},
		{text: `{ relay: { stateDir: "state" } }`, variable: "~/other", want: filepath.Join(home, "other")},
		{text: `{ relay: `, variable: "~/other", want: filepath.Join(home, "other")},
		// A guess could lead to another relay's robots.
		{text: `{ relay: `},
		{text: `{ relay: { stateDri: "state" } }`},
		{text: `{ rellay: { stateDir: "state" } }`},
		{text: `{ relay: { stateDir: "${NOT_SET}" } }`},
	} {
		t.Setenv("REACHY_STATE_DIR", c.variable)
		if err := os.WriteFile(file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := StateDir(file, nil); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s gave %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}
