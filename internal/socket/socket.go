// Package socket is a WebSocket connection that is cheap to keep idle, never
// makes a sender wait, and notices a dead peer.
package socket

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// closeGrace is how long a peer gets to take the last frames and answer a close.
const closeGrace = 2 * time.Second

// ErrSilent ends a connection on which nothing, not even a pong, arrived in time.
var ErrSilent = errors.New("the peer has gone silent")

// SaidGoodbye reports whether Serve's error means that one end chose to hang up,
// rather than that the connection broke.
func SaidGoodbye(err error) bool {
	closed, ok := errors.AsType[*websocket.CloseError](err)
	return ok && closed.Code != websocket.CloseAbnormalClosure
}

// Limits bound what a connection may cost.
type Limits struct {
	// Frame is the size of the largest message taken. A larger one closes with 1009.
	Frame int64
	// Backlog is how many unsent bytes may wait. Past it, Send closes with 1013.
	Backlog int
	// Heartbeat finds a dead peer.
	Heartbeat Heartbeat
}

// Heartbeat sends a WebSocket ping each Every, and gives up after Silence with
// nothing heard. The zero value does neither.
type Heartbeat struct{ Every, Silence time.Duration }

// Conn is one connection. Serve or Attend is called once. The other methods may be
// called from any goroutine, and none of them waits for the network.
type Conn struct {
	ws   *websocket.Conn
	wire *wire

	// These belong to whichever goroutine is reading.
	input   *bufio.Reader // the library's own buffer; nil for a connection that was dialled
	between bool          // under Attend, no message has begun

	mu      sync.Mutex // also makes this the library's one writer
	limits  Limits
	timer   *time.Timer // the next ping or, once ended, the end of closeGrace
	pings   uint64
	pinged  time.Time     // when the latest went out
	trip    time.Duration // of the last that was answered
	waiting []receipt
	ended   error // why this end hung up
}

// A receipt waits for the pong to a numbered ping.
type receipt struct {
	ping    uint64
	confirm func()
}

func newConn(ws *websocket.Conn, w *wire, limits Limits) *Conn {
	c := &Conn{ws: ws, wire: w}
	ws.SetPingHandler(c.onPing)
	ws.SetPongHandler(c.onPong)
	c.SetLimits(limits)
	return c
}

// SetLimits changes the limits. Call it before Serve or from its handler.
func (c *Conn) SetLimits(limits Limits) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ws.SetReadLimit(limits.Frame)
	c.wire.silence.Store(int64(limits.Heartbeat.Silence))
	c.limits = limits
	if c.ended == nil && limits.Heartbeat.Every > 0 {
		c.schedule(limits.Heartbeat.Every, c.beat)
	}
}

// schedule replaces what the timer will do. The caller holds mu.
func (c *Conn) schedule(after time.Duration, do func()) {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = time.AfterFunc(after, do)
}

// Send queues a text message. A failure ends Serve, so most callers can ignore it.
func (c *Conn) Send(text []byte) error { return c.send(websocket.TextMessage, text) }

// SendBinary is Send for a binary message.
func (c *Conn) SendBinary(data []byte) error { return c.send(websocket.BinaryMessage, data) }

func (c *Conn) send(kind int, data []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil && c.wire.backlog() > c.limits.Backlog {
		c.hangUp(websocket.CloseTryAgainLater, "reading too slowly", ErrSlowPeer)
	}
	if c.ended != nil {
		return c.ended
	}
	return c.ws.WriteMessage(kind, data)
}

// Backlog returns how many bytes wait to be sent, for callers that can shed some.
func (c *Conn) Backlog() int { return c.wire.backlog() }

// Confirm calls delivered, between two messages, once the peer has read all that
// was sent so far. It is never called if the connection ends first.
func (c *Conn) Confirm(delivered func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil {
		c.ping()
		c.waiting = append(c.waiting, receipt{c.pings, delivered})
	}
}

// Ping measures the round trip now, ahead of the heartbeat.
func (c *Conn) Ping() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil {
		c.ping()
	}
}

// RoundTrip returns how long the last answered ping took, or 0 before the first.
func (c *Conn) RoundTrip() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.trip
}

func (c *Conn) beat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil && c.limits.Heartbeat.Every > 0 {
		c.ping()
		c.timer.Reset(c.limits.Heartbeat.Every)
	}
}

func (c *Conn) ping() {
	c.pings++
	c.pinged = time.Now()
	_ = c.ws.WriteMessage(websocket.PingMessage, strconv.AppendUint(nil, c.pings, 10))
}

// onPong settles earlier pings too, since a peer may answer only the latest.
func (c *Conn) onPong(payload string) error {
	answered, _ := strconv.ParseUint(payload, 10, 64) // an unasked pong settles nothing
	c.mu.Lock()
	if answered == c.pings && answered > 0 {
		c.trip = time.Since(c.pinged)
	}
	n := 0
	for n < len(c.waiting) && c.waiting[n].ping <= answered {
		n++
	}
	settled := c.waiting[:n]
	c.waiting = c.waiting[n:]
	c.mu.Unlock()
	for _, r := range settled {
		r.confirm()
	}
	c.afterControl()
	return nil
}

// onPing answers unless the peer has stopped reading, when pongs would pile up.
func (c *Conn) onPing(payload string) error {
	_ = c.send(websocket.PongMessage, []byte(payload))
	c.afterControl()
	return nil
}

// Close sends a close frame after what is queued. Serve returns when the peer
// answers, or after a short grace, and handles no more messages meanwhile.
func (c *Conn) Close(code int, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil {
		c.hangUp(code, reason, fmt.Errorf("closed here: %w", &websocket.CloseError{Code: code, Text: reason}))
	}
}

// hangUp leaves the socket open for the peer's answer: closing with input unread
// would reset it, and the peer could lose the close frame. The caller holds mu.
func (c *Conn) hangUp(code int, reason string, why error) {
	c.ended = why
	_ = c.ws.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason))
	c.schedule(closeGrace, func() { _ = c.wire.closeNow() })
}
