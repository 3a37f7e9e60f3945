package robot_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/door/robot"
)

func TestWhoGetsIn(t *testing.T) {
	const (
		nothing   = `{}`
		token     = `{auth: {token: "t"}}`
		anonymous = `{auth: {token: "t", allowAnonymous: true}}`
	)
	page := func(origin string) http.Header {
		return http.Header{"Origin": {origin}, "User-Agent": {"Mozilla/5.0"}}
	}
	for name, c := range map[string]struct {
		channel string
		dialing
		helloToken string
		admitted   bool
	}{
		"loopback":                     {nothing, dialing{}, "", true},
		"loopback by name":             {nothing, dialing{host: "localhost:18790"}, "", true},
		"loopback with a spare token":  {nothing, dialing{query: "?token=x"}, "", true},
		"another machine":              {nothing, dialing{from: "192.0.2.1"}, "", false},
		"through a local proxy":        {nothing, dialing{header: http.Header{"X-Forwarded-For": {"192.0.2.1"}}}, "", false},
		"through a bare local proxy":   {nothing, dialing{host: "relay.example"}, "", false},
		"a foreign page":               {nothing, dialing{header: page("https://foe.example")}, "", false},
		"a listed page":                {nothing, dialing{header: page("https://friend.example")}, "", true},
		"loopback without the token":   {token, dialing{}, "", false},
		"token in hello":               {token, dialing{from: "192.0.2.1"}, "t", true},
		"wrong token in hello":         {token, dialing{}, "x", false},
		"header without Bearer":        {token, dialing{header: http.Header{"Authorization": {"t"}}}, "x", true},
		"a foreign page with a token":  {token, dialing{query: "?token=t", header: page("https://foe.example")}, "", true},
		"anonymous":                    {anonymous, dialing{from: "192.0.2.1", query: "?token=x"}, "", true},
		"anonymous foreign page":       {anonymous, dialing{header: page("https://foe.example")}, "", false},
		"a page that rebinds its name": {anonymous, dialing{host: "foe.example", header: page("http://foe.example")}, "", false},
		"a library's own origin":       {anonymous, dialing{host: "relay.example", header: http.Header{"Origin": {"http://relay.example"}}}, "", true},
	} {
		t.Run(name, func(t *testing.T) {
			withRelay(t, c.channel, func(_ *testing.T, r *relay) {
				p := r.dial(c.dialing)
				p.send(`{"type":"hello","sessionId":" r1 ","authToken":%q}`, c.helloToken)
				p.expect(map[bool]string{true: "welcome r1", false: "close 4001"}[c.admitted])
			})
		})
	}
}

func TestPlainHTTP(t *testing.T) {
	withRelay(t, `{}`, func(t *testing.T, r *relay) {
		request, answer := httptest.NewRequest(http.MethodGet, "/other", nil), httptest.NewRecorder()
		if r.ServeHTTP(answer, request); answer.Code != http.StatusOK || answer.Body.String() != "desktop-robot ok" {
			t.Errorf("GET: %d %s", answer.Code, answer.Body)
		}
		request.Header, answer = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}, httptest.NewRecorder()
		if r.ServeHTTP(answer, request); answer.Code != http.StatusBadRequest {
			t.Errorf("an upgrade on another path: %d", answer.Code)
		}
	})
}

func TestSocketsThatNeverSayHello(t *testing.T) {
	withRelay(t, `{auth: {token: "t"}}`, func(_ *testing.T, r *relay) {
		stranger := r.dial(dialing{})
		for range robot.MaxWaiting - 1 {
			r.dial(dialing{})
		}
		stranger.expect()
		r.dial(dialing{}).expect("close 1013")
		known := r.dial(dialing{query: "?token=t"})
		known.expect()

		time.Sleep(protocol.HelloTimeout)
		stranger.expect("close 4001")
		known.expect("close 4005")
		r.dial(dialing{}).expect()
	})
}

func TestNewestConnectionWinsEvenWhenFull(t *testing.T) {
	withRelay(t, `{session: {maxSessions: 1}}`, func(_ *testing.T, r *relay) {
		old := r.join("r1")
		newer := r.join("r1")
		old.expect("close 4004")
		newer.expectEcho()

		newer.send(`{"type":"hello"}`)
		newer.send(`{"type":"hello","sessionId":"r2"}`)
		newer.expect("welcome r1", "error this socket already has a session; open another for a second one")
	})
}

func TestAnonymousClientCannotTakeARobotsSession(t *testing.T) {
	withRelay(t, `{auth: {token: "t", allowAnonymous: true}}`, func(t *testing.T, r *relay) {
		histories := map[agent.Conversation]bool{}
		r.reply = func(_ context.Context, turn agent.Turn, out agent.Listener) error {
			histories[turn.Conversation] = true
			out.Text(turn.Text)
			return nil
		}
		owned := r.dial(dialing{query: "?token=t"})
		owned.send(`{"type":"hello","sessionId":"r1"}`)
		owned.expect("welcome r1")
		r.join("r1").expectEcho()
		r.join("../../robot//r1").expectEcho()
		owned.expectEcho()
		if len(histories) != 3 {
			t.Errorf("histories: %v", histories)
		}
	})
}

func TestDMPolicy(t *testing.T) {
	withRelay(t, `{dmPolicy: "disabled", allowFrom: ["r1"]}`, func(_ *testing.T, r *relay) {
		p := r.join("r1")
		p.say("Hi.")
		p.expect("error Direct messages are disabled.")
	})
	withRelay(t, `{dmPolicy: "allowlist", allowFrom: ["r1"]}`, func(_ *testing.T, r *relay) {
		r.join("r1").expectEcho()
		p := r.join("r2")
		p.say("Hi.")
		p.expect("error This sender is not on the allowlist.")
	})
	withRelay(t, `{dmPolicy: "pairing"}`, func(t *testing.T, r *relay) {
		p := r.join("r1")
		p.say("Hi.")
		run := p.Received()
		if len(run) != 3 || !strings.HasPrefix(run[0]["runId"].(string), "send-") {
			t.Fatalf("got %v", run)
		}
		_, code, _ := strings.Cut(strings.TrimSuffix(run[1]["text"].(string), "."), "the code ")
		_, err := r.Store.ApprovePairing(t.Context(), "desktop-robot", code)
		must(t, err)
		p.expectEcho()

		must(t, r.Store.RevokeApproval(t.Context(), "desktop-robot", "r1"))
		must(t, r.Engine.Announce(t.Context(), r.online()[0].Conversation, agent.Notice{ID: "n", Text: "private"}))
		p.expect()
	})
}
