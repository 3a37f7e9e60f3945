//go:build soak

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/internal/backoff"
	relayagent "github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
)

// Both outlast the relay's patience at times: 30 s for a robot to resume, and 75 s of silence.
const (
	longestCut   = 45 * time.Second
	longestStall = 100 * time.Second
)

// A client is a robot or a chat user, on a bad network.
type client struct {
	name         string
	conversation relayagent.Conversation
	line         line
	books        *ledger

	mu                    sync.Mutex
	conn                  *net.TCPConn // the latest
	cutUntil, stalledTill time.Time
}

// A line speaks one of the protocols for a client.
type line interface {
	// keep stays connected until ctx ends.
	keep(ctx context.Context)
	// say sends a message, which is lost if the line is down.
	say(text string)
}

func newCrowd(books *ledger, robotURL, chatURL string) (crowd []*client) {
	for i := range *robots {
		c := &client{name: fmt.Sprint("robot-", i), books: books}
		c.conversation = auth.Identity{Kind: auth.Robot}.Conversation(config.RobotChannel, c.name)
		if i%4 == 0 {
			c.line = plainRobot(c, robotURL)
		} else {
			c.line = resumingRobot(c, robotURL)
		}
		crowd = append(crowd, c)
	}
	for i := range *users {
		c := &client{name: fmt.Sprint("user-", i), books: books}
		c.conversation = auth.Identity{Kind: auth.Anonymous, ID: c.name}.Conversation(config.ChatChannel)
		c.line = chatUser(c, chatURL)
		crowd = append(crowd, c)
	}
	return crowd
}

// live talks at random moments, so that now and then a message interrupts the last one's reply.
func (c *client) live(ctx context.Context) {
	for backoff.Sleep(ctx, rand.N(2**pause)) == nil {
		say := func(verb string) { c.line.say(c.books.open(c, verb)) }
		switch dice := rand.N(200); {
		case dice < 1:
			c.stall()
			say(recite)
		case dice < 15:
			say(remind)
		case dice < 30:
			say(research)
		case dice < 60:
			say(look)
		default:
			say(talk)
		}
		if rand.N(20) == 0 && backoff.Sleep(ctx, rand.N(500*time.Millisecond)) == nil {
			c.cut()
		}
	}
}

// cut resets the connection, most often in the middle of a reply and for a moment only.
func (c *client) cut() {
	c.books.count(&c.books.cuts)
	c.mu.Lock()
	defer c.mu.Unlock()
	if rand.N(5) == 0 {
		c.cutUntil = time.Now().Add(rand.N(longestCut))
	}
	if c.conn != nil {
		_, _ = c.conn.SetLinger(0), c.conn.Close() // it may be closed already
	}
}

func (c *client) stall() {
	c.books.count(&c.books.stalls)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalledTill = time.Now().Add(rand.N(longestStall))
}

func (c *client) left(until *time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Until(*until)
}

func (c *client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if err := backoff.Sleep(ctx, c.left(&c.cutUntil)); err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn = conn.(*net.TCPConn)
	return slowConn{conn, c}, c.conn.SetReadBuffer(8 << 10)
}

// A slowConn holds back what it has read while its client is stalled.
type slowConn struct {
	net.Conn
	client *client
}

func (s slowConn) Read(data []byte) (int, error) {
	n, err := s.Conn.Read(data)
	time.Sleep(s.client.left(&s.client.stalledTill))
	return n, err
}
