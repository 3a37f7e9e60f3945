// Package chat is the door at /ws: it finds out who a chat client is, and
// translates between its frames and the turn engine.
package chat

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/turn"
)

// pingEvery lets TCP find a dead peer. Silence alone closes nothing, since a
// blocking client answers pings only while it waits for a reply.
const pingEvery = 30 * time.Second

// Core is what the door leads to.
type Core struct {
	Runtime agent.Runtime
	Engine  *turn.Engine
	Store   *store.Store
	Log     *log.Logger
	// Dial reaches the auth service. If it is nil the network does.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Door is an http.Handler.
type Door struct {
	Core
	settings   config.Chat
	cumulative bool
	origins    []string
	profile    agent.Profile
	policy     auth.Policy
	verifier   *verifier
	public     bool
	guesses    auth.Throttle // the auth service sees only the relay's address, so it cannot count them
	load       *load
	refusals   *rate.Limiter // of lines in the log
	ctx        context.Context
	cancel     context.CancelFunc // closes the door, and ends the calls to the auth service

	mu      sync.Mutex
	clients map[*client]struct{} // those that were let in
	serving sync.WaitGroup
}

// New returns the door for cfg's chat channel, which must be there.
func New(cfg *config.Config, core Core) *Door {
	settings := *cfg.Channels.Chat
	d := &Door{
		Core:       core,
		settings:   settings,
		cumulative: cfg.Relay.Chat.CumulativeStream,
		origins:    cfg.Relay.AllowedOrigins,
		profile:    profile(cfg.Relay.Chat),
		policy:     auth.Policy{Channel: config.ChatChannel, Mode: settings.DMPolicy, AllowFrom: settings.AllowFrom, Store: core.Store},
		verifier:   newVerifier(settings.Auth, core.Dial),
		public:     cfg.Relay.Public.On(),
		load:       newLoad(settings.Limits),
		refusals:   rate.NewLimiter(rate.Every(10*time.Second), 20),
		clients:    map[*client]struct{}{},
	}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch hint := "chat clients open a WebSocket at " + d.settings.Path; {
	case !websocket.IsWebSocketUpgrade(r):
		http.Error(w, hint, http.StatusUpgradeRequired)
		return
	case r.URL.Path != d.settings.Path:
		http.Error(w, hint, http.StatusBadRequest)
		return
	}
	conn, err := socket.Accept(w, r, socket.Limits{
		Frame: int64(d.settings.Limits.MaxPayloadBytes), Backlog: d.settings.Limits.MaxBacklogBytes,
		Heartbeat: socket.Heartbeat{Every: pingEvery},
	})
	if err != nil {
		return // Accept has answered
	}
	a := arrival{query: r.URL.Query(), foreign: auth.IsForeignPage(r, d.origins), peer: r.RemoteAddr}
	// Without a public port, an address may well be an unnamed proxy's, and stand for every user.
	a.counted = d.public && !auth.IsDirectLoopback(r)

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		go restarting.deliver(conn)
		return
	}
	d.serving.Go(func() { d.serve(conn, a) })
}

// serve reads nothing until it knows who the client is, so what the client sends
// meanwhile waits in the network's buffers.
func (d *Door) serve(conn *socket.Conn, a arrival) {
	c, refused := d.admit(conn, a)
	if refused != nil {
		d.warn("Refused a chat client", "from", a.peer, "why", refused.why)
		refused.deliver(conn)
		return
	}
	d.Log.Debug("Chat client joined", "sender", c.sender.listed, "from", a.peer)
	d.serving.Add(1)
	c.serve(func() {
		defer d.serving.Done()
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.clients, c)
	})
}

// admit takes a place only for a client that may come in, so that those who
// wait for the auth service keep nobody out.
func (d *Door) admit(conn *socket.Conn, a arrival) (*client, *refusal) {
	who, refused := d.identify(a)
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.ctx.Err() != nil:
		return nil, restarting
	case refused != nil:
		return nil, refused
	case len(d.clients) >= d.settings.Limits.MaxConnections:
		return nil, &refusal{chat.CloseFull, chat.CloseFull.Reason, "limits.maxConnections is reached"}
	}
	c := newClient(d, conn, who)
	d.clients[c] = struct{}{}
	return c, nil
}

// A refusal turns a connection away.
type refusal struct {
	protocol.Closure
	told string // to the client
	why  string // for the owner's log
}

var restarting = &refusal{protocol.CloseRestarting, "The relay is restarting.", turn.ErrStopping.Error()}

// deliver serves the connection too, so that its close frame arrives.
func (r *refusal) deliver(conn *socket.Conn) {
	_ = conn.Send(protocol.Encode(chat.Error{Reason: r.told}))
	conn.Close(r.Code, r.Reason)
	_ = conn.Serve(func([]byte, bool) {})
}

// warn logs what strangers can cause, unless they cause enough to fill the disk.
func (d *Door) warn(message string, keyvals ...any) {
	if d.refusals.Allow() {
		d.Log.Warn(message, keyvals...)
	}
}

// Close tells every client to come back, and waits until they have gone.
func (d *Door) Close() {
	d.mu.Lock()
	d.cancel()
	clients := slices.Collect(maps.Keys(d.clients))
	d.mu.Unlock()
	socket.Spread(clients, func(c *client) { c.close(protocol.CloseRestarting) })
	d.serving.Wait()
	d.verifier.client.CloseIdleConnections()
}
