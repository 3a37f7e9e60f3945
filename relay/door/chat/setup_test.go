package chat_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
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
	"github.com/reachylink/reachy-link/relay/door/chat"
	"github.com/reachylink/reachy-link/relay/store/storetest"
	"github.com/reachylink/reachy-link/relay/turn"
)

const (
	noAuth  = `auth: {enabled: false}, `
	welcome = "response Connected to WebSocket chat server"
)

// A relay is the door with the real core behind it, in memory and on fake time.
type relay struct {
	*chat.Door
	t        *testing.T
	listener *memnet.Listener
	path     string
	// reply is the agent. It says "OK." unless a test replaces it.
	reply func(context.Context, agent.Turn, agent.Listener)
	// verify is the auth service. It takes the token "of-NAME" as NAME's.
	verify func(w http.ResponseWriter, r *http.Request, params map[string]string)

	mu     sync.Mutex
	turns  []agent.Turn
	logged bytes.Buffer
}

func (r *relay) Reply(ctx context.Context, turn agent.Turn, out agent.Listener) error {
	r.mu.Lock()
	r.turns = append(r.turns, turn)
	r.mu.Unlock()
	if turn.Text == "fail" {
		return errors.New("secret detail")
	}
	r.reply(ctx, turn, out)
	return nil
}

func (r *relay) Run(context.Context) error { return nil }

func (r *relay) lastTurn() agent.Turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turns[len(r.turns)-1]
}

func verifyByName(w http.ResponseWriter, _ *http.Request, params map[string]string) {
	if name, ok := strings.CutPrefix(params["token"], "of-"); ok {
		fmt.Fprintf(w, `{"success":true,"data":{"userId":%q,"username":"Real %s"}}`, name, name)
	} else {
		fmt.Fprint(w, `{"success":false,"error":"invalid_token"}`)
	}
}

// withRelay runs test against a relay whose websocket block holds channel and,
// after a bar, whose relay.chat block holds the rest. A second bar starts its relay.public block.
func withRelay(t *testing.T, channel string, test func(*testing.T, *relay)) {
	synctest.Test(t, func(t *testing.T) {
		channel, own, _ := strings.Cut(channel, "|")
		own, public, _ := strings.Cut(own, "|")
		tree, err := settings.Parse(fmt.Appendf(nil,
			`{channels: {websocket: {%s}}, relay: {allowedOrigins: ["https://friend.example"], chat: {%s}, public: {%s}}}`, channel, own, public))
		must(t, err)
		cfg, err := config.FromTree(tree, "", nil)
		must(t, err)
		r := &relay{t: t, listener: memnet.Listen(), path: "/ws", verify: verifyByName}
		r.reply = func(_ context.Context, _ agent.Turn, out agent.Listener) { out.Text("OK.") }
		logger, store, service := log.NewWithOptions(&r.logged, log.Options{Level: log.DebugLevel}), storetest.New(t), memnet.Listen()
		r.Door = chat.New(cfg, chat.Core{Runtime: r, Engine: turn.New(store, logger), Store: store, Log: logger, Dial: service.Dial})
		door, verifier := &http.Server{Handler: r.Door}, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			var params map[string]string
			if err := json.NewDecoder(request.Body).Decode(&params); err != nil {
				t.Error(err)
			}
			r.verify(w, request, params)
		})}
		go func() { _ = door.Serve(r.listener) }()
		go func() { _ = verifier.Serve(service) }()
		defer func() {
			_ = door.Close()
			r.Engine.Stop()
			r.Close()
			_ = verifier.Close()
			time.Sleep(time.Hour)
		}()
		test(t, r)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A peer gets each frame as it came, and last one of type "close".
type peer struct {
	*relay
	*sockettest.Peer[string]
}

func (r *relay) dial(query string, header ...string) *peer {
	r.t.Helper()
	headers := http.Header{}
	if len(header) == 2 {
		headers.Set(header[0], header[1])
	}
	ws, _, err := (&websocket.Dialer{NetDialContext: r.listener.Dial}).Dial("ws://127.0.0.1:18800"+r.path+"?"+query, headers)
	must(r.t, err)
	return &peer{r, sockettest.NewPeer[string](r.t, ws)}
}

func (p *peer) read() *peer {
	p.Read(func(data []byte) string { return string(data) }, func(err error) string {
		return fmt.Sprintf(`{"type":"close","error":%q}`, strings.TrimPrefix(err.Error(), "websocket: close "))
	})
	return p
}

func (r *relay) join(query string) *peer {
	r.t.Helper()
	p := r.dial(query).read()
	p.expect(welcome)
	return p
}

// say sends a message, with further fields such as `"chatType":"group"`.
func (p *peer) say(content string, fields ...string) {
	p.Write(fmt.Sprintf(`{"type":"chat.send","content":%q%s}`, content, strings.Join(append([]string{""}, fields...), ",")))
}

// ask has a message answered, and returns what the agent got.
func (p *peer) ask(fields ...string) agent.Turn {
	p.t.Helper()
	p.say("Hi", fields...)
	p.expect("typing", "stream OK.", "response OK.")
	return p.lastTurn()
}

// expect checks everything that has come, each frame as its type and text.
func (p *peer) expect(want ...string) []string {
	p.t.Helper()
	return p.Expect(func(frame string) string {
		var f struct{ Type, Content, Error string }
		must(p.t, json.Unmarshal([]byte(frame), &f))
		return strings.TrimSpace(strings.TrimPrefix(f.Type, "chat.") + " " + f.Content + f.Error)
	}, want...)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func group(id string) string { return `"chatType":"group","groupId":` + id }
