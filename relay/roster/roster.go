// Package roster is the fleet as operators see it: every robot, connected or
// not, with what it reports and what was said to it. The API and MCP both act
// on robots through a [Member].
package roster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/turn"
)

var (
	// ErrNotFound is also the answer for a robot that the account does not reach.
	ErrNotFound = errors.New("there is no such robot")
	// ErrInvalid wraps what is wrong with a request.
	ErrInvalid = errors.New("invalid request")
	// ErrUnable wraps the reason why a robot cannot do something as things stand.
	ErrUnable = errors.New("not possible")
)

// Config is what a Roster stands on.
type Config struct {
	Store  *store.Store
	Engine *turn.Engine
	Log    *log.Logger
	Meter  Meter
	// Node is this relay among several, or nil.
	Node *cluster.Node
	// Retention is how long transcripts are kept. With 0 they are only shown live.
	Retention time.Duration
	// Library has the robots' settings.
	Library Library
}

// A Meter counts what the robots do. Its methods must be quick.
type Meter interface {
	// Turn takes the time from a message to the first text of its reply, or 0 if it had none.
	Turn(completed bool, firstText time.Duration)
	Command(source fleet.Source, failed bool)
}

// Roster is the fleet's [fleet.Observer].
type Roster struct {
	Config

	album album
	peers peers

	mu      sync.RWMutex // taken before the engine's and a member's
	members map[string]*Member

	unsavedMu sync.Mutex // taken after a member's
	unsaved   map[*Member]struct{}
}

// Open returns the roster that the store remembers. Run keeps it stored.
func Open(ctx context.Context, config Config) (*Roster, error) {
	sightings, err := config.Store.Sightings(ctx)
	r := &Roster{Config: config, members: make(map[string]*Member, len(sightings))}
	for _, s := range sightings {
		r.members[s.ID] = &Member{roster: r, id: s.ID, name: s.Name, known: s}
	}
	return r, err
}

// idOf gives a robot a name that is safe in a URL and, unlike its own, unique.
func idOf(conversation agent.Conversation) string {
	sum := sha256.Sum256([]byte(conversation))
	return hex.EncodeToString(sum[:8])
}

// Of returns the member for a robot's connection, or nil.
func (r *Roster) Of(robot *fleet.Robot) *Member { return r.Holding(robot.Conversation) }

// Holding returns the robot whose conversation that is, or nil.
func (r *Roster) Holding(conversation agent.Conversation) *Member { return r.byID(idOf(conversation)) }

func (r *Roster) byID(id string) *Member {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.members[id]
}

// Joined implements [fleet.Observer].
func (r *Roster) Joined(robot *fleet.Robot) {
	id := idOf(robot.Conversation)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[id] == nil {
		r.members[id] = &Member{roster: r, id: id, name: robot.Name}
	}
	r.members[id].join(robot)
	r.peers.hurry()
}

// Left implements [fleet.Observer].
func (r *Roster) Left(robot *fleet.Robot) {
	if m := r.Of(robot); m != nil {
		m.leave(robot)
		r.peers.hurry()
	}
}

// Members returns those that an account reaches, in no order.
func (r *Roster) Members(who auth.Account) []*Member {
	return r.filter(func(m *Member) bool { return m.ReachedBy(who) })
}

func (r *Roster) filter(keep func(*Member) bool) (all []*Member) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, m := range r.members {
		if keep(m) {
			all = append(all, m)
		}
	}
	return all
}

// List sums up the robots that an account reaches, by name. With a search, it
// keeps those that have it in their name, id, model, version, state or a group.
func (r *Roster) List(who auth.Account, search string) []Summary {
	search = strings.ToLower(strings.TrimSpace(search))
	list := []Summary{}
	for _, m := range r.Members(who) {
		if s := m.Summary(); search == "" || s.mentions(search) {
			list = append(list, s)
		}
	}
	slices.SortFunc(list, byName)
	return list
}

// Find returns the robot with that id or, if it is enrolled or only one has it, that name.
func (r *Roster) Find(who auth.Account, ref string) (*Member, error) {
	if m := r.byID(ref); m != nil && m.ReachedBy(who) {
		return m, nil
	}
	named := r.filter(func(m *Member) bool { return strings.EqualFold(m.name, ref) && m.ReachedBy(who) })
	if i := slices.IndexFunc(named, (*Member).Enrolled); i >= 0 {
		return named[i], nil
	}
	switch len(named) {
	case 0:
		return nil, fmt.Errorf("%w: %.64q", ErrNotFound, ref)
	case 1:
		return named[0], nil
	}
	return nil, fmt.Errorf("%w: %d robots are called %q; use an id, such as %s or %s", ErrInvalid, len(named), ref, named[0].id, named[1].id)
}

// Group returns the robots of a group that an account reaches.
func (r *Roster) Group(who auth.Account, name string) ([]*Member, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	members := r.filter(func(m *Member) bool { return m.inGroup(name) && m.ReachedBy(who) })
	if len(members) == 0 {
		return nil, fmt.Errorf("%w in the group %.40q", ErrNotFound, name)
	}
	slices.SortFunc(members, func(a, b *Member) int { return cmp.Compare(a.name, b.name) })
	return members, nil
}
