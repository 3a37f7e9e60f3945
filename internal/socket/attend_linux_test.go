package socket_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/socket"
)

// An echo is a server on a real port, since only a real socket's reader sleeps.
type echo struct {
	*httptest.Server
	accepted chan *socket.Conn
	ended    chan error
}

func onBothPorts(t *testing.T, silence time.Duration, test func(*testing.T, *echo)) {
	for name, start := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "TLS": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			e := &echo{accepted: make(chan *socket.Conn, 100), ended: make(chan error, 100)}
			e.Server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				conn, _ := socket.Accept(w, r, socket.Limits{Frame: 1 << 20, Backlog: 1 << 30, Heartbeat: socket.Heartbeat{Silence: silence}})
				conn.Attend(func(data []byte, _ bool) { _ = conn.Send(data) }, func(err error) { e.ended <- err })
				e.accepted <- conn
			}))
			defer e.Close()
			test(t, e)
		})
	}
}

func (e *echo) dial(t *testing.T) *websocket.Conn {
	dialer := websocket.Dialer{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	peer, _, err := dialer.Dial("ws"+strings.TrimPrefix(e.URL, "http"), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = peer.Close() })
	return peer
}

func TestNoMessageIsLeftUnreadWhateverItsSizeAndCompany(t *testing.T) {
	onBothPorts(t, 0, func(t *testing.T, e *echo) {
		var peers sync.WaitGroup
		for range 4 {
			peer := e.dial(t)
			peers.Go(func() {
				for size := range 700 {
					burst := 1 + size%3
					for i := range burst {
						_ = peer.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, "%*d", size, i))
						if size%2 == 0 {
							_ = peer.WriteMessage(websocket.PingMessage, nil)
						}
					}
					for i := range burst {
						if _, text, err := peer.ReadMessage(); string(text) != fmt.Sprintf("%*d", size, i) {
							t.Errorf("message %d of size %d came back as %q, %v", i, size, text, err)
							return
						}
					}
				}
			})
		}
		peers.Wait()
	})
}

func TestIdleConnectionsHoldNoGoroutine(t *testing.T) {
	const idle = 40
	onBothPorts(t, 0, func(t *testing.T, e *echo) {
		before := runtime.NumGoroutine()
		for range idle {
			peer := e.dial(t)
			_ = peer.WriteMessage(websocket.PongMessage, nil)
			_ = peer.WriteMessage(websocket.TextMessage, nil)
			_, _, _ = peer.ReadMessage()
			_ = peer.WriteMessage(websocket.PongMessage, nil)
		}
		for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before+1; runtime.Gosched() {
			if time.Now().After(deadline) {
				t.Fatalf("%d idle connections hold %d goroutines", idle, runtime.NumGoroutine()-before)
			}
		}
	})
}

func TestASleepingReaderNoticesEveryEnd(t *testing.T) {
	onBothPorts(t, 20*time.Millisecond, func(t *testing.T, e *echo) {
		e.dial(t)
		if err := <-e.ended; !errors.Is(err, socket.ErrSilent) {
			t.Errorf("a silent peer ended with %v", err)
		}
	})
	onBothPorts(t, 0, func(t *testing.T, e *echo) {
		peer := e.dial(t)
		<-e.accepted
		_ = peer.Close()
		if err := <-e.ended; err == nil || socket.SaidGoodbye(err) {
			t.Errorf("a dropped peer ended with %v", err)
		}
		e.dial(t)
		(<-e.accepted).Close(4001, "and the peer does not answer")
		if err := <-e.ended; !socket.SaidGoodbye(err) {
			t.Errorf("a peer that was sent away ended with %v", err)
		}
	})
}
