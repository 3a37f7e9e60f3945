package openclaw

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
)

func TestRefusalIsLoggedOnceWithItsRemedy(t *testing.T) {
	recorded := func(scenario string) json.RawMessage {
		var frame struct{ Error json.RawMessage }
		_ = json.Unmarshal(recording(t, scenario)[2].Frame, &frame)
		return frame.Error
	}
	for remedy, refusal := range map[string]json.RawMessage{
		"set relay.runtime.token":     recorded("handshake_bad_token"),
		"update OpenClaw to":          json.RawMessage(strings.Replace(string(recorded("handshake_bad_version")), `"expectedProtocol":4`, `"expectedProtocol":3`, 1)),
		"update Reachy Link":          json.RawMessage(`{"details":{"code":"PROTOCOL_MISMATCH","expectedProtocol":5}}`),
		"openclaw devices approve 17": json.RawMessage(`{"code":"NOT_PAIRED","details":{"code":"PAIRING_REQUIRED","requestId":"17"}}`),
	} {
		onBench(t, func(t *testing.T, b *bench) {
			b.refusal = refusal
			start := time.Now()
			if err := <-b.begin(robotTurn(kitchen, "Hello")).ended; err == nil || !strings.Contains(err.Error(), remedy) || time.Since(start) > 0 {
				t.Errorf("want %q at once; got %v after %v", remedy, err, time.Since(start))
			}
			if pass(10 * time.Minute); strings.Count(b.logged.String(), remedy) != 1 {
				t.Errorf("want %q once in:\n%s", remedy, &b.logged)
			}
			b.locked(func() { b.refusal = nil })
			pass(refusalRetry)
			b.chat("Hello")
		})
	}
}

func TestToolsThatTheGatewayDropsAreReported(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.answer("node.pluginTools.update", object{"tools": []object{}})
		b.start()
		contains(t, b.logged.String(), "took 0 of the relay's", "gateway.nodes.pluginTools.enabled")
	})
}

func TestTurnWaitsForAGatewayThatIsStarting(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.setDown(true)
		start := time.Now()
		if contains(t, agent.Reason(<-b.begin(robotTurn(kitchen, "Hello")).ended), "cannot reach OpenClaw"); time.Since(start) != 20*time.Second {
			t.Errorf("the turn waited for %v", time.Since(start))
		}
		time.AfterFunc(10*time.Second, func() { b.setDown(false) })
		b.chat("Hello")
	})
}

func TestLostLinkEndsTheTurnAndNeverRepeatsIt(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		r, turn := b.ask("Nod")
		b.call(turn, "reachy_move_head", `{"pitch":9}`)
		b.setDown(true)
		contains(t, agent.Reason(<-r.ended), "lost my connection")
		b.setDown(false)
		pass(time.Minute)
		if abort := <-b.aborts; abort.text("sessionKey") != kitchenKey || len(b.turns) > 0 {
			t.Errorf("aborted %v, and sent %d turns again", abort.Params, len(b.turns))
		}
		b.chat("Hello")
	})
}

func TestTurnThatIsNotAcceptedIsNotBlamedOnTheModel(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.answer("agent", errInvalid)
		contains(t, agent.Reason(<-b.begin(robotTurn(kitchen, "Hello")).ended), "OpenClaw could not take")
	})
}

func TestUnreadableFrameRenewsTheLink(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		r, _ := b.ask("Hello")
		b.send("operator", []int{1})
		contains(t, agent.Reason(<-r.ended), "lost my connection")
		b.chat("Hello")
	})
}

func TestSlowConversationDelaysNoOther(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		slow := b.begin(robotTurn("desktop-robot/robot//hall", "Think"))
		hall, start := <-b.turns, time.Now()
		b.stream(hall, "assistant", object{"text": "Hm"})
		b.chat("Hello")
		b.finish(hall, "Hm.")
		if err := <-slow.ended; err != nil || slow.Said != "Hm." || time.Since(start) > 0 {
			t.Errorf("said %q, %v, after %v", slow.Said, err, time.Since(start))
		}
	})
}
