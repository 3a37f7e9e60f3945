package config

import (
	"reflect"
	"strings"
	"testing"
)

func chatFile(block string) string { return `{"channels": {"websocket": {` + block + `}}}` }

func TestChatIsOffUntilItHasABlock(t *testing.T) {
	t.Setenv("WS_AUTH_ENABLED", "true")
	for file, want := range map[string]bool{"{}": false, chatFile(""): true, chatFile("enabled: false"): false} {
		if got := mustLoad(t, file).Channels.Chat.On(); got != want {
			t.Errorf("%s: on is %v", file, got)
		}
	}
}

func TestChatHasTheDocumentedDefaults(t *testing.T) {
	bare, spelt := mustLoad(t, chatFile("")), mustLoad(t, chatFile(`
	  "enabled": true, "host": "0.0.0.0", "port": 18800, "path": "/ws", "dmPolicy": "open",
	  "auth": {"enabled": true, "endpoint": "http://localhost:3000/api/auth/verify", "timeout": 5000, "required": true},
	  "stream": {"partialDebounceMs": 80},
	  "dynamicAgentCreation": {
	    "enabled": false,
	    "workspaceTemplate": "~/.openclaw/workspace-{agentId}", "agentDirTemplate": "~/.openclaw/agents/{agentId}/agent"
	  },
	  "redis": {"enabled": false, "url": "redis://127.0.0.1:6379", "keyPrefix": "openclaw:websocket", "sessionTtlSeconds": 86400},
	  "limits": {
	    "maxInboundMessageBytes": 2097152, "maxWsPayloadBytes": 2097152,
	    "maxWsBufferedAmountBytes": 16777216, "dropNonEssentialWhenBufferedOverBytes": 8388608,
	    "inboundRateLimit": {"maxPerMinute": 600, "burst": 60}
	  }`))
	if spelt.File = bare.File; !reflect.DeepEqual(bare, spelt) || len(bare.Warnings) > 0 {
		t.Errorf("\n%+v\n%+v\n%q", bare.Channels.Chat, spelt.Channels.Chat, bare.Warnings)
	}
}

func TestThePluginsVariablesOverrideAuth(t *testing.T) {
	t.Setenv("WS_AUTH_ENDPOINT", "http://auth-service:3000/verify")
	for value, want := range map[string]bool{"true": true, "1": true, "False": false, "0": false} {
		t.Setenv("WS_AUTH_ENABLED", value)
		block := map[bool]string{true: "auth: {enabled: false}", false: ""}[want]
		if a := mustLoad(t, chatFile(block)).Channels.Chat.Auth; a.Enabled != want || a.Endpoint != "http://auth-service:3000/verify" {
			t.Errorf("%s: %+v", value, a)
		}
	}
	t.Setenv("WS_AUTH_ENABLED", "yse")
	if _, err := loadFiles(t, chatFile("")); err == nil || !strings.Contains(err.Error(), "WS_AUTH_ENABLED") {
		t.Error(err)
	}
}

func TestChatWarnsOfWhatHasNoEffect(t *testing.T) {
	for block, want := range map[string]string{
		`stream: {mode: "sse"}`:                  "stream.mode is no longer",
		`sse: {enabled: true}`:                   "sse is no longer",
		`limits: {maxSseBodyBytes: 1}`:           "maxSseBodyBytes is no longer",
		`limits: {maxSseBufferedAmountBytes: 1}`: "maxSseBufferedAmountBytes is no longer",
		`dynamicAgentCreation: {enabled: true}`:  "without the openclaw runtime",
		`auth: {enabled: false}`:                 "anyone who reaches the port",
	} {
		if got := mustLoad(t, chatFile(block)).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: %q", block, got)
		}
	}
}

func TestChatFaultsNameTheirCause(t *testing.T) {
	const dynamic = "dynamicAgentCreation: {enabled: true, "
	for file, want := range map[string]string{
		chatFile(`dmPolcy: "open"`):                                                         "the nearest is channels.websocket.dmPolicy",
		chatFile(`accounts: {}`):                                                            "accounts is not supported",
		chatFile(`sessionRouting: {directMode: "tab"}`):                                     "per-connection",
		chatFile(`auth: {endpoint: "localhost:3000"}`):                                      "auth.endpoint",
		chatFile(`redis: {enabled: true, url: "redis://:s3cret@host:port"}`):                "redis.url must be",
		chatFile(`limits: {inboundRateLimit: {burst: 0}}`):                                  "burst is 0",
		chatFile(dynamic + `workspaceTemplate: "/srv/all"}`):                                "would share one folder",
		chatFile(dynamic + `agentDirTemplate: "/srv/{userid}"}`):                            "the nearest is {userId}",
		`{channels: {websocket: {}}, relay: {chat: {tools: ["*"]}}}`:                        "takes in robot tools",
		`{channels: {websocket: {}, "desktop-robot": {agentId: "websocket"}}, gateway: {}}`: "each door needs its own",
	} {
		if _, err := loadFiles(t, file); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", file, err)
		}
	}
}
