package robot_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
)

// stall makes the agent wait until it is cancelled, and reports each time it is.
func (r *relay) stall() <-chan struct{} {
	cancelled := make(chan struct{}, 10)
	r.reply = func(ctx context.Context, _ agent.Turn, _ agent.Listener) error {
		<-ctx.Done()
		cancelled <- struct{}{}
		return ctx.Err()
	}
	return cancelled
}

func TestBadFramesGetAnErrorAndTheSessionGoesOn(t *testing.T) {
	withRelay(t, `{}`, func(_ *testing.T, r *relay) {
		p := r.join("r1")
		for bad, want := range map[string]string{
			`null`:                                    `a frame must be a JSON object with a "type"`,
			`{"type":"hello","sessionId":7}`:          "hello.sessionId must be a string",
			`{"type":"hello","sessionId":"a\u0000"}`:  "hello.sessionId must be at most 128 bytes, with no control characters",
			`{"type":"robot_result","commandId":"c"}`: "robot_result.result must be an object",
			`{"type":"message"}`:                      "message.text is empty",
			`{"type":"message","text":" \n"}`:         "message.text is empty",
			`{"type":"message","text":"` + strings.Repeat("a", 40_000) + `"}`: "message.text has 40000 bytes; the limit is 32768",
		} {
			p.send("%s", bad)
			p.expect("error " + want)
		}
		p.expectEcho()
	})
}

func TestRates(t *testing.T) {
	withRelay(t, `{}`, func(t *testing.T, r *relay) {
		p := r.join("r1")
		for range protocol.MessageBurst {
			p.expectEcho()
		}
		p.say("Hi.")
		p.expect("error too many messages; the limit is 600 a minute")
		time.Sleep(100 * time.Millisecond)
		p.expectEcho()

		for range protocol.FrameBurst + 1 {
			p.send(`{"type":"interrupt"}`)
		}
		p.expect("close 1008")
		if n := len(r.online()); n != 0 {
			t.Errorf("%d robots are left", n)
		}
	})
}

func TestFrameSizeLimitRisesAtHello(t *testing.T) {
	withRelay(t, `{}`, func(_ *testing.T, r *relay) {
		for _, c := range []struct {
			*peer
			size int
			want string
		}{
			{r.dial(dialing{}), protocol.MaxHelloBytes, "close 1009"},
			{r.join("r1"), protocol.MaxHelloBytes, "pong"},
			{r.join("r2"), protocol.MaxFrameBytes, "close 1009"},
		} {
			c.send(`{"type":"ping","pad":"%s"}`, strings.Repeat(" ", c.size))
			c.expect(c.want)
		}
	})
}

func TestIdleSweep(t *testing.T) {
	withRelay(t, `{session: {idleTimeoutMs: 60000}}`, func(_ *testing.T, r *relay) {
		r.stall()
		quiet, pinging, answered := r.join("a"), r.join("b"), r.join("c")
		answered.say("Think hard.")
		for range 3 {
			time.Sleep(59 * time.Second)
			pinging.send(`{"type":"ping"}`)
		}
		quiet.expect("close 4003")
		pinging.expect("pong", "pong", "pong")
		answered.expect("state processing", "stream_start")
	})
	withRelay(t, `{session: {idleTimeoutMs: 0}}`, func(_ *testing.T, r *relay) {
		p := r.join("a")
		time.Sleep(2 * time.Hour)
		p.expectEcho()
	})
}

func TestDeadPeerLosesItsPlaceAndItsRun(t *testing.T) {
	withRelay(t, `{session: {maxSessions: 1}}`, func(t *testing.T, r *relay) {
		cancelled := r.stall()
		dead := r.dial(dialing{})
		dead.WS.SetPingHandler(func(string) error { return nil })
		dead.send(`{"type":"hello"}`)
		dead.say("Hi.")
		dead.Received()
		time.Sleep(76 * time.Second)
		r.join("other")
		if len(cancelled) != 1 {
			t.Error("the run goes on")
		}
	})
}

func TestNoIdleWhileARunIsLive(t *testing.T) {
	withRelay(t, `{}`, func(_ *testing.T, r *relay) {
		r.stall()
		p := r.join("r1")
		p.say("One")
		p.say("Two")
		p.send(`{"type":"state_change","state":"speaking_done"}`)
		p.send(`{"type":"interrupt"}`)
		p.expect("state processing", "stream_start", "state processing", "stream_abort new_message", "stream_start", "stream_abort interrupt")
	})
}

func TestShutdownEndsRunsAndAsksRobotsBack(t *testing.T) {
	withRelay(t, `{}`, func(_ *testing.T, r *relay) {
		r.stall()
		p := r.join("r1")
		p.say("Hi.")
		p.Received()
		r.Engine.Stop()
		r.Close()
		p.expect("stream_abort The relay is restarting.", "close 1012")
	})
}

func TestTaskResultsWaitForTheRobotAndArriveOnce(t *testing.T) {
	withRelay(t, `{}`, func(t *testing.T, r *relay) {
		first := r.join("r1")
		conversation := r.online()[0].Conversation
		_ = first.WS.Close()
		first.Received()
		results := []string{"First.", strings.Repeat("😀", 201)}
		for i, text := range results {
			id := fmt.Sprint("task", i)
			must(t, r.Engine.Announce(t.Context(), conversation, agent.Notice{ID: id, TaskID: id, Outcome: agent.OutcomeOK, Text: "[emotion:happy]" + text}))
		}
		told := func(text string) []string {
			return []string{"stream_start", "emotion happy", "stream_delta " + text, "stream_end " + text, "task_completed Task completed"}
		}

		// This connection never answers the ping that would confirm the first.
		deaf := r.dial(dialing{})
		deaf.WS.SetPingHandler(func(string) error { return nil })
		deaf.send(`{"type":"hello","sessionId":"r1"}`)
		deaf.expect(append([]string{"welcome r1"}, told(results[0])...)...)

		p := r.dial(dialing{})
		p.send(`{"type":"hello","sessionId":"r1"}`)
		frames := p.expect(append(append([]string{"welcome r1"}, told(results[0])...), told(results[1])...)...)
		if frames[1]["runId"] == frames[6]["runId"] || frames[5]["resultPreview"] != "First." || frames[10]["resultPreview"] != strings.Repeat("😀", 200)+"…" {
			t.Errorf("got %v", frames)
		}
		r.join("r1").expectEcho()
	})
}
