package media

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"

	"github.com/reachylink/reachy-link/internal/rtc"
)

const (
	// maxTCPConnections allows several tries for each of MaxViewers.
	maxTCPConnections = 4 * MaxViewers
	// A connection must name its session within tcpPatience, in a packet of up to maxFirstPacket bytes.
	tcpPatience    = 10 * time.Second
	maxFirstPacket = 512
	// tcpBacklog is how far a peer may fall behind before its packets are dropped.
	tcpBacklog = 512 << 10
	// acceptPause follows a failure to accept, as when the relay has no descriptor left.
	acceptPause = 100 * time.Millisecond
)

var errNoSession = errors.New("the first packet names no session")

// A tcpMux is the library's, behind a gate. Alone it would keep half a megabyte for
// any session that a stranger names, in case that were to begin.
type tcpMux struct {
	*ice.TCPMuxDefault
	gate *gate
}

func newTCPMux(listener net.Listener) tcpMux {
	g := &gate{Listener: listener}
	return tcpMux{gate: g, TCPMuxDefault: ice.NewTCPMuxDefault(ice.TCPMuxParams{
		Listener: g, Logger: rtc.Quiet.NewLogger(""), ReadBufferSize: 64, WriteBufferSize: tcpBacklog,
		FirstStunBindTimeout: tcpPatience, AliveDurationForConnFromStun: tcpPatience,
	})}
}

// GetConnByUfrag begins a session, before its peer can have learnt the name.
func (m tcpMux) GetConnByUfrag(session string, isIPv6 bool, local net.IP) (net.PacketConn, error) {
	m.gate.sessions.Store(session, nil)
	return m.TCPMuxDefault.GetConnByUfrag(session, isIPv6, local)
}

// RemoveConnByUfrag ends a session.
func (m tcpMux) RemoveConnByUfrag(session string) {
	m.gate.sessions.Delete(session)
	m.TCPMuxDefault.RemoveConnByUfrag(session)
}

// A gate is a listener whose connections can be read only if they start by naming a session.
// When it is full, the oldest that has not done so makes room, so stalling shuts no peer out.
type gate struct {
	net.Listener
	sessions sync.Map // whose keys are their names

	mu      sync.Mutex
	callers []*caller // the oldest first
}

type caller struct {
	net.Conn
	gate *gate
	rest io.Reader // set under the gate's lock, once it has named a session
}

// Accept fails only once the gate is closed, since the library never calls it again.
func (g *gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		} else if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		c := &caller{Conn: conn, gate: g}
		g.seat(c)
		return c, nil
	}
}

// seat may close c itself, if all the others have sessions.
func (g *gate) seat(c *caller) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.callers = append(g.callers, c); len(g.callers) > maxTCPConnections {
		i := slices.IndexFunc(g.callers, func(c *caller) bool { return c.rest == nil })
		_ = g.callers[i].Conn.Close()
		g.callers = slices.Delete(g.callers, i, i+1)
	}
}

// Close hangs up on every caller too, as the library would wait for those that are silent.
func (g *gate) Close() error {
	err := g.Listener.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.callers {
		_ = c.Conn.Close()
	}
	return err
}

func (c *caller) Read(data []byte) (int, error) {
	if c.rest == nil {
		first, session, err := readFirstPacket(c.Conn)
		if _, known := c.gate.sessions.Load(session); err != nil || !known {
			return 0, errors.Join(errNoSession, err)
		}
		c.gate.mu.Lock()
		c.rest = io.MultiReader(bytes.NewReader(first), c.Conn)
		c.gate.mu.Unlock()
	}
	return c.rest.Read(data)
}

func (c *caller) Close() error {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	c.gate.callers = slices.DeleteFunc(c.gate.callers, func(other *caller) bool { return other == c })
	return c.Conn.Close()
}

// readFirstPacket returns a STUN message with the two bytes of its length, and the session that it names.
func readFirstPacket(from io.Reader) (packet []byte, session string, err error) {
	packet = make([]byte, 2)
	if _, err := io.ReadFull(from, packet); err != nil {
		return nil, "", err
	}
	size := binary.BigEndian.Uint16(packet)
	if size > maxFirstPacket {
		return nil, "", io.ErrShortBuffer
	}
	message := stun.Message{Raw: make([]byte, size)}
	if _, err := io.ReadFull(from, message.Raw); err != nil {
		return nil, "", err
	}
	var name stun.Username
	if err := errors.Join(message.Decode(), name.GetFrom(&message)); err != nil {
		return nil, "", err
	}
	session, _, _ = strings.Cut(name.String(), ":")
	return append(packet, message.Raw...), session, nil
}
