package relay

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/memnet"
)

const (
	wholeRequest = "GET / HTTP/1.1\r\nHost: relay\r\n\r\n"
	upgrade      = "GET /upgrade HTTP/1.1\r\nHost: relay\r\n\r\n"
	halfAHeader  = "GET / HTTP/1.1\r\n"
	halfABody    = "POST / HTTP/1.1\r\nHost: relay\r\nContent-Length: 2\r\n\r\na"
)

// atADoor gives test a way to connect and send some text.
func atADoor(t *testing.T, test func(t *testing.T, send func(string) net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		listener := memnet.Listen()
		d := door{hangUp: func() {}, handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path == "/upgrade" {
				conn, _, _ := http.NewResponseController(w).Hijack()
				context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			}
		})}
		go func() {
			_ = d.serve(t.Context(), Network{Listen: func(string) net.Listener { return listener }}, t.Context().Done(), log.New(io.Discard))
		}()
		test(t, func(text string) net.Conn {
			conn, _ := listener.Dial(t.Context(), "", "")
			_, _ = io.WriteString(conn, text) // which fails if it is turned away
			return conn
		})
	})
}

func answered(conn net.Conn) bool {
	status, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.Contains(status, "200")
}

func isOpen(conn net.Conn) bool { return conn.SetDeadline(time.Time{}) == nil }

func TestAConnectionThatStallsIsClosed(t *testing.T) {
	for text, want := range map[string]time.Duration{halfAHeader: 10 * time.Second, halfABody: 2 * time.Minute, wholeRequest: time.Minute} {
		atADoor(t, func(t *testing.T, send func(string) net.Conn) {
			start := time.Now()
			if _, _ = io.Copy(io.Discard, send(text)); time.Since(start).Truncate(time.Second) != want {
				t.Errorf("%q was closed after %v, want %v", text, time.Since(start), want)
			}
		})
	}
}

func TestAFullPortTurnsAwayARushButNotForThoseThatStall(t *testing.T) {
	atADoor(t, func(t *testing.T, send func(string) net.Conn) {
		upgraded := send(upgrade)
		_ = send(halfAHeader).Close()
		regular, stalled := send(halfAHeader), send(halfABody)
		synctest.Wait()
		var last net.Conn
		for range lobbyPlaces - 2 {
			last = send(halfAHeader)
		}
		if !isOpen(last) || answered(send(wholeRequest)) {
			t.Fatalf("the port does not have %d places", lobbyPlaces)
		}

		time.Sleep(lobbyPatience)
		_, _ = io.WriteString(regular, strings.TrimPrefix(wholeRequest, halfAHeader))
		if !answered(regular) || !answered(send(wholeRequest)) {
			t.Error("those that stall shut others out")
		}
		if isOpen(stalled) || !isOpen(regular) || !isOpen(upgraded) {
			t.Errorf("open: the stalled one %v, the one in use %v, the WebSocket %v", isOpen(stalled), isOpen(regular), isOpen(upgraded))
		}
	})
}
