package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
)

// The gateway applies saved settings a moment later.
const (
	applyPoll    = 200 * time.Millisecond
	applyTimeout = 20 * time.Second
)

// identity stands in for the first-run interview, which the gateway would
// otherwise have the model start with whoever speaks to it.
const identity = "# Identity\n\nThis agent answers through Reachy Link, which gives it its instructions with each message.\n"

var errUnapplied = errors.New("the gateway has not applied its saved settings, so the agent's tools are unknown: restart the gateway")

// description marks an agent as made for the conversation's channel. Being in the
// gateway's settings, it is written with the allowlist, and the owner can see it.
func description(conversation agent.Conversation) string {
	channel, _, _ := strings.Cut(string(conversation), "/")
	return "Reachy Link sets this agent's tools and model for " + channel + ". Change this text to set them yourself."
}

// A Route is where at the gateway a turn goes. The zero value is the profile's agent.
type Route struct {
	AgentID string
	// Workspace and AgentDir are given to an agent that must be made, unless they are empty.
	Workspace, AgentDir string
	// MustExist keeps the relay from making the agent.
	MustExist bool
	// Restrict gives an agent that is not ours, and has no allowlist, the profile's.
	Restrict bool
	// Inherits names sessions that the relay did not start. A new session of ours
	// starts as a copy of the first that exists.
	Inherits []string
}

// A placement is a turn whose profile names the agent of its route, with the
// settings by which that was chosen.
type placement struct {
	agent.Turn
	route    Route
	settings *Settings
}

func (r *Runtime) place(ctx context.Context, l *link, turn agent.Turn) (p placement, err error) {
	if p.settings, err = l.settingsSince(ctx, l.applied.Load()); err == nil && r.Route != nil {
		p.route, err = r.Route(p.settings, turn)
	}
	p.Turn = turn
	p.Profile.AgentID = cmp.Or(p.route.AgentID, turn.Profile.AgentID)
	p.Profile.Model = cmp.Or(turn.Profile.Model, r.Model)
	return p, err
}

// agent returns the turn's agent, and whether the relay keeps it up to date.
func (p placement) agent() (a Agent, exists, managed bool) {
	a, exists = p.settings.Agents.Entries[p.Profile.AgentID]
	return a, exists, a.Description == description(p.Conversation)
}

// fallsBack reports whether the owner has named a model to use when the turn's own fails.
func (p placement) fallsBack() bool {
	a, _, _ := p.agent()
	if a.Model == nil {
		a.Model = p.settings.Agents.Defaults.Model
	}
	block, _ := a.Model.(map[string]any)
	fallbacks, _ := block["fallbacks"].([]any)
	return len(fallbacks) > 0
}

// admit makes sure that the turn's agent exists and is safe. It asks the gateway
// before every turn: the event about a change of settings comes only after the
// change has applied, and may be dropped.
func (r *Runtime) admit(ctx context.Context, l *link, turn agent.Turn) (placement, error) {
	var deadline time.Time // counts from the write, for which a turn may have had to queue
	for {
		p, err := r.provision(ctx, l, turn)
		// The gateway takes 30 changes a minute, which a crowd of new chat users can pass.
		if limit, ok := errors.AsType[*rpc.Error](err); ok && limit.RetryAfterMs > 0 {
			if err = backoff.Sleep(ctx, time.Duration(limit.RetryAfterMs)*time.Millisecond); err == nil {
				continue
			}
		}
		if err != nil {
			return p, err
		}
		switch err := p.settings.Check(p.Profile, r.TrustedAgents...); {
		case errors.Is(err, ErrNoAgent):
			return p, agent.Fail("OpenClaw has no such agent.", fmt.Errorf("%w: %q", err, p.Profile.AgentID))
		case err != nil:
			return p, agent.Fail("My agent is not set up safely, so I cannot answer. The relay's log says what to change.", err)
		}
		if running := l.running(p.settings); running != nil && running.Check(p.Profile, r.TrustedAgents...) == nil {
			return p, l.introduce(ctx, p)
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(applyTimeout)
		} else if time.Now().After(deadline) {
			return p, errUnapplied
		}
		if err := backoff.Sleep(ctx, applyPoll); err != nil {
			return p, err
		}
	}
}

// running returns the settings that the gateway acts on, or nil if they are unknown.
func (l *link) running(saved *Settings) *Settings {
	if saved.revision == saved.running {
		l.applied.Store(saved)
		return saved
	}
	if applied := l.applied.Load(); applied != nil && applied.revision == saved.running {
		return applied
	}
	return nil
}

// provision places a turn, and creates its agent or brings it up to date if that is needed.
func (r *Runtime) provision(ctx context.Context, l *link, turn agent.Turn) (placement, error) {
	p, err := r.place(ctx, l, turn)
	if err != nil || p.change() == nil {
		return p, err
	}
	if err := l.writing.Acquire(ctx, 1); err != nil {
		return p, err
	}
	defer l.writing.Release(1)
	if p, err = r.place(ctx, l, turn); err != nil {
		return p, err
	}
	change := p.change()
	if change == nil { // another turn was first
		return p, nil
	}
	if err := r.keepComments(ctx, l); err != nil {
		return p, err
	}
	raw, _ := json.Marshal(change) // strings always encode
	tools := "agents.entries." + p.Profile.AgentID + ".tools."
	// The lock is held to the end of the write, even if the turn is given up.
	err = l.Call(l.ctx, "config.patch", rpc.Params{
		"baseHash": p.settings.hash, "raw": string(raw), "replacePaths": []string{tools + "allow", tools + "alsoAllow", tools + "deny"},
	}, nil)
	if err != nil {
		return p, fmt.Errorf("set up the gateway's agent %q: %w", p.Profile.AgentID, err)
	}
	return r.place(ctx, l, turn)
}

// change returns the merge patch that the turn's agent needs, or nil. One write
// makes the agent and its allowlist, so that it never exists without one.
func (p placement) change() rpc.Params {
	granted := grant(p.Profile.Allow)
	a, exists, managed := p.agent()
	// The gateway retells a task's result with the agent's model, not the turn's.
	var model any
	if p.Profile.Model != "" {
		model = p.Profile.Model
	}
	shell := grantsShell(p.Profile.Allow)
	current := a.Tools.grants(granted) && a.Tools.deniesShell() != shell && a.Model == model
	restrict := p.route.Restrict && len(a.Tools.Allow) == 0 && !a.Tools.deniesAll()
	if !exists && p.route.MustExist || exists && !managed && !restrict || managed && current {
		return nil
	}
	// The profile "full" lifts the gateway's own, which would hide a node's tools.
	tools := rpc.Params{"profile": "full", "codeMode": false, "allow": granted, "alsoAllow": nil, "deny": nil, "exec": nil}
	if !shell {
		tools["exec"] = rpc.Params{"mode": "deny", "security": nil, "ask": nil}
	}
	if len(granted) == 0 {
		tools["allow"], tools["deny"] = nil, []string{"*"} // an empty allowlist would allow everything
	}
	entry := rpc.Params{"description": description(p.Conversation), "model": model, "tools": tools}
	if exists && !managed { // all else, and what it denies, stays the owner's
		entry = rpc.Params{"tools": tools}
		if len(granted) > 0 {
			delete(tools, "deny")
		}
	}
	agents := rpc.Params{"entries": rpc.Params{p.Profile.AgentID: entry}}
	if !exists {
		// Workspace files and skills would treble the prompt with advice on tools that it lacks.
		entry["contextInjection"], entry["skills"] = "never", []string{}
		for key, path := range map[string]string{"workspace": p.route.Workspace, "agentDir": p.route.AgentDir} {
			if path != "" {
				entry[key] = path
			}
		}
		// With this the gateway binds its channels to the agent that has served them.
		if !slices.ContainsFunc(slices.Collect(maps.Values(p.settings.Agents.Entries)), func(a Agent) bool { return a.Default }) {
			agents["ownership"] = "explicit"
		}
	}
	return rpc.Params{"agents": agents}
}

// introduce gives an agent of ours its identity, unless it has one.
func (l *link) introduce(ctx context.Context, p placement) error {
	id := p.Profile.AgentID
	_, _, managed := p.agent()
	if _, done := l.introduced.Load(id); done || !managed {
		return nil
	}
	params := rpc.Params{"agentId": id, "name": "IDENTITY.md"}
	var got struct{ File struct{ Missing bool } }
	err := l.Call(ctx, "agents.files.get", params, &got)
	if err == nil && got.File.Missing {
		params["content"] = identity
		err = l.Call(ctx, "agents.files.set", params, nil)
	}
	if err == nil {
		l.introduced.Store(id, true)
	}
	return err
}

// reviewTools warns, once for each state of the settings, of tools that the model cannot see.
func (r *Runtime) reviewTools(l *link, s *Settings, p agent.Profile) {
	if last, _ := l.reviewed.Swap(p.AgentID, s.running); last == s.running {
		return
	}
	l.spawn(func(ctx context.Context) {
		if err := l.CheckTools(ctx, s, p); err != nil && ctx.Err() == nil {
			r.Log.Warn("The model may lack tools", "err", err)
		}
	})
}
