package robot

import (
	"crypto/rand"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/internal/resume"
	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/turn"
)

// A seat is a robot's hold on its session. A plain client's ends with its
// socket. Under protocol.FeatureResume it passes from one socket to the next.
type seat struct {
	door    *Door
	robot   *fleet.Robot
	session *turn.Watch
	kit     atomic.Pointer[kit]
	conn    atomic.Pointer[socket.Conn] // the latest
	// credential is empty unless the robot is enrolled.
	credential string

	// These are set only under protocol.FeatureResume.
	stream *resume.Stream
	ticket string

	// vacancy runs while the seat has no socket. The door's lock guards it.
	vacancy *time.Timer
}

func (d *Door) newSeat(c *client, name string, hello protocol.Hello) *seat {
	body := d.kits.bodyOf(hello.Robot)
	agreed := slices.DeleteFunc(hello.Features, func(f protocol.Feature) bool {
		return f != protocol.FeatureResume && (f != protocol.FeatureSpeech || d.Speech == nil) && d.Extensions[f] == nil
	})
	slices.Sort(agreed)
	s := &seat{door: d, credential: c.pass.credential}
	s.robot = &fleet.Robot{
		Name:         name,
		Identity:     c.pass.identity,
		Conversation: c.pass.identity.Conversation(config.RobotChannel, name),
		About:        body.about,
		Features:     slices.Clone(slices.Compact(agreed)),
		Tools:        body.tools,
		Link:         s,
		Client:       s,
	}
	s.kit.Store(d.kits.of(outfit{body, d.Settings(s.robot)}))
	if s.robot.Has(protocol.FeatureResume) {
		s.stream, s.ticket = resume.New(), rand.Text()
	}
	return s
}

// Send implements [fleet.Link].
func (s *seat) Send(frame protocol.Frame) error {
	if s.stream != nil && protocol.Kept(frame) {
		s.stream.Send(protocol.Encode(frame))
		return nil
	}
	return s.conn.Load().Send(protocol.Encode(frame))
}

func (s *seat) welcome() {
	welcome := protocol.Welcome{SessionID: s.robot.Name, Features: s.robot.Features}
	if s.robot.Has(protocol.FeatureSpeech) {
		welcome.Speech = s.door.Speech(s.robot.Identity)
	}
	if s.stream != nil {
		welcome.Resume = &protocol.Resume{ID: s.ticket, Received: s.stream.Received(), At: s.stream.Clock()}
	}
	_ = s.Send(welcome)
}

// admit gives c a seat: the one that it comes to resume, or else fresh. The
// newest connection of a session wins, and needs no free place.
func (d *Door) admit(c *client, fresh *seat, from *protocol.Resume) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	old := d.seats[fresh.robot.Conversation]
	if old == nil && fresh.credential == "" && d.shared >= d.settings.Session.MaxSessions {
		return false
	}
	d.waiting[c.pass.shown]--
	if old != nil {
		old.conn.Load().Close(protocol.CloseReplaced.Code, protocol.CloseReplaced.Reason)
		if old.stream != nil && from != nil && from.ID == old.ticket && old.credential == fresh.credential && old.stream.CanResume(from.Received) {
			old.vacate()
			old.take(c, from.Received)
			d.Fleet.Resume(old.robot)
			return true
		}
		d.unseat(old)
	}
	d.seats[fresh.robot.Conversation] = fresh
	if fresh.credential == "" {
		d.shared++
	}
	fresh.take(c, 0)
	d.Fleet.Add(fresh.robot)
	fresh.session = d.Engine.Watch(fresh.robot.Conversation, turn.FromNow, fresh.forward)
	if from != nil {
		fresh.session.AlreadyHas(from.Notice)
	}
	return true
}

// take puts c in the seat and sends what it lacks. The caller holds the door's lock, as below.
func (s *seat) take(c *client, received uint64) {
	s.endVacancy()
	c.seat = s
	s.conn.Store(c.conn)
	s.welcome()
	s.settle(true)
	if s.stream != nil {
		s.stream.Attach(c.conn, received)
	}
}

// vacate keeps the seat for a while, with its run and commands going on.
func (s *seat) vacate() {
	if s.vacancy != nil {
		return
	}
	d, left := s.door, s.conn.Load()
	s.stream.Detach()
	d.Fleet.Suspend(s.robot)
	s.vacancy = time.AfterFunc(protocol.ResumeWindow, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if s.heldBy(left) {
			d.unseat(s)
		}
	})
}

func (s *seat) endVacancy() {
	if s.vacancy != nil {
		s.vacancy.Stop()
		s.vacancy = nil
	}
}

// heldBy reports whether the seat still exists, and no later socket has taken it.
func (s *seat) heldBy(conn *socket.Conn) bool {
	return s.door.seats[s.robot.Conversation] == s && s.conn.Load() == conn
}

// unseat ends a seat, and the run that nobody now hears.
func (d *Door) unseat(s *seat) {
	delete(d.seats, s.robot.Conversation)
	if s.credential == "" {
		d.shared--
	}
	s.endVacancy()
	s.session.Abort("The connection dropped.")
	s.session.Close()
	d.Fleet.Remove(s.robot)
}

// leave follows the end of c's socket, for the reason why.
func (d *Door) leave(c *client, why error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.clients, c)
	switch {
	case c.seat == nil:
		d.waiting[c.pass.shown]--
	case !c.seat.heldBy(c.conn):
	case c.seat.stream != nil && !socket.SaidGoodbye(why):
		c.seat.vacate()
	default:
		d.unseat(c.seat)
	}
}
