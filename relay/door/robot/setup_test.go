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
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/internal/socket/sockettest"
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

// A peer's last frame has the type "close", with the code and reason.
type peer struct {
	*sockettest.Peer[frame]
	t *testing.T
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
	p := &peer{sockettest.NewPeer[frame](r.t, ws), r.t}
	p.Read(func(data []byte) (f frame) {
		if err := json.Unmarshal(data, &f); err != nil {
			r.t.Errorf("the relay sent %.200q: %v", data, err)
		}
		return f
	}, closing)
	return p
}

func closing(err error) frame {
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		return frame{"type": "close", "code": float64(closed.Code), "reason": closed.Text}
	}
	return frame{"type": "close"}
}

// join opens a session from this machine.
func (r *relay) join(id string) *peer {
	r.t.Helper()
	p := r.dial(dialing{})
	p.send(`{"type":"hello","sessionId":%q}`, id)
	p.expect("welcome " + id)
	return p
}

func (p *peer) send(format string, args ...any) { p.Write(fmt.Sprintf(format, args...)) }

func (p *peer) say(text string) { p.send(`{"type":"message","text":%q}`, text) }

// expect checks everything that has come, each frame as its type and main field.
func (p *peer) expect(want ...string) []frame {
	p.t.Helper()
	return p.Expect(func(f frame) string {
		for _, key := range []string{"sessionId", "state", "text", "fullText", "emotion", "toolName", "action", "summary", "message", "code", "reason"} {
			if value, ok := f[key]; ok {
				return fmt.Sprintf("%v %v", f["type"], value)
			}
		}
		return fmt.Sprint(f["type"])
	}, want...)
}

// expectEcho checks that a message is answered.
func (p *peer) expectEcho() {
	p.t.Helper()
	p.say("Hi.")
	p.expect("state processing", "stream_start", "stream_delta Hi.", "stream_end Hi.")
}
