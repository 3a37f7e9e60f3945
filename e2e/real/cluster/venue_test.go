//go:build real

package cluster_test

import (
	"slices"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/venue"
)

var sharedToken = rig.Settings{rig.RobotChannel + "auth.token": "shared"}

// ruled connects a robot, and returns the rules that it is given.
func ruled(t *testing.T, relay *rig.Relay, name string) (*rig.Robot, protocol.Rules) {
	robot := rig.Dial(t, relay.URL+"?token=shared")
	robot.Send(protocol.Hello{SessionID: name, Features: []protocol.Feature{protocol.FeatureRules}})
	return robot, rig.Await[protocol.Rules](robot)
}

func TestSettingsAndBudgetsHoldOnEveryRelayAndWithoutRedis(t *testing.T) {
	t.Parallel()
	s := startSite(t, 2, cues.Script, sharedToken)
	a, b := s.relays[0], s.relays[1]
	says := func(robot *rig.Robot, want string) {
		t.Helper()
		if ends := rig.All[protocol.StreamEnd](robot.Say("Hello.")); !slices.ContainsFunc(ends, func(e protocol.StreamEnd) bool { return e.FullText == want }) {
			t.Errorf("it said %+v, want %q", ends, want)
		}
	}
	hall, _ := ruled(t, b, "hall")
	ask[api.Explanation](s, a, "PATCH /api/groups/all/settings", venue.Values{"gentle": true, "dailyTurns": 1, "budgetLine": "Spent.", "timeZone": noonZone()})
	if !rig.Await[protocol.Rules](hall).Gentle {
		t.Error("the other relay's robot was not told")
	}
	says(hall, "OK.")
	hall, _ = ruled(t, a, "hall")
	says(hall, "Spent.")

	s.redis.Stop()
	b.Stop()
	b.Start()
	if _, rules := ruled(t, b, "hall"); !rules.Gentle {
		t.Error("a restart without Redis lifted the rules")
	}
}

func TestAGroupFromAnotherRelayHoldsWithoutRedis(t *testing.T) {
	t.Parallel()
	const untilSaved = 2500 * time.Millisecond // the roster is written behind, with no sign of it
	s := startSite(t, 2, cues.Script, sharedToken)
	a, b := s.relays[0], s.relays[1]
	ask[api.Explanation](s, a, "PATCH /api/groups/museum/settings", venue.Values{"gentle": true})
	hall, _ := ruled(t, b, "hall")
	porch, _ := ruled(t, b, "porch")
	rig.Check(t, porch.Close())
	time.Sleep(untilSaved)
	s.awaitOnline(a, "hall")
	for _, name := range []string{"porch", "hall"} {
		ask[api.None](s, a, "PUT /api/robots/"+name+"/groups", map[string][]string{"groups": {"museum"}})
	}
	rig.Await[protocol.Rules](hall)

	s.redis.Stop()
	ruled(t, b, "porch")
	time.Sleep(untilSaved)
	if _, rules := ruled(t, b, "porch"); !rules.Gentle {
		t.Error("a save without Redis took a robot out of its group")
	}
	b.Kill()
	b.Start()
	if _, rules := ruled(t, b, "hall"); !rules.Gentle {
		t.Error("a restart without Redis took a robot out of its group")
	}
}

// noonZone is one in which no midnight can fall within the test.
func noonZone() string {
	if hour := time.Now().UTC().Hour(); hour >= 6 && hour < 18 {
		return "UTC"
	}
	return "Etc/GMT-12"
}
