package relay

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// lobbyPlaces is how many connections to one port may be open and not yet WebSockets.
	lobbyPlaces = 4096
	// lobbyPatience is how long a connection is sure of its place. Without it, each of a
	// returning fleet would break off the handshake of another.
	lobbyPatience = 5 * time.Second
)

// A lobby limits the connections that an HTTP server holds. When it is full, the one that
// has stood still for longest makes room, so stalling does not shut others out.
//
// It wraps no connection, since internal/socket needs the socket itself.
type lobby struct {
	places int

	mu     sync.Mutex
	queue  list.List // of guests, the stillest first
	guests map[net.Conn]*list.Element
}

type guest struct {
	conn  net.Conn
	since time.Time
}

func newLobby(places int) *lobby {
	return &lobby{places: places, guests: map[net.Conn]*list.Element{}}
}

// follow is an http.Server's ConnState.
func (l *lobby) follow(conn net.Conn, state http.ConnState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch present := l.leave(conn); {
	case state == http.StateNew && !l.makeRoom():
		cut(conn)
	case state == http.StateNew, present && (state == http.StateActive || state == http.StateIdle):
		l.guests[conn] = l.queue.PushBack(guest{conn, time.Now()})
	}
}

func (l *lobby) leave(conn net.Conn) (wasPresent bool) {
	place, ok := l.guests[conn]
	if ok {
		l.queue.Remove(place)
		delete(l.guests, conn)
	}
	return ok
}

func (l *lobby) makeRoom() bool {
	if len(l.guests) < l.places {
		return true
	}
	stillest := l.queue.Front().Value.(guest)
	if time.Since(stillest.since) < lobbyPatience {
		return false
	}
	l.leave(stillest.conn)
	cut(stillest.conn)
	return true
}

// cut closes a connection without TLS's farewell, which could wait for the peer.
func cut(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close()
}
