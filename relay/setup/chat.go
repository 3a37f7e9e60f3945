package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/openclaw"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/chatroute"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
)

// chatStep tells what will change for the chat plugin's users, and carries their
// approvals over. It acts only in the run that moves the channel, so that a
// later one cannot bring back an approval that was revoked.
var chatStep = step{plan: func(ctx context.Context, w *wizard) error {
	if !w.movesChat() {
		return nil
	}
	cfg, err := w.config()
	if err != nil || !cfg.Channels.Chat.On() {
		return err
	}
	text, _ := json.Marshal(w.gateway.draft.Tree()) // a failure shows in the next line
	saved, err := openclaw.ParseSettings(text)
	if err != nil {
		return fmt.Errorf("%s: %w", w.gateway.path, err)
	}

	w.heading("What changes for chat")
	for _, change := range slices.Concat(agentChanges(cfg, saved), doorChanges(cfg), w.carryApprovals(ctx)) {
		w.say("  - %s", change)
	}
	return nil
}}

func (w *wizard) movesChat() bool {
	if w.gateway == nil || w.gateway.has("channels."+config.ChatChannel) {
		return false
	}
	before, _ := settings.Parse(w.gateway.found) // it parsed when it was opened
	channels, _ := before["channels"].(settings.Tree)
	return channels[config.ChatChannel] != nil
}

func agentChanges(cfg *config.Config, saved *openclaw.Settings) []string {
	own := cfg.Relay.Chat
	if cfg.Relay.Runtime.Kind != config.OpenClaw {
		return []string{"OpenClaw no longer answers, so its agents, bindings and conversations are not used."}
	}
	tools := "no tools"
	if len(own.Tools) > 0 {
		tools = "no tools but " + strings.Join(own.Tools, ", ")
	}
	changes := []string{
		fmt.Sprintf("A sender with no binding and no agent of their own talks to the agent %q, not the gateway's default one. It has %s (relay.chat.tools).", own.AgentID, tools),
		"A conversation carries over at its next message if it was a group's or one sender's. Those that senders shared (session.dmScope \"main\") or that a sessionKey named on a shared agent start anew.",
		"A sessionKey that names another agent is refused unless relay.chat.allowAgents lists that agent.",
		"Commands such as /reset are plain text.",
	}
	ids, bindings := append(chatroute.OwnAgents(saved), own.AgentID), chatroute.Bindings(saved)
	if len(bindings) > 0 {
		changes = append(changes, fmt.Sprintf("The bindings for this channel (%d) stay in OpenClaw's file, and the relay follows them.", len(bindings)))
	}
	for _, b := range bindings {
		ids = append(ids, b.AgentID)
	}
	slices.Sort(ids)
	var restricted []string
	for _, id := range slices.Compact(ids) {
		switch err := saved.Check(agent.Profile{AgentID: id, Allow: own.Tools}, cfg.Relay.Runtime.TrustedAgents...); {
		case err == nil, errors.Is(err, openclaw.ErrNoAgent):
		case strings.HasPrefix(id, chatroute.Prefix) && len(saved.Agents.Entries[id].Tools.Allow) == 0:
			restricted = append(restricted, id)
		default:
			changes = append(changes, fmt.Sprintf("Messages to %q are refused, as %v.", id, err))
		}
	}
	if len(restricted) > 0 {
		changes = append(changes, fmt.Sprintf("These agents have every tool. From their next message they have %s, unless relay.runtime.trustedAgents lists them: %s.", tools, strings.Join(restricted, ", ")))
	}
	return changes
}

func doorChanges(cfg *config.Config) []string {
	channel := cfg.Channels.Chat
	changes := []string{
		"A sessionKey names one of the sender's own histories, so two senders never share one by it.",
		"The agent gets media paths and customData as quoted text. No file is opened, and it gets no token and nothing from the auth service but id and name.",
		"chat.stream carries increments. For clients that redraw the line, set relay.chat.cumulativeStream.",
	}
	add := func(applies bool, change string) {
		if applies {
			changes = append(changes, change)
		}
	}
	add(!channel.Auth.Enabled || !channel.Auth.Required, "A web page with no valid token needs its origin in relay.allowedOrigins.")
	add(channel.Auth.Enabled && !channel.Auth.Required,
		"A sender with no valid token is \"anonymous:ID\" in allowFrom and pairings, and has no binding and no agent of their own.")
	add(channel.DMPolicy == auth.Pairing, "Codes are approved with `reachy-relay pairing approve websocket CODE`. Those that wait now must be asked for again.")
	add(channel.UsesRedis(), "Redis holds all of the relay's store, approvals too, so it must keep its data. The plugin's keys are not read.")
	return append(changes, cfg.Warnings...)
}

func (w *wizard) carryApprovals(ctx context.Context) (changes []string) {
	senders, err := pluginApprovals(ctx, filepath.Dir(w.gateway.path))
	if err != nil {
		changes = append(changes, fmt.Sprintf("Some pairing approvals could not be read, so those senders must pair again: %v", err))
	}
	if len(senders) == 0 {
		return changes
	}
	w.afterwards(func(ctx context.Context, cfg *config.Config) error {
		_, err := relay.ImportApprovals.Run(ctx, cfg.Storage(), relay.Approvals{Channel: config.ChatChannel, Senders: senders})
		return err
	})
	return append(changes, fmt.Sprintf("These approved senders carry over: %q.", senders))
}
