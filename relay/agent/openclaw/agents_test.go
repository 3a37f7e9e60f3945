package openclaw

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
)

func (g *fakeGateway) entry(id string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	text, _ := json.Marshal(g.settings["agents"].(object)["entries"].(object)[id])
	return string(text)
}

func TestAgentIsMadeOnceAndAppliedBeforeItsFirstTurn(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		start := time.Now()
		for i := range 5 {
			b.begin(robotTurn(kitchen+agent.Conversation(fmt.Sprint(i)), "Hello"))
		}
		if <-b.turns; time.Since(start) < applyDelay {
			t.Error("a turn was sent before the allowlist applied")
		}
		if pass(time.Second); len(b.turns) != 4 || b.count("config.patch") != 1 {
			t.Errorf("%d more turns after %d writes", len(b.turns), b.count("config.patch"))
		}
		contains(t, b.entry("robot"), `"allow":[`, `"reachy_*"`, `"mode":"deny"`)
	})
}

func TestOurAgentIsPutRightAndTheOwnersIsRefused(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.chat("Hello")
		made := b.entry("robot")
		b.change(`{"agents":{"entries":{"robot":{"tools":{"allow":null}}}}}`)
		if b.chat("Hello"); b.entry("robot") != made {
			t.Errorf("the agent is now %s", b.entry("robot"))
		}
		b.change(`{"agents":{"entries":{"robot":{"description":"Mine","tools":{"allow":null}}}}}`)
		err := <-b.begin(robotTurn(kitchen, "Hello")).ended
		if err == nil || len(b.turns) > 0 {
			t.Fatalf("got %v and %d turns", err, len(b.turns))
		}
		contains(t, err.Error(), "agents.entries.robot.tools.allow", "trustedAgents")
	})
}

func TestWhichAgentsAreSafe(t *testing.T) {
	const safe = `"tools":{"allow":["reachy_*"]}`
	profile := agent.Profile{AgentID: "a", Allow: agent.Allowlist{"reachy_*", "cron", "weather"}}
	for _, c := range []struct{ entry, global, fault string }{
		{safe, ``, ""},
		{`"tools":{"allow":["reachy_dance","weather","web_search"]}`, ``, ""},
		{`"tools":{"deny":["*"]}`, ``, ""},
		{``, ``, "no tool allowlist"},
		{`"tools":{"allow":[" "]}`, ``, "no tool allowlist"},
		{`"tools":{"allow":["*"]}`, ``, `allows ["*"]`},
		{`"tools":{"allow":["cron"]}`, ``, `allows ["cron"]`},
		{`"tools":{"allow":["reachy_*"],"alsoAllow":["EXEC"]}`, ``, `allows ["EXEC"]`},
		{safe + `,"runtime":{"type":"acp"}`, ``, "runtime.type"},
		{safe, `,"tools":{"codeMode":{"enabled":true}}`, "tools.codeMode"},
		{safe + `,"model":"claude-cli/opus"`, ``, "tools.exec.mode"},
		{`"tools":{"allow":["reachy_*"],"exec":{"mode":"deny"}},"model":"claude-cli/opus"`, ``, ""},
	} {
		s, err := ParseSettings(fmt.Appendf(nil, `{"agents":{"entries":{"a":{%s}}}%s}`, c.entry, c.global))
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Check(profile); (err == nil) != (c.fault == "") {
			t.Errorf("%s gave %v", c.entry, err)
		} else if err != nil {
			contains(t, err.Error(), c.fault)
		}
		if err := s.Check(profile, "a"); err != nil {
			t.Errorf("trusted, %s gave %v", c.entry, err)
		}
	}
}

func TestNoWildcardGrantsAShell(t *testing.T) {
	for _, c := range []struct{ allow, want []string }{
		{[]string{"reachy_*", "sessions_spawn", "cron"}, []string{"reachy_*", reminderTool, "sessions_spawn"}},
		{[]string{"sessions_*"}, []string{"sessions_spawn", "sessions_yield"}},
		{[]string{"e*"}, nil},
		{agent.Allowlist{"sessions_*", "*spawn", "c*", "group:sessions", "automations"}.Without("cron", "sessions_spawn"), []string{"sessions_yield"}},
		{agent.Allowlist{"memory_*", "group:memory", "group:web"}.Without("memory_search", "memory_get", "group:memory"), []string{"group:web"}},
		{[]string{"exec"}, []string{"exec"}},
	} {
		if got := grant(c.allow); !slices.Equal(got, c.want) {
			t.Errorf("%q gave %q", c.allow, got)
		}
	}
}

func TestAgentWithNoToolsIsDeniedAll(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		turn := robotTurn(kitchen, "Hello")
		turn.Profile.Allow = nil
		b.begin(turn)
		<-b.turns
		contains(t, b.entry("robot"), `"deny":["*"]`)
	})
}

func TestRouteSeesEachAgentThatWasMade(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		full := agent.Fail("No room.", nil)
		b.options.Route = func(s *Settings, turn agent.Turn) (Route, error) {
			if _, exists := s.Agents.Entries[turn.Text]; !exists && len(s.Agents.Entries) > 2 && turn.Text != "ghost" {
				return Route{}, full
			}
			return Route{AgentID: turn.Text, Workspace: "/homes/" + turn.Text, MustExist: turn.Text == "ghost"}, nil
		}
		if err := <-b.begin(robotTurn(kitchen, "ghost")).ended; !errors.Is(err, ErrNoAgent) {
			t.Errorf("an agent that must exist gave %v", err)
		}
		for _, user := range []string{"a", "b", "c", "d"} {
			b.begin(robotTurn(agent.Conversation("chat/"+user), user))
		}
		if pass(10 * time.Second); len(b.turns) != 2 {
			t.Fatalf("%d users got an agent", len(b.turns))
		}
		id := (<-b.turns).text("sessionKey")[len("agent:"):][:1]
		contains(t, b.entry(id), `"workspace":"/homes/`+id)
	})
}

func TestANewAgentWaitsOutTheRateLimit(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.patchesFrom = time.Now().Add(time.Minute)
		b.chat("Hello")
	})
}

func TestRestrictingAnAgentKeepsAllElse(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.change(`{"agents":{"entries":{"robot":{"model":"theirs","tools":{"deny":["web_fetch"]}}}}}`)
		b.options.Route = func(*Settings, agent.Turn) (Route, error) { return Route{Restrict: true}, nil }
		b.chat("Hello")
		contains(t, b.entry("robot"), `"model":"theirs"`, `"deny":["web_fetch"]`, `"allow":[`)
	})
}

func TestHiddenToolsAreReported(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.change(`{"tools":null}`)
		b.chat("Hello")
		pass(0)
		contains(t, b.logged.String(), "tools.toolSearch false")
	})
}
