package socket

import (
	"errors"
	"io"
	"net"
	"runtime"

	"github.com/gorilla/websocket"
)

// A Handler takes one message.
type Handler func(data []byte, binary bool)

// Serve calls handle with each message, in order, until the connection ends, and
// returns why it did. A close frame from either end is a *websocket.CloseError.
func (c *Conn) Serve(handle Handler) error {
	for {
		c.wire.listen()
		if err := c.receive(handle); err != nil {
			return c.finish(err)
		}
	}
}

// Attend is Serve in the background, for an accepted connection that may be idle for
// days. It calls ended with what Serve would return.
//
// A stack that has grown hardly shrinks again, and stacks would be the largest cost of
// an idle fleet. So a goroutine serves one message, and a new one waits for the next.
func (c *Conn) Attend(handle Handler, ended func(error)) {
	var rest func()
	wake := func() {
		_, err := c.input.Peek(1)
		if c.nap = rest; err == nil {
			err = c.receive(handle)
		}
		if err != nil {
			ended(c.finish(err))
			return
		}
		rest()
	}
	rest = func() {
		c.wire.listen()
		go wake()
	}
	rest()
}

// afterControl follows a ping or pong. The library would go on to wait for a message
// deep in this goroutine's stack, so under Attend the goroutine ends here instead.
func (c *Conn) afterControl() {
	if c.nap != nil {
		c.nap()
		runtime.Goexit()
	}
}

func (c *Conn) receive(handle Handler) error {
	kind, message, err := c.ws.NextReader()
	if err != nil {
		return err
	}
	c.nap = nil // a ping may also come between a message's fragments
	data, err := io.ReadAll(message)
	c.mu.Lock()
	open := c.ended == nil
	c.mu.Unlock()
	if err == nil && open {
		handle(data, kind == websocket.BinaryMessage)
	}
	return err
}

func (c *Conn) finish(err error) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		err = ErrSilent
	}
	c.mu.Lock()
	if c.ended == nil {
		c.ended = err
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	c.waiting, err = nil, c.ended
	c.mu.Unlock()
	_ = c.ws.Close()
	return err
}
