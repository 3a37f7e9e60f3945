// Package robot is the door at /desktop-robot: it lets robots in, and translates
// between their frames and the turn engine and fleet.
package robot

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/turn"
	"github.com/reachylink/reachy-link/relay/venue"
)

const (
	// MaxWaiting is how many sockets may be waiting to say hello. Those that
	// have shown a token are counted apart, so that strangers cannot crowd them out.
	MaxWaiting = 4096
	// maxBacklog holds the longest reply twice: as deltas, and whole at its end.
	maxBacklog = 8 << 20
)

var (
	beforeHello = socket.Limits{Frame: protocol.MaxHelloBytes, Backlog: protocol.MaxHelloBytes}
	// A plain client may answer no ping while it runs a command, so it gets a minute.
	afterHello = socket.Limits{
		Frame: protocol.MaxFrameBytes, Backlog: maxBacklog,
		Heartbeat: socket.Heartbeat{Every: 20 * time.Second, Silence: 75 * time.Second},
	}
)

// Core is what the door leads to.
type Core struct {
	Runtime agent.Runtime
	Engine  *turn.Engine
	Fleet   *fleet.Fleet
	Store   *store.Store
	Log     *log.Logger
	// Settings returns a robot's as they are now, the same pointer for as long as they stay so. It must be quick.
	Settings func(*fleet.Robot) *venue.Resolved
	// Extensions has a handler for each feature that the relay offers. It is
	// called in the robot's read loop, so it must be quick.
	Extensions map[protocol.Feature]func(*fleet.Robot, protocol.Extension)
	// Speech says what speech a robot inherits. It may be nil.
	Speech func(auth.Identity) *protocol.SpeechOffer
}

// Door is an http.Handler.
type Door struct {
	Core
	settings config.Robot
	origins  []string
	policy   auth.Policy
	kits     kits
	refusals *rate.Limiter // of lines in the log

	robots       auth.Robots
	exposed      bool
	noEnrolments atomic.Bool
	guesses      auth.Throttle // at the shared token
	joins        auth.Throttle
	greeting     sync.RWMutex // shared from a hello's check to its seat; taken before mu

	mu      sync.Mutex // taken before the engine's and the fleet's
	clients map[*client]struct{}
	seats   map[agent.Conversation]*seat
	shared  int          // seats that count against maxSessions
	waiting map[bool]int // by whether they have shown a token
	closed  bool
	serving sync.WaitGroup
}

// New returns the door for cfg's robot channel.
func New(cfg *config.Config, core Core) *Door {
	settings := cfg.Channels.Robot
	d := &Door{
		Core:     core,
		settings: settings,
		origins:  cfg.Relay.AllowedOrigins,
		policy:   auth.Policy{Channel: config.RobotChannel, Mode: settings.DMPolicy, AllowFrom: settings.AllowFrom, Store: core.Store},
		kits:     kits{skills: cfg.Skills},
		refusals: rate.NewLimiter(rate.Every(10*time.Second), 20),
		clients:  map[*client]struct{}{},
		seats:    map[agent.Conversation]*seat{},
		waiting:  map[bool]int{},
		robots:   auth.Robots{Store: core.Store},
		exposed:  cfg.Exposed(),
	}
	d.hasEnrolments() // for should the store fail later
	return d
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost && r.URL.Path == strings.TrimSuffix(d.settings.Serve.Path, "/")+enrol.Path {
		d.serveJoin(w, r)
		return
	}
	if !websocket.IsWebSocketUpgrade(r) {
		_, _ = io.WriteString(w, "desktop-robot ok")
		return
	}
	if r.URL.Path != d.settings.Serve.Path {
		http.Error(w, "robots connect at "+d.settings.Serve.Path, http.StatusBadRequest)
		return
	}
	conn, err := socket.Accept(w, r, beforeHello)
	if err != nil {
		return // Accept has answered
	}
	d.enter(newClient(d, conn, d.inspect(r)))
}

// enter starts serving c. Even a refusal is served, so that its close frame arrives.
func (d *Door) enter(c *client) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clients[c] = struct{}{}
	d.waiting[c.pass.shown]++
	switch {
	case d.closed:
		c.close(protocol.CloseRestarting)
		c.serve(func() {})
		return
	case c.pass.hopeless():
		c.refuse()
	case d.waiting[c.pass.shown] > MaxWaiting:
		c.close(protocol.CloseOverloaded)
	}
	d.serving.Add(1)
	c.serve(d.serving.Done)
}

// warn logs a refusal, unless strangers are causing enough to fill the disk.
func (d *Door) warn(message string, keyvals ...any) {
	if d.refusals.Allow() {
		d.Log.Warn(message, keyvals...)
	}
}

// Close tells every robot to come back, and waits until they have gone.
func (d *Door) Close() {
	d.mu.Lock()
	d.closed = true
	clients := slices.Collect(maps.Keys(d.clients))
	d.mu.Unlock()
	socket.Spread(clients, func(c *client) { c.close(protocol.CloseRestarting) })
	d.serving.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, vacant := range d.seats {
		d.unseat(vacant)
	}
}
