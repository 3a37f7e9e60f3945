package setup_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/setup"
)

// A home is an owner's machine, on which nothing is installed or running.
type home struct {
	*testing.T
	dir, relayFile, gatewayFile string
}

func newHome(t *testing.T) home {
	dir := t.TempDir()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "REACHY_") || strings.HasPrefix(name, "OPENCLAW_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", dir)
	t.Setenv("PATH", dir)
	h := home{t, dir, filepath.Join(dir, ".config", "reachy-link", "relay.json5"), filepath.Join(dir, ".openclaw", "openclaw.json")}
	h.ollama(http.NotFound)
	return h
}

func (h home) ollama(handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	h.Cleanup(server.Close)
	h.Setenv("OLLAMA_HOST", server.Listener.Addr().String())
	return server.URL + "/v1"
}

func (h home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h home) write(path, text string) {
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	h.must(os.WriteFile(path, []byte(text), 0o755))
}

func (h home) read(path string) string {
	text, _ := os.ReadFile(path) // a missing file is empty
	return string(text)
}

func (h home) try(args ...string) (output string, err error) {
	flags := pflag.NewFlagSet("setup", pflag.ContinueOnError)
	flags.String("config", "", "")
	flags.String("state-dir", "", "")
	setup.AddFlags(flags)
	h.must(flags.Parse(append(args, "--check=false")))
	var out strings.Builder
	err = setup.Run(h.Context(), flags, strings.NewReader(""), &out)
	return out.String(), err
}

func (h home) setUp(args ...string) (output string, cfg *config.Config) {
	h.Helper()
	output, err := h.try(append(args, "--yes")...)
	h.must(err)
	cfg, err = config.Load("", nil)
	h.must(err)
	return output, cfg
}

func (h home) mentions(text string, parts ...string) {
	h.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			h.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

const withPlugins = `// My gateway
{
  gateway: { port: 20999, auth: { token: "gateway-secret" } },
  channels: {
    telegram: { enabled: true }, // stays
    "desktop-robot": {
      auth: { token: "it's old" }, // on every robot
      session: { maxSessions: 9 },
    },
    websocket: { enabled: false },
  },
  plugins: { entries: { "desktop-robot": { enabled: true }, weather: { enabled: true } } },
}
`

func TestTakingOverFromThePlugins(t *testing.T) {
	for name, text := range map[string]string{
		"clean":   withPlugins,
		"Windows": "\ufeff" + strings.ReplaceAll(withPlugins, "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.write(h.gatewayFile, text)
			h.write(filepath.Join(h.dir, ".openclaw", "extensions", "openclaw-websocket", "index.ts"), "")
			output, cfg := h.setUp()

			runtime, robots := cfg.Relay.Runtime, cfg.Channels.Robot
			if runtime.Kind != config.OpenClaw || runtime.URL != "ws://127.0.0.1:20999" || runtime.Token != "gateway-secret" || robots.Session.MaxSessions != 9 {
				t.Errorf("the relay's file is:\n%s", h.read(h.relayFile))
			}
			h.mentions(h.read(h.relayFile), "// on every robot", "websocket")
			h.mentions(output, `--token 'it'\''s old'`, "add the agent desktop-robot")
			gateway := strings.Join(strings.Fields(h.read(h.gatewayFile)), " ")
			h.mentions(gateway, "// My gateway", "channels: { telegram: { enabled: true }, // stays }", "toolSearch: false",
				`"desktop-robot": { enabled: false }, weather: { enabled: true }, "openclaw-websocket": { enabled: false`)
			if strings.Contains(output, "gateway-secret") {
				t.Errorf("the gateway's token was shown:\n%s", output)
			}
			if backups, _ := filepath.Glob(h.gatewayFile + ".*.bak"); len(backups) != 1 || h.read(backups[0]) != text {
				t.Errorf("the backups are %q, want one that is the old file", backups)
			}
		})
	}
}

func TestASecondRunChangesNothing(t *testing.T) {
	h := newHome(t)
	h.write(h.relayFile, "// Mine\n{ Relay: { logLevel: 'warn' } }\n")
	h.write(h.gatewayFile, `{"gateway": {"auth": {"token": "t"}}, "agents": {"entries": {"desktop-robot": {"tools": {"allow": ["reachy_*"]}}}}}`)
	_, cfg := h.setUp("--bind", "0.0.0.0")
	if len(cfg.Channels.Robot.Auth.Token) < 20 || cfg.Relay.LogLevel != "warn" {
		t.Errorf("the relay's file is:\n%s", h.read(h.relayFile))
	}
	if info, err := os.Stat(h.relayFile); err != nil || info.Mode()&0o007 != 0 {
		t.Errorf("anyone can read the tokens: %v", err)
	}
	first := h.read(h.relayFile) + h.read(h.gatewayFile)
	output, _ := h.setUp()
	h.mentions(first, "// Mine")
	h.mentions(output, "need no change", string(cfg.Channels.Robot.Auth.Token))
	if second := h.read(h.relayFile) + h.read(h.gatewayFile); second != first {
		t.Errorf("first:\n%s\nthen:\n%s", first, second)
	}
}

func TestRerunsAddNoBackupWhileTheAgentIsStillToCome(t *testing.T) {
	h := newHome(t)
	h.write(h.gatewayFile, `{gateway: {auth: {token: "t"}}}`)
	h.setUp()
	h.setUp()
	if backups, _ := filepath.Glob(h.gatewayFile + ".*.bak"); len(backups) != 1 {
		t.Errorf("the backups are %q", backups)
	}
}

func TestAnAddressWithNoSchemeIsWhatIsBlamed(t *testing.T) {
	for kind, example := range map[string]string{"openclaw": "ws://", "openai": "http://"} {
		h := newHome(t)
		_, err := h.try("--yes", "--runtime", kind, "--runtime-url", "localhost:1")
		h.mentions(fmt.Sprint(err), "--runtime-url must be an address such as "+example)
	}
}

func TestRobotsNeverGetAnAgentWithAShell(t *testing.T) {
	h := newHome(t)
	h.write(h.gatewayFile, `{gateway: {auth: {token: "t"}}, agents: {entries: {main: {}, "reachy-1": {}}}, channels: {"desktop-robot": {agentId: "main"}}}`)
	if _, cfg := h.setUp(); cfg.Channels.Robot.AgentID != "reachy-2" {
		t.Errorf("robots talk to %s", cfg.Channels.Robot.AgentID)
	}
	h.mentions(h.read(h.gatewayFile), `entries: {main: {}, "reachy-1": {}}`)
}

func TestOllamaIsFound(t *testing.T) {
	h := newHome(t)
	url := h.ollama(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"nomic-embed-text:latest"},{"id":"qwen3:4b"}]}`)
	})
	_, cfg := h.setUp()
	if r := cfg.Relay.Runtime; r.Kind != config.OpenAI || r.URL != url || r.Model != "qwen3:4b" {
		t.Errorf("the runtime is %+v", r)
	}
}

func TestWithNothingFoundTheRelayIsOfflineAndPrivate(t *testing.T) {
	_, cfg := newHome(t).setUp()
	host := net.ParseIP(cfg.Channels.Robot.Serve.Bind)
	if cfg.Relay.Runtime.Kind != config.Offline || !host.IsLoopback() || cfg.Channels.Robot.Auth.Token == "" {
		t.Errorf("the settings are %+v", cfg)
	}
}

func TestATokenGoesOnlyToItsOwnServer(t *testing.T) {
	h := newHome(t)
	h.write(h.gatewayFile, withPlugins)
	if _, err := h.try("--yes", "--runtime-url", "wss://gateway.example"); err == nil || !strings.Contains(err.Error(), "token is unknown") {
		t.Errorf("for another gateway: %v", err)
	}
	h.setUp()
	if _, cfg := h.setUp("--runtime", "openai", "--runtime-url", "https://one.example/v1", "--model", "m"); cfg.Relay.Runtime.Token != "" {
		t.Error("the gateway's token was kept for a model's server")
	}
	h.write(h.relayFile, `{relay: {runtime: {kind: "openai", url: "https://one.example/v1", model: "m", token: "key"}}}`)
	if _, cfg := h.setUp("--runtime-url", "https://two.example/v1"); cfg.Relay.Runtime.Token != "" {
		t.Error("one server's key was kept for another")
	}
}

func TestRefusalsLeaveBothFilesAlone(t *testing.T) {
	const picky = "#!/bin/sh\ncase $OPENCLAW_CONFIG_PATH in */openclaw.json) exit 0;; esac; echo unknown key; exit 1"
	for want, c := range map[string]struct {
		relay, gateway, openclaw string
		args                     []string
	}{
		"dry run":              {gateway: withPlugins, args: []string{"--dry-run"}},
		"no terminal":          {gateway: withPlugins, args: []string{"--yes=false"}},
		"line 2":               {relay: "{\n relay: ,\n}"},
		"stateDir":             {relay: "{relay: {statDir: 'x'}}"},
		"must be one of":       {args: []string{"--runtime", "ollama"}},
		"65535":                {args: []string{"--port", "70000"}},
		"there is no file":     {args: []string{"--openclaw-config", "~/missing.json"}},
		"is OpenClaw's file":   {gateway: withPlugins, args: []string{"--config", "~/.openclaw/openclaw.json"}},
		"accounts":             {gateway: `{gateway: {auth: {token: "t"}}, channels: {"desktop-robot": {accounts: {a: {}}}}}`},
		"REACHY_RUNTIME_TOKEN": {gateway: `{gateway: {auth: {token: {source: "file"}}}}`},
		"unknown key":          {gateway: withPlugins, openclaw: picky},
	} {
		t.Run(strings.ReplaceAll(want, " ", "-")[1:], func(t *testing.T) {
			h := newHome(t)
			for path, text := range map[string]string{h.relayFile: c.relay, h.gatewayFile: c.gateway, filepath.Join(h.dir, "openclaw"): c.openclaw} {
				if text != "" {
					h.write(path, text)
				}
			}
			output, err := h.try(slices.Insert(c.args, 0, "--yes")...)
			h.mentions(fmt.Sprint(output, err), want, "nothing was changed")
			if h.read(h.relayFile) != c.relay || h.read(h.gatewayFile) != c.gateway {
				t.Errorf("the files became:\n%s\n%s", h.read(h.relayFile), h.read(h.gatewayFile))
			}
		})
	}
}

func TestAFileThatChangedMeanwhileIsNotOverwritten(t *testing.T) {
	h := newHome(t)
	h.write(h.gatewayFile, withPlugins)
	h.write(filepath.Join(h.dir, "openclaw"), "#!/bin/sh\necho '// new' >>\"$HOME/.openclaw/openclaw.json\"")
	_, err := h.try("--yes")
	h.mentions(fmt.Sprint(err), "run setup again")
	if h.read(h.gatewayFile) != withPlugins+"// new\n" || h.read(h.relayFile) != "" {
		t.Errorf("the files became:\n%s\n%s", h.read(h.relayFile), h.read(h.gatewayFile))
	}
}
