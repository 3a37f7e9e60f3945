//go:build soak

package soak

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
)

// react is what either kind of robot does about a frame.
func (c *client) react(frame protocol.Frame, send func(protocol.Frame)) {
	switch frame := frame.(type) {
	case protocol.RobotCommand:
		send(protocol.RobotResult{CommandID: frame.CommandID, Result: json.RawMessage(`{"status":"success"}`)})
	case protocol.StreamEnd:
		c.books.heard(c, frame.FullText, strings.HasPrefix(frame.RunID, protocol.PushedRunPrefix))
		send(protocol.StateChange{State: protocol.SpeakingDone})
	}
}

// An edgeLine is the edge's own link, which resumes.
type edgeLine struct {
	client *client
	link   *link.Link
}

func resumingRobot(c *client, url string) line {
	address, _ := link.ParseURL(url) // the rig made it
	return edgeLine{c, link.New(link.Config{URL: address, Dialer: websocket.Dialer{NetDialContext: c.dial}, Log: log.New(io.Discard)})}
}

func (e edgeLine) keep(ctx context.Context)                   { e.link.Run(ctx, e) }
func (e edgeLine) say(text string)                            { e.send(protocol.Message{Text: text}) }
func (e edgeLine) send(frame protocol.Frame)                  { _ = e.link.Send(frame) }
func (e edgeLine) Hello() protocol.Hello                      { return protocol.Hello{SessionID: e.client.name} }
func (e edgeLine) Received(_ *link.Session, f protocol.Frame) { e.client.react(f, e.send) }
func (edgeLine) ReceivedBinary(*link.Session, []byte)         {}
func (edgeLine) Connected(*link.Session)                      {}
func (edgeLine) Disconnected(*link.Session)                   {}
func (edgeLine) Lost()                                        {}

// A plainLine dials again after a drop, and no more.
type plainLine struct {
	client  *client
	url     string
	hello   protocol.Frame // or nil
	message func(text string) protocol.Frame
	receive func(data []byte)

	mu   sync.Mutex
	conn *websocket.Conn
}

func plainRobot(c *client, url string) line {
	p := &plainLine{client: c, url: url, hello: protocol.Hello{SessionID: c.name}}
	p.message = func(text string) protocol.Frame { return protocol.Message{Text: text} }
	p.receive = func(data []byte) {
		frame, _ := protocol.DecodeFromRelay(data) // what is spoilt counts as lost
		c.react(frame, p.send)
	}
	return p
}

func chatUser(c *client, url string) line {
	p := &plainLine{client: c, url: url + "?senderId=" + c.name}
	p.message = func(text string) protocol.Frame { return chat.Send{Content: text} }
	p.receive = func(data []byte) {
		var frame chat.Received
		if json.Unmarshal(data, &frame) == nil && frame.Type == chat.TypeResponse && frame.Done {
			c.books.heard(c, frame.Content, strings.HasPrefix(frame.MessageID.Text, protocol.PushedRunPrefix))
		}
	}
	return p
}

func (p *plainLine) keep(ctx context.Context) {
	dialer := websocket.Dialer{NetDialContext: p.client.dial}
	for backoff.Sleep(ctx, rand.N(3*time.Second)) == nil {
		if conn, _, err := dialer.DialContext(ctx, p.url, nil); err == nil {
			p.serve(ctx, conn)
		}
	}
}

func (p *plainLine) serve(ctx context.Context, conn *websocket.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if p.hello != nil && conn.WriteMessage(websocket.TextMessage, protocol.Encode(p.hello)) != nil {
		return
	}
	p.mu.Lock()
	p.conn = conn
	p.mu.Unlock()
	for {
		_, data, err := conn.ReadMessage()
		if err != nil {
			return
		}
		p.receive(data)
	}
}

func (p *plainLine) say(text string) { p.send(p.message(text)) }

func (p *plainLine) send(frame protocol.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn != nil {
		_ = p.conn.WriteMessage(websocket.TextMessage, protocol.Encode(frame)) // serve notices a dead line
	}
}
