package roster

import (
	"slices"

	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/venue"
)

// A Library has the robots' settings. Its methods must be quick.
type Library interface {
	Book() *venue.Book
	// Nudge is told when a robot's groups have changed.
	Nudge()
}

// Place returns what the robot's settings depend on.
func (m *Member) Place() venue.Place {
	m.mu.Lock()
	defer m.mu.Unlock()
	return placeOf(m.name, m.known.Anonymous, m.known.Groups)
}

func placeOf(name string, anonymous bool, groups []string) venue.Place {
	if anonymous { // it may call itself anything
		return venue.Place{Groups: groups}
	}
	return venue.Place{Robot: venue.RobotScope(name), Groups: groups}
}

// Settings returns the robot's settings as they are now.
func (m *Member) Settings() *venue.Resolved { return m.roster.Library.Book().For(m.Place()) }

// SettingsOf is [Member.Settings] for a connection, which need not have joined yet.
func (r *Roster) SettingsOf(robot *fleet.Robot) *venue.Resolved {
	var groups []string
	if m := r.Of(robot); m != nil {
		groups = m.Place().Groups
	}
	return r.Library.Book().For(placeOf(robot.Name, robot.Identity.Kind == auth.Anonymous, groups))
}

// settings is [Member.Settings] for a caller that holds mu.
func (m *Member) settings() *venue.Resolved {
	return m.roster.Library.Book().For(placeOf(m.name, m.known.Anonymous, m.known.Groups))
}

// know replaces what is known of the robot. The caller holds mu.
func (m *Member) know(s store.Sighting) {
	if !slices.Equal(m.known.Groups, s.Groups) {
		defer m.roster.Library.Nudge()
	}
	m.known = s
}

// Trusted reports whether the robot is one of the owner's: neither anonymous nor revoked.
func (m *Member) Trusted() bool {
	s := m.sighting()
	return !s.Anonymous && (s.Enrolled || s.Conversation != auth.Enrolled(m.name).Conversation(config.RobotChannel, m.name))
}
