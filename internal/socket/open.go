package socket

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/gorilla/websocket"
)

// readBufferBytes holds a usual frame whole. Larger reads bypass the buffer.
const readBufferBytes = 320

var upgrader = websocket.Upgrader{
	WriteBufferSize: 4096,
	WriteBufferPool: new(sync.Pool),
	CheckOrigin:     func(*http.Request) bool { return true },
}

// Accept upgrades a request, or answers it with an HTTP error. Judging its
// Origin is the caller's job. The handler should return and leave the connection to
// Attend, which frees the HTTP server's buffers.
func Accept(w http.ResponseWriter, r *http.Request, limits Limits) (*Conn, error) {
	h := &hijacker{ResponseWriter: w}
	ws, err := upgrader.Upgrade(h, r, nil)
	if err != nil {
		return nil, err
	}
	c := newConn(ws, h.wire, limits)
	c.input = h.input
	return c, nil
}

// A hijacker slips a wire under the connection that the library takes over, and
// gives it a small buffer in place of the HTTP server's.
type hijacker struct {
	http.ResponseWriter
	wire  *wire
	input *bufio.Reader
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil || buffered.Reader.Buffered() > 0 { // which the library refuses
		return conn, buffered, err
	}
	h.wire = &wire{Conn: conn}
	h.input = bufio.NewReaderSize(h.wire, readBufferBytes)
	return h.wire, bufio.NewReadWriter(h.input, buffered.Writer), nil
}

// A RefusedError is an HTTP answer other than the upgrade.
type RefusedError struct {
	Status int
	Header http.Header
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the server answered %d %s instead of opening a WebSocket", e.Status, http.StatusText(e.Status))
}

// Dial connects to url. The proxy, TLS settings, handshake timeout and
// NetDialContext are dialer's.
func Dial(ctx context.Context, dialer websocket.Dialer, url string, header http.Header, limits Limits) (*Conn, error) {
	dial := dialer.NetDialContext
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	var w *wire
	// The library applies ctx's deadline to the handshake, but not its cancellation.
	handshaken := func() bool { return true }
	dialer.NetDialContext = func(dialCtx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(dialCtx, network, address)
		if err != nil {
			return nil, err
		}
		w = &wire{Conn: conn}
		handshaken = context.AfterFunc(ctx, func() { _ = conn.Close() })
		return w, nil
	}
	ws, response, err := dialer.DialContext(ctx, url, header)
	switch {
	case !handshaken():
		return nil, ctx.Err()
	case err != nil && response != nil:
		return nil, &RefusedError{response.StatusCode, response.Header}
	case err != nil:
		return nil, err
	}
	return newConn(ws, w, limits), nil
}
