package steward

import (
	"context"
	"maps"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/turn"
	"github.com/reachylink/reachy-link/relay/venue"
)

const forgetPatience = 30 * time.Second

// A visit says that a robot's history is that of the person before it now. A history with no visit is
// cleared before it is used, so a restart, a lost frame or a failure can only make a robot forget more.
type visit struct {
	profile  agent.Profile
	robot    *fleet.Robot // the session in which it began
	answered time.Time    // zero during a turn
}

// lasts allows for a robot whose session has ended, and which can no longer say that the visitor left.
func (v visit) lasts(member *roster.Member) bool {
	if v.answered.IsZero() {
		return true
	}
	robot, _ := member.Robot()
	if robot != nil && robot == v.robot && robot.Has(protocol.FeatureRules) && member.Settings().ForgetVisitors {
		return true
	}
	return time.Since(v.answered) < venue.Silence
}

// receive makes sure that a turn sees no earlier visitor's words.
func (s *Steward) receive(ctx context.Context, member *roster.Member, profile agent.Profile) error {
	s.mu.Lock()
	v, known := s.visits[member]
	s.mu.Unlock()
	robot, _ := member.Robot()
	if !known || !v.lasts(member) || v.profile.AgentID != profile.AgentID || v.profile.Unrecorded != profile.Unrecorded {
		if err := s.forget(ctx, member.Conversation(), profile); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visits[member] = visit{profile: profile, robot: robot}
	return nil
}

func (s *Steward) answered(member *roster.Member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.visits[member]
	v.answered = time.Now()
	s.visits[member] = v
}

func (s *Steward) forget(ctx context.Context, conversation agent.Conversation, profile agent.Profile) error {
	runtime, remembers := s.Runtime.(agent.Forgetter)
	if !remembers {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, forgetPatience)
	defer cancel()
	return runtime.Forget(ctx, conversation, profile)
}

// Receive takes a robot's frames of the rules feature.
func (s *Steward) Receive(robot *fleet.Robot, frame protocol.Extension) {
	member := s.Roster.Of(robot)
	if member == nil {
		return
	}
	switch settings := member.Settings(); frame.(type) {
	case protocol.VisitorArrived:
		s.count(member, settings.Day(time.Now()), store.Counts{Visitors: 1})
	case protocol.VisitorLeft:
		if settings.ForgetVisitors {
			s.end(member, true)
		}
	}
}

// end clears a visit's history between two turns. Unless the visitor has left, a turn that comes first keeps the visit going.
func (s *Steward) end(member *roster.Member, left bool) {
	session := s.Engine.Watch(member.Conversation(), turn.FromNow, func(turn.Event) {})
	defer session.Close()
	if left {
		session.Abort("The visitor has left.")
	}
	_ = session.Between(func() { // at shutdown it is left to the next turn
		s.mu.Lock()
		v, known := s.visits[member]
		s.mu.Unlock()
		if !known || !left && v.lasts(member) {
			return
		}
		s.mu.Lock()
		delete(s.visits, member)
		s.mu.Unlock()
		if member.Elsewhere() != "" || !member.Settings().ForgetVisitors {
			return // the history is no longer this visit's alone
		}
		if err := s.forget(context.Background(), member.Conversation(), v.profile); err != nil {
			s.Log.Warn("Could not clear a visitor's conversation; the next turn does it first", "robot", member.Name(), "err", err)
		}
	})
}

func (s *Steward) endSilentVisits() {
	s.mu.Lock()
	visits := maps.Clone(s.visits)
	s.mu.Unlock()
	for member, v := range visits {
		if !v.lasts(member) {
			s.end(member, false)
		}
	}
}
