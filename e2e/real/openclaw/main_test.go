//go:build real

// Package openclaw_test drives the built programs with the published OpenClaw gateway.
package openclaw_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reachylink/reachy-link/e2e/gateway"
	"github.com/reachylink/reachy-link/e2e/mainjob"
	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/reach"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/relay/agent/openclaw"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
)

// TestGateway runs its parts in turn, as they share a gateway. Each has its own
// relay and model, and can be run alone.
func TestGateway(t *testing.T) {
	w := new(world)
	w.Gateway = gateway.Start(t, rig.Serve(t, w)+"/v1", rig.Settings{"gateway.trustedProxies": []string{proxyAddress}})
	t.Run("Comments", w.comments)
	t.Run("MainJob", func(t *testing.T) {
		m := model.New(mainjob.Cues.Script)
		mainjob.Run(t, m, w.use(t, m))
	})
	t.Run("Settings", w.settings)
	t.Run("Venue", w.venue)
	t.Run("Shell", w.shell)
	t.Run("UnsafeAgent", w.unsafeAgent)
	t.Run("Remedies", w.remedies)
	t.Run("SharedRobot", w.sharedRobot)
	t.Run("Reach", func(t *testing.T) {
		var mind reach.Mind
		reach.Run(t, &mind, w.use(t, model.New(mind.Script)))
	})
	t.Run("Tasks", w.tasks)
	t.Run("UnseenTasks", w.unseenTasks)
	t.Run("ManyRelays", w.manyRelays)
	t.Run("Misbehaviour", w.misbehaviour)
	t.Run("Overflow", w.overflow)
	t.Run("NoVision", w.noVision)
	t.Run("Pairing", w.pairing)
	t.Run("Restart", w.restart)
}

// world is the gateway, and the model that answers it for now.
type world struct {
	*gateway.Gateway
	model atomic.Pointer[http.Handler]
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	(*w.model.Load()).ServeHTTP(out, r)
}

// use puts a model behind the gateway, and returns the settings of a relay before it.
func (w *world) use(_ rig.T, m http.Handler) rig.Settings {
	w.model.Store(&m)
	return w.Runtime()
}

func (w *world) start(t *testing.T, script model.Script, settings ...rig.Settings) (*rig.Relay, *model.Server) {
	t.Helper()
	m := model.New(script)
	return rig.StartRelay(t, slices.Insert(settings, 0, w.use(t, m))...), m
}

// owner is another client of the gateway, with all its owner's rights.
type owner struct {
	openclaw.Inspector
	t *testing.T
}

func (w *world) owner(t *testing.T) owner {
	t.Helper()
	device, err := rpc.LoadDevice(filepath.Join(w.Home, "owner.key"))
	rig.Check(t, err)
	inspector, err := openclaw.Inspect(t.Context(), rpc.Endpoint{URL: w.URL, Token: gateway.Token, Device: device})
	rig.Check(t, err)
	t.Cleanup(inspector.Close)
	return owner{inspector, t}
}

// patch changes the gateway's settings, and waits until they apply.
func (o owner) patch(raw string) {
	o.t.Helper()
	var state struct{ Hash, ConfigRevisionHash, AppliedConfigHash string }
	read := func() { rig.Check(o.t, o.Call(o.t.Context(), "config.get", rpc.Params{}, &state)) }
	read()
	rig.Check(o.t, o.Call(o.t.Context(), "config.patch", rpc.Params{"baseHash": state.Hash, "raw": raw, "replacePaths": []string{"tools.deny"}}, nil))
	rig.Eventually(o.t, "the settings to apply", func() bool { read(); return state.ConfigRevisionHash == state.AppliedConfigHash })
}

// say runs a turn in one of the gateway's own conversations.
func (o owner) say(sessionKey, message string) {
	o.t.Helper()
	id := rand.Text()
	rig.Check(o.t, o.Call(o.t.Context(), "agent", rpc.Params{"idempotencyKey": id, "sessionKey": sessionKey, "message": message}, nil))
	rig.Eventually(o.t, "the owner's turn to end", func() bool {
		var run struct{ Status string }
		rig.Check(o.t, o.Call(o.t.Context(), "agent.wait", rpc.Params{"runId": id, "timeoutMs": 1000}, &run))
		return run.Status == "ok"
	})
}

// last returns the model's latest request whose user text has phrase.
func last(t *testing.T, m *model.Server, phrase string) *model.Request {
	t.Helper()
	for _, r := range slices.Backward(m.Requests()) {
		if strings.Contains(r.UserText(), phrase) {
			return r
		}
	}
	t.Fatalf("the model was never asked %q", phrase)
	return nil
}

func awaitRequest(t *testing.T, m *model.Server, match func(*model.Request) bool) {
	t.Helper()
	rig.Eventually(t, "a request to the model", func() bool { return slices.ContainsFunc(m.Requests(), match) })
}

func want(t *testing.T, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q: %q", what, part, got)
		}
	}
}

// answers checks that the session is usable.
func answers(t *testing.T, robot *rig.Robot) {
	t.Helper()
	if run := robot.Say("Are you there?"); run.Text != "OK." {
		t.Errorf("a plain question gave %+v", run)
	}
}

func call(tool string, args map[string]any) model.Step {
	text, _ := json.Marshal(args) // the tests' arguments always encode
	return model.Call(tool, string(text))
}
