package robot_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/robot"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/store/storetest"
	"github.com/reachylink/reachy-link/relay/turn"
	"github.com/reachylink/reachy-link/relay/venue"
)

// A relay is the door with the real core behind it, in memory and on fake time.
type relay struct {
	*robot.Door
	t        *testing.T
	listener *memnet.Listener
	present  presence
	// reply is the agent. It echoes unless a test replaces it.
	reply func(context.Context, agent.Turn, agent.Listener) error
}

// presence is who the fleet says is online.
type presence struct{ robots sync.Map }

func (p *presence) Joined(r *fleet.Robot) { p.robots.Store(r, nil) }
func (p *presence) Left(r *fleet.Robot)   { p.robots.Delete(r) }

func (*presence) Commanded(*fleet.Robot, fleet.Command, agent.Result) {}

func (r *relay) online() (all []*fleet.Robot) {
	for robot := range r.present.robots.Range {
		all = append(all, robot.(*fleet.Robot))
	}
	return all
}

func (r *relay) Reply(ctx context.Context, turn agent.Turn, out agent.Listener) error {
	return r.reply(ctx, turn, out)
}

func (r *relay) Run(context.Context) error { return nil }

// withRelay runs test against a relay whose desktop-robot block is channel.
func withRelay(t *testing.T, channel string, test func(*testing.T, *relay)) {
	synctest.Test(t, func(t *testing.T) {
		tree, err := settings.Parse(fmt.Appendf(nil, `{channels: {"desktop-robot": %s}, relay: {allowedOrigins: ["https://friend.example"]}}`, channel))
		must(t, err)
		cfg, err := config.FromTree(tree, "", nil)
		must(t, err)
		r := &relay{t: t, listener: memnet.Listen(), reply: func(_ context.Context, turn agent.Turn, out agent.Listener) error {
			out.Text(turn.Text)
			return nil
		}}
		logger, store := log.New(io.Discard), storetest.New(t)
		settings := venue.NewBook(cfg.Channel(), venue.Sheet{}, venue.Sheet{}).For(venue.Place{})
		r.Door = robot.New(cfg, robot.Core{
			Runtime: r, Engine: turn.New(store, logger), Fleet: &fleet.Fleet{Observer: &r.present}, Store: store, Log: logger,
			Settings: func(*fleet.Robot) *venue.Resolved { return settings },
		})
		server := &http.Server{Handler: r.Door}
		go func() { _ = server.Serve(r.listener) }()
		defer func() {
			_ = server.Close()
			r.Engine.Stop()
			r.Close()
			time.Sleep(time.Minute)
		}()
		test(t, r)
	})
}

// call runs a robot tool as a runtime does.
func (r *relay) call(ctx context.Context, turn agent.Turn, out agent.Listener, name, args string) agent.Result {
	out.ToolStarted(name)
	defer out.ToolEnded(name)
	return r.Fleet.CallTool(ctx, turn.Conversation, name, json.RawMessage(args))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type frame = map[string]any

// A peer is a client that shares no code with the relay.
type peer struct {
	t  *testing.T
	ws *websocket.Conn
	// inbox ends with a frame of type "close" that has the code and reason.
	inbox chan frame
}

type dialing struct {
	query, from, host string
	header            http.Header
	through           *memnet.Middlebox
}

func (r *relay) dial(d dialing) *peer {
	r.t.Helper()
	dialer := websocket.Dialer{NetDialContext: r.listener.Dial}
	if d.from != "" {
		dialer.NetDialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return r.listener.DialFrom(ctx, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(d.from+":1")))
		}
	}
	if d.through != nil {
		dialer.NetDialContext = d.through.Dial
	}
	if d.host == "" {
		d.host = "127.0.0.1:18790"
	}
	ws, _, err := dialer.Dial("ws://"+d.host+"/desktop-robot"+d.query, d.header)
	must(r.t, err)
	p := &peer{r.t, ws, make(chan frame, 10_000)}
	go func() {
		defer ws.Close()
		for {
			var f frame
			if err := ws.ReadJSON(&f); err != nil {
				f = frame{"type": "close"}
				if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
					f["code"], f["reason"] = float64(closed.Code), closed.Text
				}
				p.inbox <- f
				return
			}
			p.inbox <- f
		}
	}()
	return p
}

// join opens a session from this machine.
func (r *relay) join(id string) *peer {
	r.t.Helper()
	p := r.dial(dialing{})
	p.send(`{"type":"hello","sessionId":%q}`, id)
	p.expect("welcome " + id)
	return p
}

func (p *peer) send(format string, args ...any) {
	_ = p.ws.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, format, args...)) // a refused peer finds out by reading
}

func (p *peer) say(text string) { p.send(`{"type":"message","text":%q}`, text) }

// received returns all that has come once the relay has nothing more to do now.
func (p *peer) received() []frame {
	synctest.Wait()
	var frames []frame
	for len(p.inbox) > 0 {
		frames = append(frames, <-p.inbox)
	}
	return frames
}

// expect checks everything that has come, each frame as its type and main field.
func (p *peer) expect(want ...string) []frame {
	p.t.Helper()
	frames := p.received()
	got := make([]string, len(frames))
	for i, f := range frames {
		got[i] = fmt.Sprint(f["type"])
		for _, key := range []string{"sessionId", "state", "text", "fullText", "emotion", "toolName", "action", "summary", "message", "code", "reason"} {
			if value, ok := f[key]; ok {
				got[i] += fmt.Sprint(" ", value)
				break
			}
		}
	}
	if g, w := strings.Join(got, " | "), strings.Join(want, " | "); g != w {
		p.t.Fatalf("\n got %s\nwant %s", g, w)
	}
	return frames
}

// expectEcho checks that a message is answered.
func (p *peer) expectEcho() {
	p.t.Helper()
	p.say("Hi.")
	p.expect("state processing", "stream_start", "stream_delta Hi.", "stream_end Hi.")
}
