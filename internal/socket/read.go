package socket

import (
	"errors"
	"io"
	"net"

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

func (c *Conn) receive(handle Handler) error {
	kind, message, err := c.ws.NextReader()
	if err != nil {
		return err
	}
	c.between = false // a ping may also come between a message's fragments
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
