package chat

import (
	"fmt"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/turn"
)

// Limits on one connection, beside those that the owner sets.
const (
	// maxUnanswered counts messages in all its conversations together. They may
	// add up to unansweredFrames frames of the largest size.
	maxUnanswered    = 64
	unansweredFrames = 4
	// A client that goes on this fast past its rate limit is closed.
	floodPerSecond, floodBurst = 100, 1000
)

// A client is one socket. Its read loop owns it, except for what mu guards.
type client struct {
	door     *Door
	conn     *socket.Conn
	sender   sender
	messages *rate.Limiter
	excess   *rate.Limiter
	// own is the sender's conversation, and direct the one for this socket's
	// messages: own, or a branch of it.
	own, direct agent.Conversation
	threads     []*thread // the one used longest ago first

	mu           sync.Mutex        // taken after a session's
	replies      map[string]*reply // by run
	waitingBytes int               // of the messages that they answer
}

func newClient(d *Door, conn *socket.Conn, s sender) *client {
	limit := d.settings.Limits.Rate
	c := &client{
		door: d, conn: conn, sender: s, own: s.Conversation(config.ChatChannel), replies: map[string]*reply{},
		messages: rate.NewLimiter(rate.Limit(limit.MaxPerMinute)/60, limit.Burst),
		excess:   rate.NewLimiter(floodPerSecond, floodBurst),
	}
	if c.direct = c.own; d.settings.SessionRouting.DirectMode == config.PerConnection {
		c.direct = c.own.Branch("connection:" + uuid.NewString())
	}
	return c
}

// serve calls gone when the socket has closed. Its turns go on, into the history.
func (c *client) serve(gone func()) {
	c.send(chat.Welcome)
	c.follow(c.own)
	c.conn.Attend(c.receive, func(why error) {
		defer gone()
		for _, t := range c.threads {
			t.Close()
		}
		c.door.Log.Debug("Chat client left", "sender", c.sender.listed, "why", why)
	})
}

func (c *client) close(why protocol.Closure) { c.conn.Close(why.Code, why.Reason) }

func (c *client) send(frame protocol.Frame) { _ = c.conn.Send(protocol.Encode(frame)) }

func (c *client) fail(id chat.ID, format string, args ...any) {
	c.send(chat.Error{MessageID: id, Reason: fmt.Sprintf(format, args...)})
}

func (c *client) receive(data []byte, _ bool) {
	limits, inTime := &c.door.settings.Limits, c.messages.Allow()
	if !inTime && !c.excess.Allow() {
		c.close(protocol.CloseFlooding)
		return
	}
	m, err := chat.Decode(data)
	switch {
	case !inTime:
		c.fail(m.MessageID, "Rate limit exceeded: at most %d messages a minute, in bursts of %d", limits.Rate.MaxPerMinute, limits.Rate.Burst)
	case len(data) > limits.MaxMessageBytes:
		c.fail(m.MessageID, "Message too large: it has %d bytes, and the limit is %d", len(data), limits.MaxMessageBytes)
	case err != nil:
		c.fail(m.MessageID, "%v", err)
	default:
		if m.MessageID.Text == "" {
			m.MessageID = chat.ID{Text: uuid.NewString()}
		}
		if m.ChatType == chat.Group || c.mayTalk(m.MessageID) {
			c.ask(m, len(data))
		}
	}
}

// mayTalk applies dmPolicy, and answers the message if it may not.
func (c *client) mayTalk(id chat.ID) bool {
	verdict, err := c.door.policy.Judge(c.door.ctx, c.sender.listed)
	switch {
	case verdict.Allowed:
		return true
	case err != nil:
		c.door.warn("Could not check a chat sender's access", "sender", c.sender.listed, "err", err)
		c.fail(id, "%s", verdict.Reason)
	case verdict.Request != nil:
		c.send(chat.Response{MessageID: id, Done: true, Content: fmt.Sprintf(
			"Pairing code: %s\nYour message was not processed. Ask the owner to run: reachy-relay pairing approve %s %[1]s",
			verdict.Request.Code, config.ChatChannel)})
	default:
		c.fail(id, "%s", verdict.Reason)
	}
	return false
}

// route returns the conversation of a message. A session key only ever names a
// branch of the sender's own conversation, or of the group's.
func (c *client) route(from *agent.Chat) agent.Conversation {
	conversation := c.direct
	if from.Group != "" {
		conversation = auth.Identity{Kind: auth.Group, ID: from.Group}.Conversation(config.ChatChannel)
	}
	if from.Key != "" {
		return conversation.Trunk().Branch("key:" + from.Key)
	}
	return conversation
}

func (c *client) ask(m chat.Send, size int) {
	t := c.sender.turn(m, c.door.profile)
	t.ID = uuid.NewString()
	conversation := c.route(t.Chat)
	if !c.expect(t.ID, &reply{id: m.MessageID, conversation: conversation, size: size}) {
		c.fail(m.MessageID, "Too many messages are waiting for an answer on this connection")
		return
	}
	c.follow(conversation.Trunk()) // where reminders come
	err := c.door.load.carry(c.door.Runtime, t, func(runtime agent.Runtime) error {
		return c.follow(conversation).Enqueue(turn.Request{Runtime: runtime, Turn: t})
	})
	if err != nil {
		c.tell(turn.Event{Kind: turn.Aborted, Run: t.ID, Text: "Not accepted: " + err.Error()})
	}
}
