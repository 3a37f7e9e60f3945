// Package sockettest is a WebSocket client for tests on fake time. It shares no code with package socket.
package sockettest

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gorilla/websocket"
)

// A Peer gathers what a server sends, each message as an F.
type Peer[F any] struct {
	WS    *websocket.Conn
	Inbox chan F

	t *testing.T
}

// NewPeer returns a peer that reads nothing until Read.
func NewPeer[F any](t *testing.T, ws *websocket.Conn) *Peer[F] {
	return &Peer[F]{WS: ws, Inbox: make(chan F, 10_000), t: t}
}

// Read fills the inbox from now on: with each message, and last with the error that ended the connection.
func (p *Peer[F]) Read(message func([]byte) F, end func(error) F) {
	go func() {
		defer p.WS.Close()
		for {
			_, data, err := p.WS.ReadMessage()
			if err != nil {
				p.Inbox <- end(err)
				return
			}
			p.Inbox <- message(data)
		}
	}()
}

// Write sends a text message.
func (p *Peer[F]) Write(text string) {
	_ = p.WS.WriteMessage(websocket.TextMessage, []byte(text)) // a refused peer finds out by reading
}

// Received returns all that has come once the server has nothing more to do now.
func (p *Peer[F]) Received() (frames []F) {
	synctest.Wait()
	for len(p.Inbox) > 0 {
		frames = append(frames, <-p.Inbox)
	}
	return frames
}

// Expect is Received, and ends the test unless the frames' gists are want. A want that ends in … need only start its gist.
func (p *Peer[F]) Expect(gist func(F) string, want ...string) []F {
	p.t.Helper()
	frames := p.Received()
	got := make([]string, len(frames))
	for i, frame := range frames {
		if got[i] = gist(frame); i >= len(want) {
			continue
		}
		if start, open := strings.CutSuffix(want[i], "…"); open && strings.HasPrefix(got[i], start) {
			got[i] = want[i]
		}
	}
	if g, w := strings.Join(got, " | "), strings.Join(want, " | "); g != w {
		p.t.Fatalf("\n got %.2000s\nwant %s", g, w)
	}
	return frames
}
