package socket

import (
	"errors"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/internal/stack"
)

// Attend is Serve in the background, for an accepted connection that may be idle for
// days. It calls ended with what Serve would return.
//
// Stacks would be the largest cost of an idle fleet. So a goroutine serves one message
// and ends, and the next is started when there is something to read.
func (c *Conn) Attend(handle Handler, ended func(error)) {
	s := &c.wire.reader
	s.wake = func() {
		_, err := c.input.Peek(1)
		if c.between = true; err == nil {
			stack.Grow()
			err = c.receive(handle)
		}
		if err == nil {
			c.rest()
			return
		}
		s.alarm.Stop()
		s.bell.remove()
		ended(c.finish(err))
	}
	s.alarm = time.AfterFunc(time.Hour, s.rouse)
	s.bell = hangBell(c.wire.Conn, s)
	c.rest()
}

// afterControl follows a ping or pong. The library would go on to wait for a message,
// so under Attend its goroutine ends here.
func (c *Conn) afterControl() {
	if c.between {
		c.rest()
		runtime.Goexit()
	}
}

// rest hands the reading on to another goroutine, now or later.
func (c *Conn) rest() {
	// A read that is past its deadline finds only what this process holds already, as TLS may.
	_ = c.wire.SetReadDeadline(time.Unix(1, 0))
	_, err := c.input.Peek(1)
	s, silence := &c.wire.reader, c.wire.listen()
	s.asleep.Store(true)
	if silence > 0 {
		s.alarm.Reset(silence)
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) || !s.bell.set() {
		s.rouse()
	}
}

// A sleeper is a reader that has no goroutine while it waits. To rouse it for nothing is
// harmless, since it then waits in one.
type sleeper struct {
	wake   func()
	asleep atomic.Bool
	alarm  *time.Timer // rings when the peer has been silent too long
	bell   bell        // rings when the socket has something to read
}

func (s *sleeper) rouse() {
	if s.asleep.Swap(false) {
		go s.wake()
	}
}
