package media

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/stun/v4"

	"github.com/reachylink/reachy-link/internal/memnet"
)

func naming(session string) []byte {
	message := stun.MustBuild(stun.TransactionID, stun.BindingRequest, stun.NewUsername(session+":peer"))
	return append(binary.BigEndian.AppendUint16(nil, uint16(len(message.Raw))), message.Raw...)
}

// A crampedListener fails to accept once.
type crampedListener struct {
	*memnet.Listener
	failed bool
}

func (l *crampedListener) Accept() (net.Conn, error) {
	if !l.failed {
		l.failed = true
		return nil, syscall.EMFILE
	}
	return l.Listener.Accept()
}

// A tcpPort has the one session "live".
type tcpPort struct {
	tcpMux
	live net.PacketConn
	send func([]byte) net.Conn // on a new connection
}

// localListener gives connections the TCP address that the library needs of them.
type localListener struct{ net.Listener }

type localConn struct {
	net.Conn
	local net.Addr
}

func (l localListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return localConn{conn, l.Addr()}, err
}

func (c localConn) LocalAddr() net.Addr { return c.local }

func atTheTCPPort(t *testing.T, test func(*testing.T, tcpPort)) {
	synctest.Test(t, func(t *testing.T) {
		listener, loopback, callers := memnet.Listen(), net.IPv4(127, 0, 0, 1), 0
		mux := newTCPMux(localListener{&crampedListener{Listener: listener}})
		live, err := mux.GetConnByUfrag("live", false, loopback)
		must(t, err)
		_, err = mux.GetConnByUfrag("ended", false, loopback)
		must(t, err)
		mux.RemoveConnByUfrag("ended")
		test(t, tcpPort{mux, live, func(data []byte) net.Conn {
			callers++
			conn, err := listener.DialFrom(t.Context(), &net.TCPAddr{IP: loopback, Port: callers})
			must(t, err)
			_, _ = conn.Write(data) // which fails if it is turned away
			synctest.Wait()
			return conn
		}})
		start := time.Now()
		if must(t, mux.Close()); time.Since(start) != 0 {
			t.Errorf("closing took %v", time.Since(start))
		}
	})
}

func isOpen(conn net.Conn) bool { return conn.SetDeadline(time.Time{}) == nil }

func TestATCPConnectionMustSoonNameASession(t *testing.T) {
	for name, c := range map[string]struct {
		first []byte
		lasts time.Duration
	}{
		"silent":        {nil, 10 * time.Second},
		"half a packet": {naming("live")[:10], 10 * time.Second},
		"too large":     {naming("live:" + strings.Repeat("x", 490)), 0},
		"no STUN":       {[]byte("\x00\x02hi"), 0},
		"unknown":       {naming("other"), 0},
		"ended":         {naming("ended"), 0},
	} {
		atTheTCPPort(t, func(t *testing.T, port tcpPort) {
			conn, start := port.send(c.first), time.Now()
			if _, _ = io.Copy(io.Discard, conn); time.Since(start) != c.lasts {
				t.Errorf("%s: closed after %v, want %v", name, time.Since(start), c.lasts)
			}
		})
	}
}

func TestAFullTCPPortMakesRoomOnlyAtTheCostOfTheSilent(t *testing.T) {
	atTheTCPPort(t, func(t *testing.T, port tcpPort) {
		regular, oldest, younger := port.send(naming("live")), port.send(nil), port.send(nil)
		for range 2000 - 3 {
			port.send(naming("live"))
		}
		if !isOpen(oldest) {
			t.Fatal("the port has fewer than 2,000 places")
		}
		if newcomer := port.send(naming("live")); !isOpen(newcomer) || isOpen(oldest) || !isOpen(younger) {
			t.Errorf("open: the newcomer %v, the silent %v and %v", isOpen(newcomer), isOpen(oldest), isOpen(younger))
		}
		port.send(naming("live"))
		if isOpen(port.send(naming("live"))) {
			t.Error("a port full of peers took one more")
		}
		if time.Sleep(time.Hour); !isOpen(regular) {
			t.Error("a peer lost its place")
		}
		must(t, regular.Close())
		if synctest.Wait(); !isOpen(port.send(nil)) {
			t.Error("a place that was left is not free")
		}
	})
}

func TestAPeerOnTCPThatFallsBehindLosesPackets(t *testing.T) {
	atTheTCPPort(t, func(t *testing.T, port tcpPort) {
		first, packet := naming("live"), make([]byte, 1<<10)
		port.send(first)
		n, peer, err := port.live.ReadFrom(packet)
		if must(t, err); !bytes.Equal(packet[:n], first[2:]) {
			t.Errorf("the first packet came as %q", packet[:n])
		}
		taken := 0
		for range 1 << 10 {
			if _, err := port.live.WriteTo(packet, peer); err == nil {
				taken++
			}
		}
		if taken < 500 || taken > 512 {
			t.Errorf("%d KiB were kept for it", taken)
		}
	})
}

func FuzzFirstPacket(f *testing.F) {
	f.Add(append(naming("live"), "more"...))
	f.Add([]byte("\x00\x00"))
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		from := bytes.NewReader(data)
		packet, session, err := readFirstPacket(from)
		read := data[:len(data)-from.Len()]
		if len(read) > 2+maxFirstPacket || err == nil && (!bytes.Equal(packet, read) || !bytes.Contains(packet, []byte(session))) {
			t.Errorf("it read %q, and gave %q for the session %q", read, packet, session)
		}
	})
}
