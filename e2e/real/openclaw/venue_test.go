//go:build real

package openclaw_test

import (
	"slices"
	"testing"

	"github.com/reachylink/reachy-link/e2e/gateway"
	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

func (w *world) venue(t *testing.T) {
	relay, m := w.start(t, model.Cues{}.Script, rig.Settings{
		"relay.venue.personas.pirate": map[string]any{"prompt": "You are a pirate.", "notes": "The gold is in room 4.", "model": gateway.OtherModel},
		"relay.venue.settings.@all":   map[string]any{"persona": "pirate", "remindersAndTasks": false, "forgetVisitors": true},
	})
	robot := rig.Dial(t, relay.URL)
	robot.Send(protocol.Hello{SessionID: "deck", Features: []protocol.Feature{protocol.FeatureRules}})
	rig.Await[protocol.Rules](robot)
	robot.Say("My name is Jim.")
	robot.Say("Where is the gold?")
	r := last(t, m, "Where is the gold?")
	if tools := r.ToolNames(); r.Model != "other" || !r.Mentions("Jim") || !slices.Contains(tools, "reachy_dance") ||
		slices.Contains(tools, "relay_cron") || slices.Contains(tools, "sessions_spawn") {
		t.Errorf("the request went to %q with %q", r.Model, tools)
	}
	for _, words := range []string{"You are a pirate.", "room 4", "[emotion:happy]"} {
		want(t, "the system prompt", r.System(), words)
	}

	robot.Send(protocol.VisitorLeft{})
	robot.Say("Who was here?")
	if last(t, m, "Who was here?").Mentions("Jim") {
		t.Error("the next visitor got the last one's words")
	}
}
