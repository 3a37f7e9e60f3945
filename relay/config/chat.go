package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
)

// ChatChannel is the chat clients' channel, in the settings and in the store.
const ChatChannel = "websocket"

const chatPath = "channels." + ChatChannel + "."

// DirectMode says what a direct message's history belongs to.
type DirectMode string

// The modes.
const (
	PerSender     DirectMode = "per-sender"
	PerConnection DirectMode = "per-connection"
)

// Chat is the channel that chat clients connect to.
type Chat struct {
	Enabled        bool      `json:"enabled"`
	Host           string    `json:"host"`
	Port           int       `json:"port"`
	Path           string    `json:"path"`
	DMPolicy       auth.Mode `json:"dmPolicy"`
	AllowFrom      []string  `json:"allowFrom"`
	Auth           ChatAuth  `json:"auth"`
	SessionRouting struct {
		DirectMode DirectMode `json:"directMode"`
	} `json:"sessionRouting"`
	Stream struct {
		PartialDebounce settings.Millis `json:"partialDebounceMs"`
		RemovedMode     any             `json:"mode"`
	} `json:"stream"`
	DynamicAgents DynamicAgents `json:"dynamicAgentCreation"`
	Redis         Redis         `json:"redis"`
	Limits        ChatLimits    `json:"limits"`
	RemovedSSE    any           `json:"sse"`
}

// ChatAuth is the service that says whose a token is.
type ChatAuth struct {
	Enabled  bool            `json:"enabled"`
	Endpoint string          `json:"endpoint"`
	Timeout  settings.Millis `json:"timeout"`
	Required bool            `json:"required"`
}

// DynamicAgents gives each sender an OpenClaw agent. The paths are on the gateway's host.
type DynamicAgents struct {
	Enabled           bool   `json:"enabled"`
	WorkspaceTemplate string `json:"workspaceTemplate"`
	AgentDirTemplate  string `json:"agentDirTemplate"`
	MaxAgents         *int   `json:"maxAgents"` // nil for no cap
}

// Redis holds the store in place of the relay's file.
type Redis struct {
	Enabled           bool            `json:"enabled"`
	URL               settings.Secret `json:"url"`
	KeyPrefix         string          `json:"keyPrefix"`
	SessionTTLSeconds int             `json:"sessionTtlSeconds"` // 0 keeps histories for good
}

// ChatLimits bound what chat clients may cost.
type ChatLimits struct {
	MaxConnections  int `json:"maxConnections"`
	MaxMessageBytes int `json:"maxInboundMessageBytes"`
	MaxPayloadBytes int `json:"maxWsPayloadBytes"`
	MaxBacklogBytes int `json:"maxWsBufferedAmountBytes"`
	ShedOverBytes   int `json:"dropNonEssentialWhenBufferedOverBytes"`
	Rate            struct {
		MaxPerMinute int `json:"maxPerMinute"`
		Burst        int `json:"burst"`
	} `json:"inboundRateLimit"`
	RemovedSSEBody    any `json:"maxSseBodyBytes"`
	RemovedSSEBacklog any `json:"maxSseBufferedAmountBytes"`
}

// Defaults is called by package settings when the channel's block is there.
func (c *Chat) Defaults() {
	*c = Chat{
		Enabled: true, Host: "0.0.0.0", Port: 18800, Path: "/ws", DMPolicy: auth.Open,
		Auth: ChatAuth{Enabled: true, Endpoint: "http://localhost:3000/api/auth/verify", Timeout: 5000, Required: true},
		DynamicAgents: DynamicAgents{
			WorkspaceTemplate: "~/.openclaw/workspace-{agentId}", AgentDirTemplate: "~/.openclaw/agents/{agentId}/agent",
		},
		Redis: Redis{URL: "redis://127.0.0.1:6379", KeyPrefix: "openclaw:websocket", SessionTTLSeconds: 86400},
		Limits: ChatLimits{
			MaxConnections: 50_000, MaxMessageBytes: 2 << 20, MaxPayloadBytes: 2 << 20, MaxBacklogBytes: 16 << 20, ShedOverBytes: 8 << 20,
		},
	}
	c.SessionRouting.DirectMode, c.Stream.PartialDebounce = PerSender, 80
	c.Limits.Rate.MaxPerMinute, c.Limits.Rate.Burst = 600, 60
}

// On reports whether the channel, which may be nil, is served.
func (c *Chat) On() bool { return c != nil && c.Enabled }

// UsesRedis reports whether the store is in Redis. Turning the door off does not move it.
func (c *Chat) UsesRedis() bool { return c != nil && c.Redis.Enabled }

// ChatAgent is relay.chat: who answers chat clients, and how.
type ChatAgent struct {
	AgentID          string          `json:"agentId"`
	AllowAgents      []string        `json:"allowAgents"`
	CumulativeStream bool            `json:"cumulativeStream"`
	SystemPrompt     string          `json:"systemPrompt"`
	Tools            agent.Allowlist `json:"tools"`
}

func defaultChatAgent() ChatAgent {
	return ChatAgent{AgentID: ChatChannel, Tools: agent.Allowlist{agent.ToolSpawn, agent.ToolCron}}
}

func (c *Config) finishChat(f *faults) {
	chat, own := c.Channels.Chat, &c.Relay.Chat
	if chat == nil {
		return
	}
	chat.Auth.override(f)
	chat.finish(f)
	own.finish(f)
	if !chat.Enabled {
		return
	}
	runtime := c.Relay.Runtime
	f.check(runtime.Kind != OpenAI || runtime.Model != "", "relay.runtime.model is needed for chat, which does not use the robots' responseModel")
	f.check(runtime.Kind != OpenClaw || !c.Channels.Robot.Enabled || own.AgentID != c.Channels.Robot.AgentID,
		"relay.chat.agentId is %q, the robots' agent; each door needs its own", own.AgentID)
	c.Warnings = append(c.Warnings, chat.warnings(runtime.Kind)...)
}

// override applies the plugin's two variables.
func (a *ChatAuth) override(f *faults) {
	if text := strings.TrimSpace(os.Getenv("WS_AUTH_ENABLED")); text != "" {
		var err error
		a.Enabled, err = strconv.ParseBool(strings.ToLower(text))
		f.check(err == nil, "WS_AUTH_ENABLED is %q; it must be true, false, 1 or 0", text)
	}
	if endpoint := strings.TrimSpace(os.Getenv("WS_AUTH_ENDPOINT")); endpoint != "" {
		a.Endpoint = endpoint
	}
}

func (c *Chat) finish(f *faults) {
	f.port(chatPath+"port", c.Port)
	f.check(c.Host != "", chatPath+`host is empty; "0.0.0.0" listens on every address`)
	f.check(strings.HasPrefix(c.Path, "/"), chatPath+"path is %q; it must start with /", c.Path)
	oneOf(f, chatPath+"dmPolicy", &c.DMPolicy, auth.Modes...)
	oneOf(f, chatPath+"sessionRouting.directMode", &c.SessionRouting.DirectMode, PerSender, PerConnection)
	f.atLeast(chatPath+"stream.partialDebounceMs", int(c.Stream.PartialDebounce), 0)
	if c.Auth.Enabled {
		f.url(chatPath+"auth.endpoint (or WS_AUTH_ENDPOINT)", c.Auth.Endpoint, "http://localhost:3000/api/auth/verify", "http", "https")
		f.atLeast(chatPath+"auth.timeout", int(c.Auth.Timeout), 1)
	}
	if d := c.DynamicAgents; d.Enabled {
		f.template(chatPath+"dynamicAgentCreation.workspaceTemplate", d.WorkspaceTemplate)
		f.template(chatPath+"dynamicAgentCreation.agentDirTemplate", d.AgentDirTemplate)
		if d.MaxAgents != nil {
			f.atLeast(chatPath+"dynamicAgentCreation.maxAgents", *d.MaxAgents, 0)
		}
	}
	if c.Redis.Enabled {
		c.Redis.finish(f)
	}
	c.Limits.finish(f)
}

func (r Redis) finish(f *faults) {
	_, err := redis.ParseURL(string(r.URL)) // its error may quote a password
	f.check(err == nil, chatPath+"redis.url must be an address such as redis://127.0.0.1:6379")
	f.check(r.KeyPrefix != "", chatPath+"redis.keyPrefix is empty")
	f.check(r.SessionTTLSeconds >= 0 && r.SessionTTLSeconds <= 1e9, chatPath+"redis.sessionTtlSeconds must be from 0, which keeps histories for good, to 1000000000")
}

func (l *ChatLimits) finish(f *faults) {
	const at = chatPath + "limits."
	f.atLeast(at+"maxConnections", l.MaxConnections, 1)
	f.atLeast(at+"maxInboundMessageBytes", l.MaxMessageBytes, 1)
	f.atLeast(at+"maxWsPayloadBytes", l.MaxPayloadBytes, 1)
	f.atLeast(at+"maxWsBufferedAmountBytes", l.MaxBacklogBytes, 1)
	f.atLeast(at+"dropNonEssentialWhenBufferedOverBytes", l.ShedOverBytes, 0)
	f.atLeast(at+"inboundRateLimit.maxPerMinute", l.Rate.MaxPerMinute, 1)
	f.atLeast(at+"inboundRateLimit.burst", l.Rate.Burst, 1)
	if l.ShedOverBytes >= l.MaxBacklogBytes { // or nothing would be shed before the close
		l.ShedOverBytes = l.MaxBacklogBytes / 2
	}
}

var templateVariable = regexp.MustCompile(`\{[^{}]*\}`)

func (f *faults) template(key, template string) {
	known := []string{"{agentId}", "{userId}", "{userIdSafe}"}
	used := templateVariable.FindAllString(template, -1)
	f.check(len(used) > 0, "%s must hold {agentId} or {userId}, or all users would share one folder", key)
	for _, variable := range used {
		f.check(slices.Contains(known, variable), "%s: %s is not a variable; the nearest is %s", key, variable, settings.Nearest(variable, known))
	}
}

func (a *ChatAgent) finish(f *faults) {
	f.agentID("relay.chat.agentId", &a.AgentID)
	for i := range a.AllowAgents {
		f.agentID(fmt.Sprintf("relay.chat.allowAgents[%d]", i), &a.AllowAgents[i])
	}
	for i, tool := range a.Tools {
		a.Tools[i] = strings.ToLower(tool)
		forRobots := strings.HasPrefix(a.Tools[i], skill.Prefix) || a.Tools[i:i+1].Allows(skill.Prefix+"status")
		f.check(!forRobots, "relay.chat.tools: %q takes in robot tools, which chat users do not get", tool)
	}
}

func (c *Chat) warnings(runtime RuntimeKind) (all []string) {
	warn := func(applies bool, text string) {
		if applies {
			all = append(all, chatPath+text)
		}
	}
	const removed = " is no longer a setting and has no effect; remove it"
	warn(c.Stream.RemovedMode != nil, "stream.mode"+removed)
	warn(c.RemovedSSE != nil, "sse"+removed)
	warn(c.Limits.RemovedSSEBody != nil, "limits.maxSseBodyBytes"+removed)
	warn(c.Limits.RemovedSSEBacklog != nil, "limits.maxSseBufferedAmountBytes"+removed)
	warn(!c.Auth.Enabled && !auth.IsLoopbackHost(c.Host),
		"auth.enabled is false and host is open to other machines: anyone who reaches the port can chat under any senderId")
	warn(c.DynamicAgents.Enabled && runtime != OpenClaw,
		"dynamicAgentCreation has no effect without the openclaw runtime; each sender has a history of their own anyway")
	warn(c.Redis.Enabled && runtime == OpenClaw,
		"redis.sessionTtlSeconds does not reach histories, which the gateway keeps; its own session.reset setting ends them")
	return all
}
