package robot

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
)

// A client is one socket. Its read loop owns it, except where a field says otherwise.
type client struct {
	door     *Door
	conn     *socket.Conn
	pass     pass
	frames   *rate.Limiter
	messages *rate.Limiter
	timer    *time.Timer  // the hello deadline, then the idle timeout
	heard    atomic.Int64 // when the last frame came, as a time.Duration since opened
	opened   time.Time

	seat *seat // nil before hello
}

func newClient(d *Door, conn *socket.Conn, p pass) *client {
	return &client{
		door: d, conn: conn, pass: p, opened: time.Now(),
		frames:   rate.NewLimiter(protocol.FramesPerSecond, protocol.FrameBurst),
		messages: rate.NewLimiter(protocol.MessagesPerMinute/60, protocol.MessageBurst),
	}
}

// serve returns at once, and calls gone when the socket has ended.
func (c *client) serve(gone func()) {
	late := protocol.CloseNoHello
	if !c.pass.admitted() {
		late = protocol.CloseUnauthorized
	}
	c.timer = time.AfterFunc(protocol.HelloTimeout, func() { c.close(late) })
	c.conn.Attend(c.receive, func(why error) {
		defer gone()
		c.timer.Stop()
		c.door.leave(c, why)
		if c.seat != nil {
			c.door.Log.Info("Robot left", "robot", c.seat.robot.Name, "why", why)
		}
	})
}

func (c *client) close(why protocol.Closure) { c.conn.Close(why.Code, why.Reason) }

func (c *client) refuse() {
	c.door.warn("Refused a robot", "from", c.pass.peer, "why", c.pass.why)
	c.close(c.pass.refusal())
}

func (c *client) send(frame protocol.Frame) {
	if c.seat != nil {
		_ = c.seat.Send(frame)
		return
	}
	_ = c.conn.Send(protocol.Encode(frame))
}

func (c *client) fail(code protocol.ErrorCode, format string, args ...any) {
	c.send(protocol.Error{Message: fmt.Sprintf(format, args...), Code: code})
}

func (c *client) receive(data []byte, _ bool) {
	now := time.Now()
	c.heard.Store(int64(now.Sub(c.opened)))
	if !c.frames.AllowN(now, 1) {
		c.close(protocol.CloseFlooding)
		return
	}
	if c.seat != nil && c.seat.stream != nil {
		if _, fresh := c.seat.stream.Receive(data); !fresh {
			return
		}
	}
	frame, err := protocol.DecodeFromRobot(data)
	if err != nil {
		c.send(err.(protocol.Error)) //nolint:errorlint // DecodeFromRobot promises this type
		return
	}
	switch frame := frame.(type) {
	case protocol.Hello:
		c.onHello(frame)
	case protocol.Ping:
		c.send(protocol.Pong(frame))
	case protocol.Message:
		c.onMessage(frame)
	default:
		if c.seat != nil { // before hello these are dropped
			c.onSessionFrame(frame)
		}
	}
}

func (c *client) onSessionFrame(frame protocol.Frame) {
	switch frame := frame.(type) {
	case protocol.Interrupt:
		c.seat.session.Abort(protocol.ReasonInterrupt)
	case protocol.StateChange:
		c.seat.session.Report(frame.State)
	case protocol.RobotResult:
		if !protocol.IsObject(frame.Result) {
			c.fail(protocol.CodeInvalidField, "robot_result.result must be an object")
			return
		}
		c.seat.robot.Answer(frame)
	case protocol.Extension:
		if !c.seat.robot.Has(frame.Feature()) {
			c.fail(protocol.CodeUnknownType, "unknown type: %s (its feature %q was not agreed)", frame.Type(), frame.Feature())
			return
		}
		c.door.Extensions[frame.Feature()](c.seat.robot, frame)
	}
}

func (c *client) onHello(hello protocol.Hello) {
	if c.seat == nil {
		c.door.greeting.RLock()
		defer c.door.greeting.RUnlock()
		c.door.greet(&c.pass, hello)
	}
	id := strings.TrimSpace(hello.SessionID)
	if c.pass.identity.IsEnrolled() {
		id = c.pass.identity.ID
	}
	switch {
	case !c.pass.admitted():
		c.refuse()
	case len(id) > protocol.MaxSessionIDBytes || strings.ContainsFunc(id, unicode.IsControl):
		c.fail(protocol.CodeInvalidField, "hello.sessionId must be at most %d bytes, with no control characters", protocol.MaxSessionIDBytes)
	case c.seat == nil && id == "":
		c.join(uuid.NewString(), hello)
	case c.seat == nil:
		c.join(id, hello)
	case id == "" || id == c.seat.robot.Name:
		c.seat.welcome()
	default:
		c.fail(protocol.CodeOutOfOrder, "this socket already has a session; open another for a second one")
	}
}

func (c *client) join(id string, hello protocol.Hello) {
	d := c.door
	if !d.admit(c, d.newSeat(c, id, hello), hello.Resume) {
		d.warn("Refused a robot", "robot", id, "why", "session.maxSessions is reached")
		c.close(protocol.CloseFull)
		return
	}
	d.Log.Info("Robot joined", "robot", id, "from", c.pass.peer)
	limits := afterHello
	if c.seat.stream != nil {
		limits.Heartbeat.Silence = protocol.MaxSilence
	}
	c.conn.SetLimits(limits)
	c.watchIdleness()
	if allowed := d.policy.Gate(id); allowed(context.Background()) { // else its first message tries again
		c.seat.session.TakeNotices(allowed)
	}
}

// watchIdleness closes the socket once it has sent no frame for the idle
// timeout, but never while it is being answered.
func (c *client) watchIdleness() {
	c.timer.Stop()
	timeout := c.door.settings.Session.IdleTimeout.Duration()
	if timeout == 0 {
		return
	}
	c.timer = time.AfterFunc(time.Hour, func() {
		switch left := timeout - time.Since(c.opened) + time.Duration(c.heard.Load()); {
		case left > 0:
			c.timer.Reset(left)
		case c.seat.session.Answering():
			c.timer.Reset(timeout)
		default:
			c.close(protocol.CloseIdle)
		}
	})
	c.timer.Reset(timeout) // only now, since the function reads c.timer
}

func (c *client) onMessage(message protocol.Message) {
	switch {
	case c.seat == nil:
		c.fail(protocol.CodeOutOfOrder, "send hello first")
	case strings.TrimSpace(message.Text) == "":
		c.fail(protocol.CodeInvalidField, "message.text is empty")
	case len(message.Text) > protocol.MaxMessageBytes:
		c.fail(protocol.CodeInvalidField, "message.text has %d bytes; the limit is %d", len(message.Text), protocol.MaxMessageBytes)
	case !c.messages.Allow():
		c.fail(protocol.CodeRateLimited, "too many messages; the limit is %d a minute", protocol.MessagesPerMinute)
	case c.mayTalk():
		if err := c.seat.answer(message.Text); err != nil {
			c.fail(protocol.CodeUnavailable, "%v", err)
		}
	}
}

// mayTalk applies dmPolicy, and tells the robot if it may not.
func (c *client) mayTalk() bool {
	verdict, err := c.door.policy.Judge(context.Background(), c.seat.robot.Name)
	if err != nil {
		c.door.Log.Error("Could not check a robot's access", "robot", c.seat.robot.Name, "err", err)
	}
	switch {
	case verdict.Allowed:
		c.seat.session.TakeNotices(c.door.policy.Gate(c.seat.robot.Name))
	case verdict.Request != nil:
		// Spaces make a speech engine spell it. Approving ignores them.
		spelt := strings.Join(strings.Split(verdict.Request.Code, ""), " ")
		c.seat.session.Say("I am not paired yet. Ask my owner to approve the code " + spelt + ".")
	default:
		c.fail(protocol.CodeForbidden, "%s", verdict.Reason)
	}
	return verdict.Allowed
}
