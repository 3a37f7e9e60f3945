package access_test

import (
	"cmp"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/rig"
)

// A socket is a kind of connection in frames.txt.
type socket struct {
	path     string
	greeting string
	// probe is always answered, which shows that the frame before it was not.
	probe string
}

const ping = `{"type":"ping","ts":"probe"}`

var sockets = map[string]socket{
	"early": {"/desktop-robot", "", ping},
	"plain": {"/desktop-robot", `{"type":"hello"}`, ping},
	"full":  {"/desktop-robot", `{"type":"hello","features":["telemetry","control","media","update","speech","rules"]}`, ping},
	"chat":  {"/ws", "", ""},
	"feed":  {"/api/robots/attic/feed", "", `{"probe":1}`},
	"media": {"/api/robots/attic/media", "", `{"probe":1}`},
}

func (c *caller) tryFrame(r row) {
	kind := sockets[r.verb]
	frame := cmp.Or(r.body, `{"type":"`+r.object+`"}`)
	for _, port := range []string{home(kind.path), "public"} {
		got := c.shutOut[port+kind.path+kind.greeting]
		if got == "" {
			got = c.send(port, kind, strings.ReplaceAll(frame, "UNIQUE", rand.Text()), r.want(c))
		}
		if got != r.want(c) {
			c.t.Errorf("%s %s on the %s port gave %s, want %s", r.verb, r.object, port, got, r.want(c))
		}
	}
}

// send puts a frame on a new socket, and sums up the answer.
func (c *caller) send(port string, kind socket, frame, want string) string {
	conn, status := c.dial(port, kind.path)
	if conn == nil {
		c.shutOut[port+kind.path+kind.greeting] = strconv.Itoa(status)
		return strconv.Itoa(status)
	}
	defer conn.Close()
	rig.Check(c.t, conn.SetReadDeadline(time.Now().Add(rig.Patience)))
	say := func(text string) { _ = conn.WriteMessage(websocket.TextMessage, []byte(text)) } // reading says why it failed
	if kind.greeting != "" {
		say(kind.greeting)
	}
	if kind.greeting != "" || kind.path == "/ws" {
		if first := c.hear(conn); first != "welcome" && first != "reply" {
			c.shutOut[port+kind.path+kind.greeting] = first
			return first
		}
	}
	if say(frame); want != "reply" { // which the probe's answer could overtake
		say(kind.probe)
	}
	return c.hear(conn)
}

func (c *caller) hear(conn *websocket.Conn) string {
	for {
		var frame struct {
			Type, Code, Error string
			TS                any
		}
		err := conn.ReadJSON(&frame)
		if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
			return strconv.Itoa(closed.Code)
		}
		rig.Check(c.t, err)
		switch {
		case frame.TS == "probe", strings.Contains(frame.Error, "probe"):
			return "taken"
		case strings.Contains(frame.Error, "needs the role"):
			return "role"
		case frame.Type == "stream_end", frame.Type == "chat.response":
			return "reply"
		case frame.Type == "welcome", frame.Type == "pong":
			return frame.Type
		case frame.Code != "":
			_, last, _ := strings.Cut(frame.Code, "_")
			return strings.TrimPrefix(last, "of_")
		case strings.HasPrefix(frame.Error, "Invalid message format"):
			return "type"
		}
	}
}
