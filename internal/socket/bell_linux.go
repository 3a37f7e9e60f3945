package socket

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A bell rouses a sleeper, once for each time that it is set, when its socket can be read.
// The zero value cannot be set.
type bell struct {
	socket syscall.RawConn
	id     int32 // since a descriptor's number may be reused at once
}

// belfry is the one epoll instance in which all the bells hang.
var belfry struct {
	open sync.Once
	fd   int

	mu       sync.Mutex
	sleepers map[int32]*sleeper // nil if it could not be opened
	lastID   int32
}

func openBelfry() {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil || unix.SetNonblock(fd, true) != nil {
		return
	}
	// Go's own poller watches it in turn, so no thread is kept waiting.
	poller, err := os.NewFile(uintptr(fd), "epoll").SyscallConn()
	if err != nil {
		return
	}
	belfry.fd, belfry.sleepers = fd, map[int32]*sleeper{}
	go func() { _ = poller.Read(ringBells) }() // which is never done
}

func ringBells(fd uintptr) (done bool) {
	var events [128]unix.EpollEvent
	for {
		n, err := unix.EpollWait(int(fd), events[:], 0)
		belfry.mu.Lock()
		for _, event := range events[:max(n, 0)] {
			if s := belfry.sleepers[event.Fd]; s != nil {
				s.rouse()
			}
		}
		belfry.mu.Unlock()
		if n < len(events) && !errors.Is(err, unix.EINTR) {
			return false
		}
	}
}

func hangBell(conn net.Conn, s *sleeper) (b bell) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return bell{}
	}
	belfry.open.Do(openBelfry)
	b.socket, _ = tcp.SyscallConn() // it fails only for the zero TCPConn
	belfry.mu.Lock()
	defer belfry.mu.Unlock()
	for b.id == 0 || belfry.sleepers[b.id] != nil {
		belfry.lastID++
		b.id = belfry.lastID
	}
	if belfry.sleepers == nil || !b.control(unix.EPOLL_CTL_ADD, 0) {
		return bell{}
	}
	belfry.sleepers[b.id] = s
	return b
}

func (b bell) set() bool { return b.id != 0 && b.control(unix.EPOLL_CTL_MOD, unix.EPOLLIN) }

func (b bell) control(operation int, events uint32) (ok bool) {
	_ = b.socket.Control(func(fd uintptr) { // not called once the socket is closed
		ok = unix.EpollCtl(belfry.fd, operation, int(fd), &unix.EpollEvent{Events: events | unix.EPOLLONESHOT, Fd: b.id}) == nil
	})
	return ok
}

// remove forgets the sleeper. Closing the socket does the rest.
func (b bell) remove() {
	belfry.mu.Lock()
	defer belfry.mu.Unlock()
	delete(belfry.sleepers, b.id)
}
