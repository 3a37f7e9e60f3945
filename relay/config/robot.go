package config

import (
	"regexp"
	"strings"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/venue"
)

// RobotChannel is the robots' channel, in the settings and in the store.
const RobotChannel = "desktop-robot"

// Robot is the channel that robots connect to.
type Robot struct {
	Enabled bool   `json:"enabled"`
	Name    string `json:"name"` // a label for people
	Serve   struct {
		Port int    `json:"port" flag:"port"`
		Bind string `json:"bind" flag:"bind"`
		Path string `json:"path"`
	} `json:"serve"`
	Auth struct {
		Token          settings.Secret `json:"token"`
		AllowAnonymous bool            `json:"allowAnonymous"`
	} `json:"auth"`
	Session struct {
		IdleTimeout settings.Millis `json:"idleTimeoutMs"` // 0 never closes
		MaxSessions int             `json:"maxSessions"`
	} `json:"session"`
	Streaming struct {
		MinChunkChars int             `json:"minChunkChars"`
		FlushInterval settings.Millis `json:"flushIntervalMs"`
	} `json:"streaming"`
	ResponseModel        string `json:"responseModel"`
	ResponseSystemPrompt string `json:"responseSystemPrompt"`
	AgentID              string `json:"agentId"`
	// Tools is never empty once loaded: it then holds the default.
	Tools     agent.Allowlist `json:"tools"`
	DMPolicy  auth.Mode       `json:"dmPolicy"`
	AllowFrom []string        `json:"allowFrom"`
}

func defaultRobot() Robot {
	r := Robot{Enabled: true, AgentID: RobotChannel, DMPolicy: auth.Open}
	r.Serve.Port, r.Serve.Bind, r.Serve.Path = 18790, "127.0.0.1", "/desktop-robot"
	r.Session.IdleTimeout, r.Session.MaxSessions = 30*60*1000, 5
	r.Streaming.MinChunkChars, r.Streaming.FlushInterval = 10, 100
	return r
}

// agentID is what OpenClaw keeps of an agent's id unchanged.
var agentID = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

func (f *faults) agentID(key string, id *string) {
	*id = strings.ToLower(*id)
	f.check(agentID.MatchString(*id), "%s is %q; it takes up to 64 letters, digits, - and _", key, *id)
}

func (r *Robot) finish(f *faults, skills skill.Set) {
	const at = "channels." + RobotChannel + "."
	f.port(at+"serve.port", r.Serve.Port)
	f.check(r.Serve.Bind != "", at+`serve.bind is empty; "0.0.0.0" listens on every address`)
	f.check(strings.HasPrefix(r.Serve.Path, "/"), at+"serve.path is %q; it must start with /", r.Serve.Path)
	f.atLeast(at+"session.idleTimeoutMs", int(r.Session.IdleTimeout), 0)
	f.atLeast(at+"session.maxSessions", r.Session.MaxSessions, 1)
	f.atLeast(at+"streaming.minChunkChars", r.Streaming.MinChunkChars, 1)
	f.atLeast(at+"streaming.flushIntervalMs", int(r.Streaming.FlushInterval), 10)
	f.agentID(at+"agentId", &r.AgentID)
	oneOf(f, at+"dmPolicy", &r.DMPolicy, auth.Modes...)

	if len(r.Tools) == 0 {
		r.Tools = agent.Allowlist{skill.Prefix + "*", agent.ToolSpawn, agent.ToolCron}
	}
	if err := venue.CheckTools(at+"tools", r.Tools, skills); err != nil {
		*f = append(*f, err)
	}
}
