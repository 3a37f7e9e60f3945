package config

import (
	"cmp"
	"errors"
	"net/url"
	"slices"

	"github.com/reachylink/reachy-link/internal/settings"
)

// RuntimeKind selects what answers.
type RuntimeKind string

// The runtimes.
const (
	Offline  RuntimeKind = "offline"
	OpenAI   RuntimeKind = "openai"
	OpenClaw RuntimeKind = "openclaw"
)

// defaultGatewayPort is OpenClaw's.
const defaultGatewayPort = "18789"

// Runtime is the agent runtime.
type Runtime struct {
	Kind  RuntimeKind     `json:"kind" flag:"runtime"`
	URL   string          `json:"url" flag:"runtime-url"`
	Token settings.Secret `json:"token"`
	Model string          `json:"model" flag:"model"`
	// Timeout is how long an answer may go without growing.
	Timeout settings.Millis `json:"timeoutMs"`

	OpenClawSettings
	OpenAISettings
}

func defaultRuntime() Runtime { return Runtime{Timeout: 90_000, OpenAISettings: defaultOpenAI()} }

func (r *Runtime) finish(f *faults, c *Config) {
	if r.Kind == "" {
		f.check(r.URL == "" && r.Model == "", `relay.runtime has a url or a model but no kind: set it to "openai" or "openclaw"`)
		r.Kind = Offline
	}
	oneOf(f, "relay.runtime.kind", &r.Kind, Offline, OpenAI, OpenClaw)
	f.atLeast("relay.runtime.timeoutMs", int(r.Timeout), 1000)
	f.atLeast("relay.runtime.tasks.timeoutMs", int(r.Tasks.Timeout), 1000)
	switch r.Kind {
	case OpenClaw:
		r.URL = cmp.Or(r.URL, "ws://127.0.0.1:"+defaultGatewayPort)
		r.OpenClawSettings.finish(f)
	case OpenAI:
		f.check(r.Model != "" || c.Channels.Robot.ResponseModel != "", "relay.runtime.model is needed for the openai runtime")
		r.OpenAISettings.finish(f)
	}
	err := r.Kind.CheckURL(r.URL)
	f.check(err == nil, "relay.runtime.url %w", err)
}

// CheckURL says what is wrong with an address for this kind of runtime, in words that follow the setting's name.
func (k RuntimeKind) CheckURL(address string) error {
	switch k {
	case OpenClaw:
		return checkURL(address, "ws://127.0.0.1:"+defaultGatewayPort, "ws", "wss")
	case OpenAI:
		return checkURL(address, "http://127.0.0.1:11434/v1", "http", "https")
	default:
		return nil
	}
}

func (f *faults) url(key, value, example string, schemes ...string) {
	err := checkURL(value, example, schemes...)
	f.check(err == nil, "%s %w", key, err)
}

// checkURL does not quote the value, which may hold a password.
func checkURL(value, example string, schemes ...string) error {
	if u, err := url.Parse(value); err != nil || u.Host == "" || !slices.Contains(schemes, u.Scheme) {
		return errors.New("must be an address such as " + example)
	}
	return nil
}
