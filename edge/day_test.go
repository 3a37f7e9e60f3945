//go:build soak

package edge

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/edge/remote"
	"github.com/reachylink/reachy-link/hw/sim"
	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/resume"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
)

// errands are what the agent has the robot do, in turn.
var errands = [][2]string{
	{"move_head", `{"yaw":25}`},
	{"dance", `{"dance_name":"nod"}`},
	{"capture_image", `{}`},
	{"move_head", `{"yaw":-10,"pitch":5}`},
	{"play_emotion", `{"emotion":"curious"}`},
	{"status", `{}`},
	{"move_head", `{"yaw":"nonsense"}`},
}

// Every ten minutes of fake time somebody wakes the robot and talks to it, while an operator
// looks in and the link drops in one of three ways.
func TestSoakADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		relay := &dayRelay{seen: map[string]int{}}
		network := &memnet.Middlebox{Behind: memnet.Listen(), Idle: time.Minute}
		server := &http.Server{Handler: relay, ConnState: relay.note}
		go server.Serve(network.Behind) //nolint:errcheck // it ends with Close

		typed, keyboard := io.Pipe()
		options := testOptions(t, sim.New().Robot)
		options.Config.IdleMotion, options.Config.SleepAfter = true, settings.Millis(30_000)
		options.Journal = new(remote.Journal)
		options.Input, options.Output, options.Log = typed, io.Discard, log.New(options.Journal)
		options.Dialer = websocket.Dialer{NetDialContext: network.Dial}
		ctx, stop := context.WithCancel(t.Context())
		e, err := Open(ctx, options)
		if err != nil {
			t.Fatal(err)
		}
		served := make(chan error, 1)
		go func() { served <- e.Serve(ctx) }()
		defer func() {
			stop()
			_, _, _, _ = <-served, e.Robot.Body.Close(), server.Close(), keyboard.Close()
			time.Sleep(5 * time.Minute) // for the sockets to close
		}()

		drops := []func(){relay.cut, network.Forget, relay.restart}
		const visitsAnHour, turnsAVisit = 6, 8
		var settled footprint
		for hour := 1; hour <= 24; hour++ {
			for visit := range visitsAnHour {
				next := time.After(time.Hour / visitsAnHour)
				<-e.Link.Up()
				relay.tell(protocol.Watch{On: true})
				relay.tell(protocol.Inspect{CommandID: "logs", Topic: protocol.TopicLogs})
				for turn := range turnsAVisit {
					fmt.Fprintln(keyboard, "What do you think of this?")
					time.Sleep(time.Second)
					if turn == turnsAVisit-2 {
						drops[visit%len(drops)]()
					}
					time.Sleep(time.Duration(1+turn) * time.Second) // the first replies are interrupted
				}
				relay.tell(protocol.Watch{})
				<-next
			}
			now := measureFootprint()
			t.Logf("hour %d: %+v", hour, now)
			if hour == 7 { // the journal and the lists of recent ids are full
				settled = now
			} else if hour > 7 && (now.goroutines > settled.goroutines || now.heapKiB > settled.heapKiB+64) {
				t.Fatalf("it grew from %+v", settled)
			}
		}
		relay.mu.Lock()
		defer relay.mu.Unlock()
		t.Log("the relay got", relay.seen)
		for what, least := range map[string]int{"message": 1000, "robot_result": 1000, "success": 500, "pose": 50_000, "resumed": 90, "hello": 144} {
			if relay.seen[what] < least {
				t.Errorf("too little happened: %d of %s", relay.seen[what], what)
			}
		}
	})
}

type footprint struct{ heapKiB, goroutines int }

func measureFootprint() footprint {
	synctest.Wait()
	runtime.GC()
	runtime.GC() // which empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return footprint{int(stats.HeapAlloc >> 10), runtime.NumGoroutine()}
}

// A dayRelay resumes, answers each message, and keeps nothing but counts.
type dayRelay struct {
	mu     sync.Mutex
	raw    net.Conn
	conn   *socket.Conn
	stream *resume.Stream
	id     string
	seen   map[string]int
}

func (d *dayRelay) note(raw net.Conn, _ http.ConnState) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.raw = raw
}

func (d *dayRelay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, err := socket.Accept(w, r, socket.Limits{
		Frame: protocol.MaxFrameBytes, Backlog: 1 << 20, Heartbeat: socket.Heartbeat{Every: 20 * time.Second, Silence: protocol.MaxSilence},
	})
	if err == nil {
		go conn.Serve(func(data []byte, _ bool) { d.receive(conn, data) }) //nolint:errcheck // links drop
	}
}

func (d *dayRelay) receive(conn *socket.Conn, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	frame, err := protocol.DecodeFromRobot(data)
	if err != nil {
		panic(err)
	}
	if d.stream != nil && protocol.Kept(frame) {
		if _, fresh := d.stream.Receive(data); !fresh {
			return
		}
	}
	d.seen[frame.Type()]++
	switch frame := frame.(type) {
	case protocol.Hello:
		d.welcome(conn, frame)
	case protocol.Message:
		go reply(d.stream, d.seen["message"])
	case protocol.RobotResult:
		var outcome protocol.Outcome
		_ = json.Unmarshal(frame.Result, &outcome) // what cannot be read is no success
		d.seen[string(outcome.Status)]++
	}
}

func (d *dayRelay) welcome(conn *socket.Conn, hello protocol.Hello) {
	received := hello.Resume.Received
	if d.stream != nil && hello.Resume.ID == d.id {
		d.seen["resumed"]++
	} else {
		d.stream, d.id, received = resume.New(), fmt.Sprint(d.seen["hello"]), 0
	}
	d.conn = conn
	_ = conn.Send(protocol.Encode(protocol.Welcome{
		SessionID: hello.SessionID, Features: hello.Features, Resume: &protocol.Resume{ID: d.id, Received: d.stream.Received(), At: d.stream.Clock()},
	}))
	d.stream.Attach(conn, received)
}

func reply(stream *resume.Stream, n int) {
	if stream == nil {
		return
	}
	run, errand := fmt.Sprint("run-", n), errands[n%len(errands)]
	for _, frame := range []protocol.Frame{
		protocol.StreamStart{RunID: run},
		order(run, errand[0], errand[1]),
		protocol.Emotion{Emotion: protocol.Emotions[n%len(protocol.Emotions)]},
		protocol.StreamDelta{RunID: run, Text: "I think "},
		protocol.StreamDelta{RunID: run, Text: run},
		protocol.StreamEnd{RunID: run, FullText: "I think " + run},
	} {
		stream.Send(protocol.Encode(frame))
		time.Sleep(600 * time.Millisecond)
	}
}

func (d *dayRelay) tell(frame protocol.Frame) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.conn.Send(protocol.Encode(frame)) // the link may be down
}

// cut ends the connection with no goodbye.
func (d *dayRelay) cut() {
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.raw.Close()
}

func (d *dayRelay) restart() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stream = nil
	d.conn.Close(protocol.CloseRestarting.Code, protocol.CloseRestarting.Reason)
}
