package rig

import (
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
)

// ChatChannel starts the paths of the chat door's settings.
const ChatChannel = "channels.websocket."

// ChatDoor returns the settings of a chat door on a free port, with auth off, and its address.
func ChatDoor(t T) (settings Settings, url string) {
	port := FreePort(t)
	return Settings{ChatChannel + "host": "127.0.0.1", ChatChannel + "port": port, ChatChannel + "auth.enabled": false}, "ws://" + Loopback(port) + "/ws"
}

// A Chatter is a chat client, which reads only when asked to.
type Chatter struct {
	*websocket.Conn
	t T
}

// JoinChat waits for the door to open, and then for the welcome.
func JoinChat(t T, url string) *Chatter {
	t.Helper()
	c := &Chatter{t: t}
	Eventually(t, "the chat door to open", func() bool {
		c.Conn, _, _ = (&websocket.Dialer{HandshakeTimeout: Patience, TLSClientConfig: Trusting()}).Dial(url, nil)
		return c.Conn != nil
	})
	t.Cleanup(func() { _ = c.Close() })
	if first := c.Final(); first.Content != chat.Welcome.Content {
		t.Fatalf("the first frame was %+v", first)
	}
	return c
}

// Final skips to the next response or error.
func (c *Chatter) Final() chat.Received {
	c.t.Helper()
	Check(c.t, c.SetReadDeadline(time.Now().Add(Patience)))
	for {
		var frame chat.Received
		Check(c.t, c.ReadJSON(&frame))
		if frame.Type == chat.TypeResponse || frame.Type == chat.TypeError {
			return frame
		}
	}
}

// Send sends a message.
func (c *Chatter) Send(message chat.Send) {
	c.t.Helper()
	Check(c.t, c.WriteMessage(websocket.TextMessage, protocol.Encode(message)))
}

// Ask sends a message and returns the reply. An error frame fails.
func (c *Chatter) Ask(content string) string {
	c.t.Helper()
	c.Send(chat.Send{Content: content})
	final := c.Final()
	if final.Type == chat.TypeError {
		c.t.Fatalf("%.80q was refused: %s", content, final.Reason)
	}
	return final.Content
}
