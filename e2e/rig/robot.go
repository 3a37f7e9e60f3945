package rig

import (
	"crypto/tls"
	"encoding/json"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/protocol"
)

// A Robot is a plain client, which speaks only the documented frames. It reads
// only when asked to, and one goroutine may read while another sends.
type Robot struct {
	*websocket.Conn
	SessionID string
	// Act gives the result of a command during Say and Reply. By default every command succeeds.
	Act func(protocol.RobotCommand) any

	t T
}

// Dial opens a socket and sends nothing.
func Dial(t T, url string) *Robot {
	t.Helper()
	dialer := websocket.Dialer{HandshakeTimeout: Patience, TLSClientConfig: Trusting()}
	conn, _, err := dialer.Dial(url, nil)
	Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	succeed := func(protocol.RobotCommand) any { return protocol.Outcome{Status: protocol.StatusSuccess} }
	return &Robot{Conn: conn, Act: succeed, t: t}
}

// Trusting takes any certificate, since the relay is the caller's own.
func Trusting() *tls.Config { return &tls.Config{InsecureSkipVerify: true} }

// Connect dials, says hello and waits to be welcomed. An empty sessionID starts a new session.
func Connect(t T, url, sessionID string) *Robot {
	t.Helper()
	r := Dial(t, url)
	r.Send(protocol.Hello{SessionID: sessionID})
	first := r.Next()
	welcome, ok := first.(protocol.Welcome)
	if !ok {
		t.Fatalf("hello was answered with %s", protocol.Encode(first))
	}
	r.SessionID = welcome.SessionID
	return r
}

// Send sends a frame.
func (r *Robot) Send(frame protocol.Frame) {
	r.t.Helper()
	Check(r.t, r.WriteMessage(websocket.TextMessage, protocol.Encode(frame)))
}

// Read waits for the next frame. A closed socket gives a *websocket.CloseError.
func (r *Robot) Read() (protocol.Frame, error) {
	if err := r.SetReadDeadline(time.Now().Add(Patience)); err != nil {
		return nil, err
	}
	_, data, err := r.ReadMessage()
	if err != nil {
		return nil, err
	}
	return protocol.DecodeFromRelay(data)
}

// Next is Read for when there must be a frame.
func (r *Robot) Next() protocol.Frame {
	r.t.Helper()
	frame, err := r.Read()
	if err != nil {
		r.t.Fatalf("robot %q, waiting for a frame: %v", r.SessionID, err)
	}
	return frame
}

// Await skips frames until one of type F comes. An error frame fails, unless it is the one awaited.
func Await[F protocol.Frame](r *Robot) F {
	r.t.Helper()
	for {
		frame := r.Next()
		if want, ok := frame.(F); ok {
			return want
		}
		r.failOnError(frame)
	}
}

func (r *Robot) failOnError(frame protocol.Frame) {
	r.t.Helper()
	if refusal, ok := frame.(protocol.Error); ok {
		r.t.Fatalf("robot %q was refused: %s", r.SessionID, refusal.Message)
	}
}

// A Run is what a robot received up to the end of one reply.
type Run struct {
	Frames []protocol.Frame
	Text   string // of its stream_end
	Abort  string // the reason of its stream_abort
}

// All returns the frames of type F in a run.
func All[F protocol.Frame](run Run) (all []F) {
	for _, frame := range run.Frames {
		if want, ok := frame.(F); ok {
			all = append(all, want)
		}
	}
	return all
}

// Say sends a message and returns the Reply.
func (r *Robot) Say(text string) Run {
	r.t.Helper()
	r.Send(protocol.Message{Text: text})
	return r.Reply()
}

// Reply reads up to the next stream_end or stream_abort, and answers commands on the way.
func (r *Robot) Reply() (run Run) {
	r.t.Helper()
	for {
		frame := r.Next()
		r.failOnError(frame)
		run.Frames = append(run.Frames, frame)
		switch frame := frame.(type) {
		case protocol.RobotCommand:
			result, err := json.Marshal(r.Act(frame))
			Check(r.t, err)
			r.Send(protocol.RobotResult{CommandID: frame.CommandID, Result: result})
		case protocol.StreamEnd:
			run.Text = frame.FullText
			return run
		case protocol.StreamAbort:
			run.Abort = frame.Reason
			return run
		}
	}
}
