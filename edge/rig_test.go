package edge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/sim"
	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
)

// A bench is an edge on a simulated robot, in fake time, and the test is its relay: one that knows
// only the documented frames, unless it is given features.
type bench struct {
	*testing.T
	edge            *Edge
	sim             *sim.Sim
	options         Options
	printed, logged *text
	shutDown        func()
	speech          http.Handler // may be nil

	features []protocol.Feature
	conns    chan *socket.Conn
	conn     *socket.Conn
	hello    protocol.Hello
	frames   chan protocol.Frame
	results  map[string][]action.Result
}

type text struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (t *text) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.buffer.Write(data)
}

func (t *text) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.buffer.String()
}

func testOptions(t *testing.T, robot func() hw.Robot) Options {
	c := config.Default()
	c.StateDir, c.Gestures, c.RecordedMoves = settings.Path(t.TempDir()), settings.Path(t.TempDir()), ""
	c.IdleMotion, c.Voice.Enabled, c.KeepPictures = false, false, 3
	return Options{Config: &c, Hardware: Hardware{
		Open: func(context.Context, *config.Config, *log.Logger) (hw.Robot, error) { return robot(), nil },
	}}
}

// simulate runs test on a connected edge, after each of prepare has had its way with the bench.
func simulate(t *testing.T, test func(*bench), prepare ...func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &bench{
			T: t, sim: sim.New(), printed: &text{}, logged: &text{},
			conns: make(chan *socket.Conn, 10), frames: make(chan protocol.Frame, 1000), results: map[string][]action.Result{},
		}
		listener := memnet.Listen()
		server := &http.Server{Handler: http.HandlerFunc(b.accept)}
		go server.Serve(listener) //nolint:errcheck // it ends with Close
		t.Cleanup(func() { server.Close() })

		b.options = testOptions(t, b.sim.Robot)
		b.options.Output, b.options.Log = b.printed, log.New(b.logged)
		b.options.Dialer = websocket.Dialer{NetDialContext: listener.Dial}
		for _, change := range prepare {
			change(b)
		}
		b.start()
		test(b)
	})
}

func (b *bench) accept(w http.ResponseWriter, r *http.Request) {
	if b.speech != nil && !websocket.IsWebSocketUpgrade(r) {
		b.speech.ServeHTTP(w, r)
		return
	}
	conn, err := socket.Accept(w, r, socket.Limits{Frame: protocol.MaxFrameBytes, Backlog: 1 << 24})
	if err != nil {
		return
	}
	b.conns <- conn
	go conn.Serve(func(data []byte, _ bool) { //nolint:errcheck // the edge's hanging up is no fault
		frame, err := protocol.DecodeFromRobot(data)
		if extra, is := frame.(protocol.Extension); err != nil || is && !slices.Contains(b.features, extra.Feature()) {
			b.Errorf("the edge sent %.200s: %v", data, err)
		}
		b.frames <- frame
	})
}

func (b *bench) start() {
	b.Helper()
	b.startAlone()
	b.welcome()
}

// startAlone starts the edge, and leaves it waiting for its welcome.
func (b *bench) startAlone() {
	b.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	e, err := Open(ctx, b.options)
	b.must(err)
	served := make(chan error, 1)
	go func() { served <- e.Serve(ctx) }()
	b.edge, b.shutDown = e, sync.OnceFunc(func() {
		cancel()
		_, _ = <-served, e.Robot.Body.Close() // a test of a broken bus leaves it broken
		time.Sleep(5 * time.Second)           // for the sockets to close
	})
	b.Cleanup(b.shutDown)
}

func (b *bench) welcome() {
	b.Helper()
	b.conn, b.hello = <-b.conns, next[protocol.Hello](b)
	welcome := protocol.Welcome{SessionID: b.hello.SessionID, Features: b.features}
	if b.speech != nil {
		welcome.Speech = &protocol.SpeechOffer{Transcription: true, Synthesis: true}
	}
	b.send(welcome)
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// send returns once the edge has taken the frames in.
func (b *bench) send(frames ...protocol.Frame) {
	b.Helper()
	for _, frame := range frames {
		b.must(b.conn.Send(protocol.Encode(frame)))
	}
	synctest.Wait()
}

// next skips to the edge's next frame of a type.
func next[F protocol.Frame](b *bench) F {
	b.Helper()
	for timeout := time.After(2 * time.Minute); ; {
		select {
		case frame := <-b.frames:
			if answer, ok := frame.(protocol.RobotResult); ok {
				var result action.Result
				b.must(json.Unmarshal(answer.Result, &result))
				b.results[answer.CommandID] = append(b.results[answer.CommandID], result)
			}
			if wanted, ok := frame.(F); ok {
				return wanted
			}
		case <-timeout:
			b.Fatalf("the edge sent no %T; it logged:\n%s", *new(F), b.logged)
		}
	}
}

func order(id, name, params string) protocol.RobotCommand {
	return protocol.RobotCommand{CommandID: id, Action: name, Params: json.RawMessage(params)}
}

func (b *bench) result(id string) action.Result {
	b.Helper()
	for b.results[id] == nil {
		next[protocol.RobotResult](b)
	}
	return b.results[id][0]
}

func (b *bench) do(name, params string) action.Result {
	b.Helper()
	id := fmt.Sprint("do-", len(b.results))
	b.send(order(id, name, params))
	return b.result(id)
}

func (b *bench) succeeds(result action.Result) action.Result {
	b.Helper()
	if result.Status != protocol.StatusSuccess {
		b.Fatalf("got %s: %s", result.Status, result.Message)
	}
	return result
}

func (b *bench) fails(result action.Result, words string) {
	b.Helper()
	if result.Status != protocol.StatusError || !strings.Contains(result.Message, words) {
		b.Errorf("got %s %q, want an error with %q", result.Status, result.Message, words)
	}
}

// near allows for the servos' droop.
func (b *bench) near(what string, got hw.Angle, degrees float64) {
	b.Helper()
	if (got - hw.Angle(degrees)*hw.Degree).Abs() > 4*hw.Degree {
		b.Errorf("%s is %v, want about %v°", what, got, degrees)
	}
}

func (b *bench) hasPrinted(want string) {
	b.Helper()
	synctest.Wait()
	if got := b.printed.String(); got != want {
		b.Errorf("printed %q, want %q", got, want)
	}
}
