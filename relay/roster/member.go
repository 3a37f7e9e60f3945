package roster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/turn"
	"github.com/reachylink/reachy-link/relay/venue"
)

// A Member is one robot, across its connections.
type Member struct {
	roster   *Roster
	id, name string

	// disk is held while the transcript moves to or from the store, and is taken before mu.
	disk sync.Mutex

	mu       sync.Mutex // taken after its session's, and before its robot's
	known    store.Sighting
	robot    *fleet.Robot // nil while it is away
	session  *turn.Watch  // likewise
	arrival  int64        // orders its connections, across relays
	remote   *presence    // what the relay that holds it last said, if that is another
	vitals   *protocol.Vitals
	host     protocol.Host // the last that it told, also while it is away
	viewers  []*Viewer
	controls controls
	talk     talk
}

// ID is the robot's name in URLs.
func (m *Member) ID() string { return m.id }

// Name is what the robot calls itself.
func (m *Member) Name() string { return m.name }

// Conversation is the one that the robot holds.
func (m *Member) Conversation() agent.Conversation { return m.sighting().Conversation }

// Robot returns the robot's connection to this relay, or fleet.ErrOffline.
func (m *Member) Robot() (*fleet.Robot, error) {
	robot, _, err := m.connection()
	return robot, err
}

func (m *Member) connection() (*fleet.Robot, *turn.Watch, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.robot == nil {
		return nil, nil, fleet.ErrOffline
	}
	return m.robot, m.session, nil
}

// ReachedBy reports whether an account may see the robot. An anonymous client
// may call itself anything, so its name counts for nothing.
func (m *Member) ReachedBy(who auth.Account) bool {
	if len(who.Robots) == 0 {
		return true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(who.Robots, func(ref string) bool {
		return ref == m.id || !m.known.Anonymous && strings.EqualFold(ref, m.name) || slices.Contains(m.known.Groups, strings.ToLower(ref))
	})
}

// MaxGroups is how many groups one robot can be in.
const MaxGroups = 16

// TidyGroups checks a robot's groups, whose names ignore letter case.
func TidyGroups(names []string) (groups []string, err error) {
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if err := venue.CheckGroup(name); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		groups = append(groups, name)
	}
	slices.Sort(groups)
	if groups = slices.Compact(groups); len(groups) > MaxGroups {
		return nil, fmt.Errorf("%w: a robot can be in %d groups", ErrInvalid, MaxGroups)
	}
	return groups, nil
}

// SetGroups replaces the robot's groups.
func (m *Member) SetGroups(names []string) error {
	groups, err := TidyGroups(names)
	if err != nil {
		return err
	}
	m.disk.Lock()
	defer m.disk.Unlock()
	// Groups decide who reaches the robot, so this write is not left for later.
	return m.amend(context.Background(), func(s *store.Sighting) { s.Groups = groups })
}

func (m *Member) inGroup(group string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return group == venue.Everyone || slices.Contains(m.known.Groups, group)
}

func (m *Member) join(robot *fleet.Robot) {
	// A reply goes on while a link that can resume is down, so the transcript catches up.
	m.mu.Lock()
	after := cmp.Or(m.talk.seq, turn.FromNow)
	m.mu.Unlock()
	session := m.roster.Engine.Watch(robot.Conversation, after, m.onEvent)
	m.mu.Lock()
	previous := m.session
	m.stopSteering()
	m.robot, m.session, m.vitals = robot, session, nil
	m.remote, m.arrival = nil, max(time.Now().UnixMicro(), m.arrival+1) // later than the last, whatever the clocks say
	m.known.ID, m.known.Name, m.known.Conversation, m.known.LastSeen = m.id, m.name, robot.Conversation, time.Now()
	m.known.Anonymous, m.known.Plain = robot.Identity.Kind == auth.Anonymous, robot.About == nil
	m.known.Enrolled = robot.Identity.IsEnrolled()
	m.known.Model, m.known.Version = "", ""
	if robot.About != nil {
		m.known.Model, m.known.Version = robot.About.Model, robot.About.Version
	}
	if len(m.viewers) > 0 {
		m.tell(protocol.Watch{On: true})
	}
	m.changed()
	m.roster.markUnsaved(m)
	m.mu.Unlock()

	if previous != nil {
		previous.Close()
	}
	robot.Client.Ping()
}

func (m *Member) leave(robot *fleet.Robot) {
	m.mu.Lock()
	if m.robot != robot {
		m.mu.Unlock()
		return
	}
	session := m.session
	m.stopSteering()
	m.robot, m.session, m.vitals, m.known.LastSeen = nil, nil, nil, time.Now()
	m.changed()
	m.roster.markUnsaved(m)
	m.mu.Unlock()
	session.Close()
}

// tell sends a frame if the robot is here and understands it. The caller holds mu.
func (m *Member) tell(frame protocol.Extension) {
	if m.robot != nil && m.robot.Has(frame.Feature()) {
		m.robot.Send(frame)
	}
}

// clip cuts text to a number of characters.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	if start := fmt.Sprintf("%.*s", most, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}
