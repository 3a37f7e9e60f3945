package openclaw

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
	"github.com/reachylink/reachy-link/relay/config"
)

// deviceFile holds the relay's key, in its state folder.
const deviceFile = "openclaw-device.key"

// Endpoint returns the gateway of a relay's settings. The first call makes the relay's key.
func Endpoint(cfg *config.Config) (rpc.Endpoint, error) {
	device, err := rpc.LoadDevice(cfg.StatePath(deviceFile))
	return rpc.Endpoint{URL: cfg.Relay.Runtime.URL, Token: string(cfg.Relay.Runtime.Token), Device: device}, err
}

// A Need is a value that the gateway's own settings must have.
type Need struct {
	Path  string // with dots between the keys
	Value any
	Why   string
}

// Needs are the changes that an owner makes. They touch all the gateway's
// agents, so the relay does not make them unasked.
var Needs = []Need{{"tools.toolSearch", false, "so that the model sees the robot's tools without searching for them"}}

// An Inspector looks at a gateway and changes nothing. It can be used beside a
// running relay, since it is not a node.
type Inspector struct{ *rpc.Conn }

// Inspect connects to a gateway. An error says what to do about it.
func Inspect(ctx context.Context, gateway rpc.Endpoint) (Inspector, error) {
	conn, err := gateway.Dial(ctx, rpc.Operator, func(string, json.RawMessage) {})
	return Inspector{conn}, err
}

// Settings are the parts of a gateway's saved settings that concern the relay.
type Settings struct {
	Agents struct {
		Defaults struct{ Model any }
		Entries  map[string]Agent
	}
	Tools    ToolPolicy
	Bindings []Binding

	answer   []byte // of the gateway, from which they were read
	hash     string // a change must name it
	revision string
	running  string // the revision that the gateway has applied
	usesCLI  bool   // some model runs in a coding program
}

// An Agent is one of a gateway's agents.
type Agent struct {
	Description string
	Workspace   string
	Default     bool
	Model       any // a name, or a block with fallbacks
	Runtime     struct{ Type string }
	Tools       ToolPolicy
}

// A Binding routes some of a channel's messages to an agent.
type Binding struct {
	Type, AgentID string
	Match         struct {
		Channel, AccountID string
		Peer               struct{ Kind, ID string }
	}
}

// cliBackend finds the likes of "claude-cli", which may be named as a model's
// provider or as its runtime, in many places.
var cliBackend = regexp.MustCompile(`"(claude|codex|gemini|google-gemini)-cli["/]`)

var errInvalidSettings = errors.New("the gateway's settings file is invalid: run `openclaw config validate` on its host")

// Settings reads the gateway's settings.
func (i Inspector) Settings(ctx context.Context) (*Settings, error) { return i.settingsSince(ctx, nil) }

// settingsSince returns known, which may be nil, if the gateway answers as it did then.
// It is asked before every turn, and parsing takes longer than asking.
func (i Inspector) settingsSince(ctx context.Context, known *Settings) (*Settings, error) {
	var answer json.RawMessage
	if err := i.Call(ctx, "config.get", rpc.Params{}, &answer); err != nil {
		return nil, err
	}
	if known != nil && bytes.Equal(answer, known.answer) {
		return known, nil
	}
	var got struct {
		Valid                                       bool
		Hash, ConfigRevisionHash, AppliedConfigHash string
		Config                                      json.RawMessage
	}
	if err := json.Unmarshal(answer, &got); err != nil {
		return nil, fmt.Errorf("read the gateway's settings: %w", err)
	}
	if !got.Valid {
		return nil, errInvalidSettings
	}
	s, err := ParseSettings(got.Config)
	if err != nil {
		return nil, fmt.Errorf("read the gateway's settings: %w", err)
	}
	s.answer, s.hash, s.revision, s.running = answer, got.Hash, got.ConfigRevisionHash, got.AppliedConfigHash
	return s, nil
}

// ParseSettings reads settings from JSON.
func ParseSettings(text []byte) (*Settings, error) {
	s := &Settings{usesCLI: cliBackend.Match(text)}
	return s, json.Unmarshal(text, s)
}

// Applied reports whether the gateway acts on these settings already.
func (s *Settings) Applied() bool { return s.revision == s.running }

// ErrNoAgent is the answer of [Settings.Check] for an agent that its first turn will create.
var ErrNoAgent = errors.New("the gateway has no such agent")

// Check returns nil if the profile's agent is safe for strangers to talk to or is
// among the trusted, and otherwise the remedy.
func (s *Settings) Check(p agent.Profile, trusted ...string) error {
	a, exists := s.Agents.Entries[p.AgentID]
	if !exists {
		return ErrNoAgent
	}
	var fault, remedy string
	switch excess := a.Tools.excess(p.Allow); {
	case slices.Contains(trusted, p.AgentID):
		return nil
	case excess != "":
		fault, remedy = excess, `tools.deny to ["*"]`
		if granted := grant(p.Allow); len(granted) > 0 {
			list, _ := json.Marshal(granted) // strings always encode
			remedy = fmt.Sprintf("tools.allow to %s", list)
		}
	case a.Runtime.Type == "acp":
		fault, remedy = "runs in a coding program that has a shell of its own", `runtime.type to "embedded"`
	case s.usesCLI && !a.Tools.deniesShell() && !grantsShell(p.Allow):
		fault, remedy = "may use a model that runs in a coding program, whose shell no allowlist covers", `tools.exec.mode to "deny"`
	case switchedOn(a.Tools.CodeMode, switchedOn(s.Tools.CodeMode, false)):
		fault, remedy = "may run the model's code on the gateway's host", "tools.codeMode to false"
	default:
		return nil
	}
	return fmt.Errorf("the gateway's agent %q %s: in openclaw.json set agents.entries.%[1]s.%[3]s, or list the agent in relay.runtime.trustedAgents", p.AgentID, fault, remedy)
}

// ErrToolSearch is the gateway's default, with which a model must search for each tool before using it.
var ErrToolSearch = errors.New("the gateway hides the robot's tools behind a search, so the model may not use them: on its host run `openclaw config set tools.toolSearch false`")

// CheckTools returns nil if the model is offered the relay's tools that the profile
// allows, and otherwise the remedy. The gateway can tell only while a relay is
// connected and once the agent has had a turn; before that only ErrToolSearch is found.
func (i Inspector) CheckTools(ctx context.Context, s *Settings, p agent.Profile) error {
	missing := p.Tools.Names()
	if p.Allow.Allows(agent.ToolCron) {
		missing = append(missing, reminderTool)
	}
	if len(missing) == 0 {
		return nil
	}
	if switchedOn(s.Tools.ToolSearch, true) {
		return ErrToolSearch
	}
	offered, known, err := i.offeredTools(ctx, p.AgentID)
	missing = slices.DeleteFunc(missing, func(name string) bool { return slices.Contains(offered, name) })
	if !known || len(missing) == 0 {
		return err
	}
	return fmt.Errorf("the gateway does not offer %q to its agent %q: allow them in agents.entries.%[2]s.tools, check the gateway's tools.profile, tools.allow, tools.deny and sandbox, and connect only one relay to it", missing, p.AgentID)
}

func (i Inspector) offeredTools(ctx context.Context, agentID string) (names []string, known bool, err error) {
	var list struct{ Sessions []struct{ Key string } }
	if err := i.Call(ctx, "sessions.list", rpc.Params{"agentId": agentID, "search": keyMark, "limit": 1}, &list); err != nil || len(list.Sessions) == 0 {
		return nil, false, err
	}
	var effective struct {
		Groups []struct{ Tools []struct{ ID string } }
	}
	if err := i.Call(ctx, "tools.effective", rpc.Params{"sessionKey": list.Sessions[0].Key}, &effective); err != nil {
		return nil, false, err
	}
	for _, group := range effective.Groups {
		for _, tool := range group.Tools {
			names = append(names, tool.ID)
		}
	}
	return names, true, nil
}
