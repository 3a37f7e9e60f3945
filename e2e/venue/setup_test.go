// Package venue_test runs a whole relay, and a whole edge, in one process and on fake time.
package venue_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/alert"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/api"
)

// Fake time starts at midnight UTC, which is nine in the morning in Tokyo.
const (
	robotsAddress = "127.0.0.1:18790"
	webhook       = "http://hooks.test/s3cret"
	file          = `{
		channels: {"desktop-robot": {auth: {token: "shared"}, tools: ["*"], session: {idleTimeoutMs: 0}}},
		relay: {
			stateDir: "state", timeZone: "Asia/Tokyo", console: {listen: ""}, media: {port: 0},
			runtime: {kind: "openai", url: "http://model.test/v1", model: "usual"},
			speech: {transcription: {url: "http://speech.test/v1"}, synthesis: {url: "http://speech.test/v1"}},
			venue: {settings: %s},
		},
	}`
)

// A site is a relay with a model and a webhook around it.
type site struct {
	*testing.T
	folder string
	model  *model.Server
	world  *http.ServeMux
	stop   func()

	mu        sync.Mutex
	listeners map[string]*memnet.Listener
	logged    strings.Builder
	alerts    []string
	hookFails bool
}

func withSite(t *testing.T, settings string, script model.Script, test func(*site)) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{T: t, folder: t.TempDir(), model: model.New(script), world: http.NewServeMux(), listeners: map[string]*memnet.Listener{}}
		s.world.Handle("model.test/", s.model)
		s.world.HandleFunc("hooks.test/s3cret", s.hook)
		server, outside := &http.Server{Handler: s.world}, s.listen("outside")
		go func() { _ = server.Serve(outside) }()
		s.write(settings)
		s.start()
		defer func() {
			s.stop()
			_ = server.Close()
			time.Sleep(2 * time.Minute) // for the sockets to close
			if logged := s.logged.String(); t.Failed() || strings.Contains(logged, "s3cret") {
				t.Errorf("the log, which must not have the webhook:\n%s", logged)
			}
		}()
		test(s)
	})
}

func (s *site) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logged.Write(line)
}

func (s *site) logger() *log.Logger { return log.NewWithOptions(s, log.Options{ReportTimestamp: true}) }

func (s *site) write(settings string) {
	path := filepath.Join(s.folder, "relay.json5")
	rig.Check(s, os.WriteFile(path, fmt.Appendf(nil, file, settings), 0o600))
	rig.Check(s, os.Chtimes(path, time.Now(), time.Now()))
}

func (s *site) start() {
	cfg, err := config.Load(filepath.Join(s.folder, "relay.json5"), nil)
	rig.Check(s, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		ended <- relay.RunOn(ctx, cfg, s.logger(), relay.Network{Listen: s.listen, Dial: s.to("outside")})
	}()
	s.stop = func() {
		cancel()
		rig.Check(s, <-ended)
	}
	synctest.Wait()
}

func (s *site) restart() {
	s.stop()
	s.start()
}

func (s *site) listen(address string) net.Listener {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[filepath.Base(address)] = memnet.Listen()
	return s.listeners[filepath.Base(address)]
}

func (s *site) to(address string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, _, _ string) (net.Conn, error) {
		s.mu.Lock()
		listener := s.listeners[address]
		s.mu.Unlock()
		return listener.Dial(ctx, "", "")
	}
}

func (s *site) hook(w http.ResponseWriter, r *http.Request) {
	var message alert.Message
	_ = json.NewDecoder(r.Body).Decode(&message) // an empty text fails the test
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hookFails {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	s.alerts = append(s.alerts, message.Text)
}

// alerted checks all that the webhook has been sent since it was last asked.
func (s *site) alerted(want ...string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.alerts, want) {
		s.Errorf("the webhook got %q, want %q", s.alerts, want)
	}
	s.alerts = nil
}

// call returns the API's answer or its refusal.
func (s *site) call(method, path, body string) string {
	client := api.Client{URL: "http://relay", Transport: &http.Transport{DialContext: s.to("relay.sock"), DisableKeepAlives: true}}
	var in any
	if body != "" {
		in = json.RawMessage(body)
	}
	var answer json.RawMessage
	if err := client.Do(s.Context(), method, "/api"+path, in, &answer); err != nil {
		return err.Error()
	}
	synctest.Wait()
	return string(answer)
}

func (s *site) has(text string, words ...string) {
	s.Helper()
	for _, want := range words {
		if part, unwanted := strings.CutPrefix(want, "not "); strings.Contains(text, part) == unwanted {
			s.Errorf("want %q in %s", want, text)
		}
	}
}

// asked returns the model's latest request.
func (s *site) asked() *model.Request {
	requests := s.model.Requests()
	if len(requests) == 0 {
		s.Fatal("the model was never asked")
	}
	return requests[len(requests)-1]
}

// A client speaks frames, and does every command at once.
type client struct {
	ws *websocket.Conn

	mu       sync.Mutex
	reply    string
	commands []string
	rules    []protocol.Rules
}

func (s *site) connect(name string, features ...protocol.Feature) *client {
	ws, _, err := (&websocket.Dialer{NetDialContext: s.to(robotsAddress)}).Dial("ws://"+robotsAddress+"/desktop-robot?token=shared", nil)
	rig.Check(s, err)
	c := &client{ws: ws}
	go func() {
		defer ws.Close()
		for {
			_, reader, err := ws.NextReader()
			if err != nil {
				return
			}
			data, _ := io.ReadAll(reader)
			frame, _ := protocol.DecodeFromRelay(data)
			c.take(frame)
		}
	}()
	c.send(protocol.Hello{SessionID: name, Features: features})
	return c
}

func (c *client) take(frame protocol.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch frame := frame.(type) {
	case protocol.StreamEnd:
		c.reply += frame.FullText
	case protocol.Rules:
		c.rules = append(c.rules, frame)
	case protocol.RobotCommand:
		c.commands = append(c.commands, frame.Action)
		done := protocol.RobotResult{CommandID: frame.CommandID, Result: []byte(`{"status":"success","image":{"mimeType":"image/jpeg","data":"/9j/4AAQSkZJRgAB"}}`)}
		_ = c.ws.WriteMessage(websocket.TextMessage, protocol.Encode(done))
	}
}

func (c *client) send(frames ...protocol.Frame) {
	for _, frame := range frames {
		c.mu.Lock()
		_ = c.ws.WriteMessage(websocket.TextMessage, protocol.Encode(frame)) // a failure shows as no reply
		c.mu.Unlock()
	}
	synctest.Wait()
}

// say returns all that has been said since it was last called.
func (c *client) say(text string) (reply string) {
	c.send(protocol.Message{Text: text})
	time.Sleep(time.Second)
	c.mu.Lock()
	defer c.mu.Unlock()
	reply, c.reply = c.reply, ""
	return reply
}
