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

func TestSettingsAndBudgetsHoldOnEveryRelayAndWithoutRedis(t *testing.T) {
	t.Parallel()
	s := startSite(t, 2, cues.Script, rig.Settings{rig.RobotChannel + "auth.token": "shared"})
	a, b := s.relays[0], s.relays[1]
	connect := func(relay *rig.Relay) (*rig.Robot, protocol.Rules) {
		robot := rig.Dial(t, relay.URL+"?token=shared")
		robot.Send(protocol.Hello{SessionID: "hall", Features: []protocol.Feature{protocol.FeatureRules}})
		return robot, rig.Await[protocol.Rules](robot)
	}
	says := func(robot *rig.Robot, want string) {
		t.Helper()
		if ends := rig.All[protocol.StreamEnd](robot.Say("Hello.")); !slices.ContainsFunc(ends, func(e protocol.StreamEnd) bool { return e.FullText == want }) {
			t.Errorf("it said %+v, want %q", ends, want)
		}
	}
	hall, _ := connect(b)
	ask[api.Explanation](s, a, "PATCH /api/groups/all/settings", venue.Values{"gentle": true, "dailyTurns": 1, "budgetLine": "Spent.", "timeZone": noonZone()})
	if !rig.Await[protocol.Rules](hall).Gentle {
		t.Error("the other relay's robot was not told")
	}
	says(hall, "OK.")
	hall, _ = connect(a)
	says(hall, "Spent.")

	s.redis.Stop()
	b.Stop()
	b.Start()
	if _, rules := connect(b); !rules.Gentle {
		t.Error("a restart without Redis lifted the rules")
	}
}

// noonZone is one in which no midnight can fall within the test.
func noonZone() string {
	if hour := time.Now().UTC().Hour(); hour >= 6 && hour < 18 {
		return "UTC"
	}
	return "Etc/GMT-12"
}
