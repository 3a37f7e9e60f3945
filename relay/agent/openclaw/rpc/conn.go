// Package rpc speaks the OpenClaw gateway's WebSocket protocol, version 4.
//
// Frames are JSON: a request gets one response with its id (the method "agent"
// gets two), and events come at any time. The gateway opens with a challenge,
// which the client answers with a signed "connect" request.
package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/relay/agent/quickjson"
)

const (
	// maxFrame is the gateway's limit in both directions. It hangs up on a larger frame.
	maxFrame    = 25 << 20
	callTimeout = 30 * time.Second
)

// limits allow for a gateway whose one thread is busy for many seconds.
var limits = socket.Limits{
	Frame:     maxFrame,
	Backlog:   2 * maxFrame,
	Heartbeat: socket.Heartbeat{Every: 10 * time.Second, Silence: 40 * time.Second},
}

// ErrClosed fails a call whose connection has ended.
var ErrClosed = errors.New("the connection to the gateway ended")

// Params are a request's parameters. The gateway refuses any that it does not know.
type Params map[string]any

// An Error is the gateway's refusal of a request.
type Error struct {
	Code    string
	Message string
	// RetryAfterMs is set when the gateway limits the rate of a method.
	RetryAfterMs int
	Details      struct {
		Code             string
		RequestID        string // of a pairing
		ExpectedProtocol int
	}
}

func (e *Error) Error() string { return e.Message }

// An EventHandler takes events in order. It must not block, as it runs in the
// goroutine that reads the connection.
type EventHandler func(name string, payload json.RawMessage)

// A ResponseHandler is like an EventHandler, for the responses to one request.
type ResponseHandler func(payload json.RawMessage, err error)

type frame struct {
	Type    string
	ID      string
	Event   string
	OK      bool
	Payload json.RawMessage
	Error   Error
}

// Conn is a connection that has passed the handshake. It is safe for concurrent use.
type Conn struct {
	// Version is the gateway's release, such as "2026.9.6".
	Version string

	socket *socket.Conn
	done   chan struct{}
	err    error // set before done is closed

	mu       sync.Mutex
	requests uint64
	waiting  map[string]ResponseHandler
}

func newConn(s *socket.Conn, onEvent EventHandler) *Conn {
	c := &Conn{socket: s, done: make(chan struct{}), waiting: map[string]ResponseHandler{}}
	go func() {
		err := s.Serve(func(data []byte, _ bool) { c.receive(data, onEvent) })
		c.err = fmt.Errorf("%w: %w", ErrClosed, err)
		close(c.done)
	}()
	return c
}

func (c *Conn) receive(data []byte, onEvent EventHandler) {
	var f frame
	if quickjson.Unmarshal(data, &f) != nil {
		// What was lost may be the end of a run; a new connection starts clean.
		c.socket.Close(websocket.CloseInvalidFramePayloadData, "unreadable frame")
		return
	}
	if f.Type == "event" {
		onEvent(f.Event, f.Payload)
		return
	}
	c.mu.Lock()
	handle := c.waiting[f.ID]
	c.mu.Unlock()
	switch {
	case handle == nil:
	case f.OK:
		handle(f.Payload, nil)
	default:
		handle(f.Payload, &f.Error)
	}
}

// Send sends a request, and passes its responses to handle until stop is called.
// With a nil handle there is nothing to stop.
func (c *Conn) Send(method string, params Params, handle ResponseHandler) (stop func(), err error) {
	c.mu.Lock()
	c.requests++
	id := strconv.FormatUint(c.requests, 10)
	if handle != nil {
		c.waiting[id] = handle
	}
	c.mu.Unlock()
	stop = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}
	if err := c.write(Params{"type": "req", "id": id, "method": method, "params": params}); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func (c *Conn) write(request Params) error {
	data, err := json.Marshal(request)
	switch {
	case err != nil:
		return err
	case len(data) > maxFrame:
		return fmt.Errorf("the request has %d bytes; the gateway's limit is %d", len(data), maxFrame)
	}
	if err := c.socket.Send(data); err != nil {
		return fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return nil
}

// Call sends a request and decodes its response into result, which may be nil.
func (c *Conn) Call(ctx context.Context, method string, params Params, result any) error {
	if err := c.call(ctx, method, params, result); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (c *Conn) call(ctx context.Context, method string, params Params, result any) error {
	type response struct {
		payload json.RawMessage
		err     error
	}
	answered := make(chan response, 1)
	stop, err := c.Send(method, params, func(payload json.RawMessage, err error) {
		select {
		case answered <- response{payload, err}:
		default:
		}
	})
	if err != nil {
		return err
	}
	defer stop()

	var r response
	select {
	case r = <-answered:
	case <-c.done:
		// A refusal is followed at once by the close, and says more.
		if len(answered) == 0 {
			return c.err
		}
		r = <-answered
	case <-time.After(callTimeout):
		return fmt.Errorf("the gateway did not answer in %s", callTimeout)
	case <-ctx.Done():
		return ctx.Err()
	}
	if r.err != nil || result == nil {
		return r.err
	}
	if raw, ok := result.(*json.RawMessage); ok {
		*raw = r.payload
		return nil
	}
	return json.Unmarshal(r.payload, result)
}

// Done is closed when the connection has ended and its last event was handled.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err waits for Done, and says why the connection ended.
func (c *Conn) Err() error {
	<-c.done
	return c.err
}

// Close sends what is queued, hangs up and waits for Done.
func (c *Conn) Close() {
	c.socket.Close(websocket.CloseNormalClosure, "")
	<-c.done
}
