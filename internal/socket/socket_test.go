package socket_test

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/socket"
)

var limits = socket.Limits{Frame: 1000, Backlog: 10_000, Heartbeat: socket.Heartbeat{Every: 5 * time.Second, Silence: 12 * time.Second}}

func dial(ctx context.Context, t *testing.T, handler http.HandlerFunc) (*socket.Conn, error) {
	listener := memnet.Listen()
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return socket.Dial(ctx, websocket.Dialer{NetDialContext: listener.Dial}, "ws://test/", nil, socket.Limits{Frame: 1000, Backlog: 10_000})
}

// pair returns both ends of a connection, of which only the server's has a heartbeat.
func pair(t *testing.T) (server, client *socket.Conn) {
	accepted := make(chan *socket.Conn, 1)
	client, err := dial(t.Context(), t, func(w http.ResponseWriter, r *http.Request) {
		conn, _ := socket.Accept(w, r, limits)
		accepted <- conn
	})
	if err != nil {
		t.Fatal(err)
	}
	server = <-accepted
	t.Cleanup(func() {
		server.Close(websocket.CloseNormalClosure, "")
		client.Close(websocket.CloseNormalClosure, "")
		time.Sleep(time.Minute)
	})
	return server, client
}

func serve(conn *socket.Conn, handle func(string)) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- conn.Serve(func(data []byte, _ bool) { handle(string(data)) }) }()
	return ended
}

func attend(conn *socket.Conn, handle func(string)) <-chan error {
	ended := make(chan error, 1)
	conn.Attend(func(data []byte, _ bool) { handle(string(data)) }, func(err error) { ended <- err })
	return ended
}

func ignore(string) {}

func TestQueuedMessagesArriveBeforeTheClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := pair(t)
		attend(server, ignore)
		for i := range 100 {
			_ = server.Send([]byte(strconv.Itoa(i)))
		}
		server.Close(4001, "bye")
		next := 0
		err := <-serve(client, func(text string) {
			if text != strconv.Itoa(next) {
				t.Errorf("message %d is %q", next, text)
			}
			next++
		})
		if next != 100 || !websocket.IsCloseError(err, 4001) {
			t.Errorf("%d messages, then %v", next, err)
		}
	})
}

func TestSilentPeerIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := pair(t)
		start := time.Now()
		if err := <-attend(server, ignore); !errors.Is(err, socket.ErrSilent) || time.Since(start) != limits.Heartbeat.Silence {
			t.Errorf("%v after %v", err, time.Since(start))
		}
	})
}

func TestPongsKeepAQuietPeerConnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := pair(t)
		serve(client, ignore)
		select {
		case err := <-attend(server, ignore):
			t.Fatal(err)
		case <-time.After(time.Hour):
		}
	})
}

func TestPeerThatDoesNotReadCostsBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := pair(t)
		ended := attend(server, ignore)
		for range 1000 {
			_ = server.Send(make([]byte, 500))
		}
		if held := server.Backlog(); held > limits.Backlog+1000 {
			t.Errorf("%d bytes are held", held)
		}
		if err := <-ended; !errors.Is(err, socket.ErrSlowPeer) {
			t.Error(err)
		}
	})
}

func TestOversizedMessageClosesWith1009(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := pair(t)
		attend(server, func(string) { t.Error("it was handled") })
		_ = client.Send(make([]byte, limits.Frame+1))
		if err := <-serve(client, ignore); !websocket.IsCloseError(err, websocket.CloseMessageTooBig) {
			t.Error(err)
		}
	})
}

func TestConfirmWaitsUntilThePeerHasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := pair(t)
		attend(server, ignore)
		var delivered atomic.Bool
		_ = server.Send([]byte("result"))
		server.Confirm(func() { delivered.Store(true) })
		if synctest.Wait(); delivered.Load() {
			t.Fatal("confirmed before the peer read")
		}
		serve(client, ignore)
		if synctest.Wait(); !delivered.Load() {
			t.Fatal("never confirmed")
		}
	})
}

func TestDialReportsARefusal(t *testing.T) {
	_, err := dial(t.Context(), t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	if refused, ok := errors.AsType[*socket.RefusedError](err); !ok || refused.Status != http.StatusUnauthorized {
		t.Fatal(err)
	}
}

func TestDialEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := dial(ctx, t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestPingsAmongMessagesAndTheirFragmentsLoseNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heard []string
		ended := make(chan error, 1)
		listener := memnet.Listen()
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conn, _ := socket.Accept(w, r, limits)
			conn.Attend(func(data []byte, _ bool) { heard = append(heard, string(data)) }, func(err error) { ended <- err })
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		peer, _, err := (&websocket.Dialer{NetDialContext: listener.Dial}).Dial("ws://test/", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer peer.Close()

		const final, noMask = 0x80, "\x00\x00\x00\x00"
		frame := func(kind byte, text string) string {
			return string([]byte{kind, 0x80 | byte(len(text))}) + noMask + text
		}
		ping, pong := frame(final|websocket.PingMessage, "?"), frame(final|websocket.PongMessage, "")
		_, _ = peer.NetConn().Write([]byte(ping + pong + frame(final|websocket.TextMessage, "one") + ping +
			frame(websocket.TextMessage, "t") + ping + frame(0, "w") + pong + frame(final, "o") + pong +
			frame(final|websocket.TextMessage, "three")))
		pongs := 0
		peer.SetPongHandler(func(string) error { pongs++; return nil })
		peer.SetPingHandler(func(string) error { return nil })
		_, _, _ = peer.ReadMessage() // until the silent peer is dropped

		if err := <-ended; !errors.Is(err, socket.ErrSilent) || strings.Join(heard, " ") != "one two three" || pongs != 3 {
			t.Errorf("heard %q and answered %d pings, then %v", heard, pongs, err)
		}
	})
}
