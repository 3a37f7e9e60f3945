package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/offline"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/door/robot"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/metrics"
	"github.com/reachylink/reachy-link/relay/rollout"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/steward"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/store/storetest"
	"github.com/reachylink/reachy-link/relay/turn"
)

// A relay is the API and the robots' door with the real core behind them, in memory and on fake time.
type relay struct {
	t        *testing.T
	store    *store.Store
	library  *steward.Library
	listener *memnet.Listener
	shelf    rollout.Shelf
	stop     func()
}

const day = 24 * time.Hour

func withRelay(t *testing.T, test func(*testing.T, *relay)) {
	synctest.Test(t, func(t *testing.T) {
		r := &relay{t: t, store: storetest.New(t), shelf: rollout.Shelf(t.TempDir())}
		r.start(2 * day)
		defer func() { r.stop() }()
		test(t, r)
	})
}

func (r *relay) start(retention time.Duration) {
	cfg, err := config.FromTree(settings.Tree{}, "", nil)
	must(r.t, err)
	logger, meter, robots := log.New(io.Discard), metrics.New(), new(fleet.Fleet)
	engine := turn.New(r.store, logger)
	library, err := steward.OpenLibrary(r.t.Context(), cfg, r.store, nil, logger)
	must(r.t, err)
	members, err := roster.Open(r.t.Context(), roster.Config{Store: r.store, Engine: engine, Log: logger, Meter: meter, Retention: retention, Library: library})
	must(r.t, err)
	r.library, robots.Observer = library, members
	door := robot.New(cfg, robot.Core{
		Runtime: offline.New(agent.Host{Robots: robots}), Engine: engine, Fleet: robots, Store: r.store, Log: logger, Settings: members.SettingsOf,
		Extensions: map[protocol.Feature]func(*fleet.Robot, protocol.Extension){
			protocol.FeatureTelemetry: members.Receive, protocol.FeatureControl: members.Receive, protocol.FeatureUpdate: members.Receive,
		},
	})
	operators := api.New(api.Core{
		Settings: cfg.Relay.Console, Store: r.store, Roster: members, Log: logger, Releases: r.shelf,
		Metrics: meter.Handler(members), Channels: []string{config.RobotChannel},
	})
	mux := http.NewServeMux()
	mux.Handle("/", operators)
	mux.Handle("/desktop-robot", door)
	server, listener := &http.Server{Handler: mux}, memnet.Listen()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(listener) })
	running.Go(func() { members.Run(ctx) })
	r.listener, r.stop = listener, func() {
		_ = server.Close()
		engine.Stop()
		door.Close()
		operators.Close()
		cancel()
		running.Wait()
		time.Sleep(time.Minute)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An operator calls the API with a token.
type operator struct {
	*api.Client
	*relay
}

func (r *relay) operator(name string, role auth.Role, robots ...string) operator {
	token, err := auth.Operators{Store: r.store}.Add(r.t.Context(), auth.Account{Name: name, Role: role, Robots: robots})
	must(r.t, err)
	transport := &http.Transport{DisableKeepAlives: true}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		return r.listener.Dial(ctx, network, address)
	}
	return operator{&api.Client{URL: "http://localhost", Token: token, Transport: transport}, r}
}

// status makes a request with a body of JSON text, and returns the answer's status.
func (o operator) status(method, path, body string) int {
	o.t.Helper()
	var in any
	if body != "" {
		in = json.RawMessage(body)
	}
	err := o.Do(o.t.Context(), method, path, in, new(any))
	if refusal, ok := errors.AsType[api.Error](err); ok {
		return refusal.Status
	}
	must(o.t, err)
	return http.StatusOK
}

func (o operator) expect(want int, method, path, body string) {
	o.t.Helper()
	if got := o.status(method, path, body); got != want {
		o.t.Errorf("%s %s %s gave %d, want %d", method, path, body, got, want)
	}
}

func get[T any](o operator, path string) (answer T) {
	o.t.Helper()
	must(o.t, o.Do(o.t.Context(), http.MethodGet, path, nil, &answer))
	return answer
}

// A peer is a WebSocket that keeps all that it receives.
type peer struct {
	t  *testing.T
	ws *websocket.Conn

	mu     sync.Mutex
	inbox  [][]byte
	closed error
}

func (r *relay) dial(path string, header http.Header, react func(*peer, []byte)) *peer {
	r.t.Helper()
	ws, _, err := (&websocket.Dialer{NetDialContext: r.listener.Dial}).Dial("ws://localhost"+path, header)
	must(r.t, err)
	p := &peer{t: r.t, ws: ws}
	go func() {
		defer ws.Close()
		for {
			_, data, err := ws.ReadMessage()
			p.mu.Lock()
			p.inbox, p.closed = append(p.inbox, data), err
			p.mu.Unlock()
			if err != nil {
				return
			}
			react(p, data)
		}
	}()
	return p
}

func (p *peer) send(message []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.ws.WriteMessage(websocket.TextMessage, message)
}

// take returns what has come since the last call, once all is quiet.
func (p *peer) take() [][]byte {
	time.Sleep(100 * time.Millisecond)
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.inbox
	p.inbox = nil
	return taken
}

func (o operator) feed(path string) *peer {
	o.t.Helper()
	return o.dial(path, http.Header{"Authorization": {"Bearer " + o.Token}}, func(*peer, []byte) {})
}

func decodeAll[T any](p *peer) (all []T) {
	for _, data := range p.take() {
		var one T
		if json.Unmarshal(data, &one) == nil {
			all = append(all, one)
		}
	}
	return all
}

// frames returns the frames of type F that a robot has been sent since the last take.
func frames[F protocol.Frame](p *peer) (all []F) {
	for _, data := range p.take() {
		frame, _ := protocol.DecodeFromRelay(data)
		if f, ok := frame.(F); ok {
			all = append(all, f)
		}
	}
	return all
}

// gif is the least that is recognised as a picture.
const gif = `{"status":"success","image":{"data":"R0lGODlh"}}`

// robot connects a client with those features. It answers at once, except that it never finishes a dance.
func (r *relay) robot(name string, features ...protocol.Feature) *peer {
	p := r.dial("/desktop-robot", nil, func(p *peer, data []byte) {
		var asked struct{ CommandID, Action, Type string }
		_ = json.Unmarshal(data, &asked)
		result := `{"status":"success"}`
		if asked.Action == "capture_image" {
			result = gif
		}
		if asked.CommandID != "" && asked.Action != "dance" && asked.Type != "cancel" {
			p.send(protocol.Encode(protocol.RobotResult{CommandID: asked.CommandID, Result: json.RawMessage(result)}))
		}
	})
	p.send(protocol.Encode(protocol.Hello{SessionID: name, Features: features}))
	p.take()
	return p
}

func (r *relay) edge(name string) *peer {
	return r.robot(name, protocol.FeatureTelemetry, protocol.FeatureControl)
}

func (p *peer) say(text string) { p.send(protocol.Encode(protocol.Message{Text: text})) }
