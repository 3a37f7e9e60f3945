package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/agent/openclaw"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/doctor"
)

const (
	gatewayFileName = "openclaw.json"
	validateTimeout = 2 * time.Minute
	// A gateway takes up most changes within a second or two. For some it restarts.
	reloadTimeout = 90 * time.Second
	reloadPoll    = 500 * time.Millisecond
)

// findGatewayFile opens the named file, or else looks where OpenClaw does. It returns nil if there is none.
func findGatewayFile(named string) (*file, error) {
	state := cmp.Or(os.Getenv("OPENCLAW_STATE_DIR"), filepath.Join(cmp.Or(os.Getenv("OPENCLAW_HOME"), "~"), ".openclaw"))
	f, err := openFile(cmp.Or(named, os.Getenv("OPENCLAW_CONFIG_PATH"), filepath.Join(state, gatewayFileName)))
	switch {
	case err != nil || f.exists:
		return f, err
	case named != "":
		return nil, fmt.Errorf("--openclaw-config: there is no file %s", f.path)
	}
	return nil, nil
}

// useGateway finds the gateway's address and token.
func (w *wizard) useGateway() error {
	local := "ws://127.0.0.1:" + cmp.Or(os.Getenv("OPENCLAW_GATEWAY_PORT"), w.gatewayText("gateway.port"), "18789")
	tokenPath := "gateway.auth.token"
	if w.gatewayText("gateway.mode") == "remote" {
		local, tokenPath = w.gatewayText("gateway.remote.url"), "gateway.remote.token"
	}
	address := cmp.Or(w.flag("runtime-url"), w.relay.text(runtimeURL), local)
	if w.gateway == nil {
		address = w.input("runtime-url", "The gateway's address", address)
	}
	if err := w.setAddress(config.OpenClaw, address); err != nil {
		return err
	}

	// The file that was found may be that of another gateway, which must keep its token to itself.
	described := w.gateway != nil && (sameServer(address, local) || w.flag("openclaw-config") != "")
	if described && os.Getenv(tokenVariable) == "" {
		token, _ := w.gateway.get(tokenPath).(string) // a block refers to a secret that only OpenClaw can read
		token = cmp.Or(token, os.Getenv("OPENCLAW_GATEWAY_TOKEN"))
		if _, err := settings.Substitute(token); token != "" && err == nil && !strings.Contains(w.relay.text(runtimeToken), "${") {
			w.relay.set(runtimeToken, settings.Secret(token), "the gateway's own")
		}
	}
	if !described || w.gatewayText("gateway.mode") == "remote" {
		w.gateway = nil
	}
	if w.token("The gateway's token") == "" && w.gatewayText("gateway.auth.mode") != "none" {
		return cmp.Or(w.err, errors.New("the gateway's token is unknown: give it in "+tokenVariable))
	}
	return nil
}

func (w *wizard) gatewayText(path string) string {
	if w.gateway == nil {
		return ""
	}
	return w.gateway.text(path)
}

func sameServer(one, other string) bool {
	a, errA := url.Parse(one)
	b, errB := url.Parse(other)
	return errA == nil && errB == nil && a.Port() == b.Port() &&
		(strings.EqualFold(a.Host, b.Host) || auth.IsLoopbackHost(a.Hostname()) && auth.IsLoopbackHost(b.Hostname()))
}

// gatewayStep makes the changes that the openclaw runtime needs.
var gatewayStep = step{plan: func(_ context.Context, w *wizard) error {
	cfg, err := w.config()
	if err != nil || cfg.Relay.Runtime.Kind != config.OpenClaw {
		return err
	}
	if w.gateway == nil {
		var commands []string
		for _, need := range openclaw.Needs {
			commands = append(commands, fmt.Sprintf("openclaw config set %s %v", need.Path, need.Value))
		}
		w.advise("On the gateway's host, unless that is done:", commands...)
		return nil
	}
	for _, need := range openclaw.Needs {
		w.gateway.set(need.Path, need.Value, need.Why)
	}
	if cfg.Channels.Robot.Enabled {
		return w.chooseAgent(cfg)
	}
	return nil
}}

// chooseAgent gives robots an agent of their own in place of one that is not safe
// for strangers. Narrowing that one's tools would break the owner's other uses of it.
func (w *wizard) chooseAgent(cfg *config.Config) error {
	text, _ := json.Marshal(w.gateway.draft.Tree()) // a failure shows in the next line
	saved, err := openclaw.ParseSettings(text)
	if err != nil {
		return fmt.Errorf("%s: %w", w.gateway.path, err)
	}
	profile := cfg.RobotProfile()
	unsafe := profile.AgentID
	for n := 1; ; n++ {
		err := saved.Check(profile, cfg.Relay.Runtime.TrustedAgents...)
		if errors.Is(err, openclaw.ErrNoAgent) {
			w.gateway.record("add the agent "+profile.AgentID, "at its first turn, with no tools but "+strings.Join(profile.Allow, ", "), nil)
		} else if err != nil {
			profile.AgentID = "reachy-" + strconv.Itoa(n)
			continue
		}
		break
	}
	if profile.AgentID != unsafe {
		w.relay.set(robotChannel+"agentId", profile.AgentID, "the agent "+unsafe+" has tools that nobody should get by talking to a robot; it stays as it is")
	}
	return nil
}

// validateGateway has OpenClaw judge the draft, if its command is on this machine.
// It fails only for a fault that the changes would bring.
func (w *wizard) validateGateway(ctx context.Context) error {
	program, err := exec.LookPath("openclaw")
	if err != nil || w.gateway.draft.String() == string(w.gateway.found) {
		return nil
	}
	w.say("Asking OpenClaw to validate the changes to its settings.")
	ctx, cancel := context.WithTimeout(ctx, validateTimeout)
	defer cancel()
	validate := func(path string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, program, "config", "validate")
		cmd.Env = append(os.Environ(), "OPENCLAW_CONFIG_PATH="+path)
		return cmd.CombinedOutput()
	}
	// The draft lies beside the file, from where its includes start.
	draft, err := os.CreateTemp(filepath.Dir(w.gateway.path), "setup-*.json")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(w.gateway.draft.String())
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	complaint, err := validate(draft.Name())
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("`openclaw config validate` did not finish: %w", ctx.Err())
	}
	if _, err := validate(w.gateway.path); err == nil {
		return fmt.Errorf("OpenClaw refuses the changed settings:\n%s", complaint)
	}
	w.say("OpenClaw finds faults in its settings, with the changes and without:\n%s", complaint)
	return nil
}

// awaitGateway waits while a running gateway takes up its changed file. The checks say what is amiss if it does not.
func awaitGateway(ctx context.Context, cfg *config.Config) {
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	for seen := false; ; seen = true {
		v, err := doctor.VisitGateway(ctx, cfg)
		if err == nil {
			v.Close()
		}
		if err == nil && v.Saved.Applied() || err != nil && !seen || backoff.Sleep(ctx, reloadPoll) != nil {
			return
		}
	}
}

// restoreGatewayComments undoes the loss of comments with which the gateway saves a new agent.
func (w *wizard) restoreGatewayComments() {
	ours := w.gateway.draft
	if !ours.HasComments() {
		return
	}
	saved, err := openFile(w.gateway.path)
	if err == nil && saved.exists && !saved.draft.HasComments() {
		if err = cmp.Or(ours.Adopt(saved.draft), saved.checkUntouched()); err == nil {
			err = overwrite(saved.path, ours.String())
		}
	}
	if err != nil {
		w.say("The gateway saved its file without your comments, and they could not be put back: %v", err)
	}
}
