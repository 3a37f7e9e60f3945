package roster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/store"
)

// Limits on the robots that are away. One that is enrolled or in a group is never forgotten.
const (
	MaxAway = 20_000
	// plainMemory is short because many plain clients take a new name each time.
	plainMemory = 7 * 24 * time.Hour
)

// sweep removes what is past the retention, and the robots that have been away
// too long or are the oldest of too many.
func (r *Roster) sweep() {
	ctx, oldest := context.Background(), time.Now().Add(-r.Retention)
	r.album.remove(func(p picture) bool { return p.at.Before(oldest) })
	var away, expiring []*Member
	seen := map[*Member]store.Sighting{}
	for _, m := range r.Members(auth.Account{}) {
		m.mu.Lock()
		switch {
		case m.robot != nil && time.Since(m.known.LastSeen) > seenEvery:
			m.known.LastSeen = time.Now()
			r.markUnsaved(m)
		case m.robot == nil && m.elsewhere() == nil && len(m.known.Groups) == 0 && !m.known.Enrolled:
			away, seen[m] = append(away, m), m.known
		}
		if len(m.known.Days) > 0 && m.known.Days[0] <= store.DayOf(oldest) {
			expiring = append(expiring, m)
		}
		m.mu.Unlock()
	}
	if !r.Node.Leads() {
		return
	}
	r.write(ctx, expiring, func(m *Member) error { return m.expire(ctx) })

	slices.SortFunc(away, func(a, b *Member) int { return seen[b].LastSeen.Compare(seen[a].LastSeen) })
	var lost []*Member
	for i, m := range away {
		if i >= MaxAway || seen[m].Plain && time.Since(seen[m].LastSeen) > max(plainMemory, r.Retention) {
			lost = append(lost, m)
		}
	}
	r.write(ctx, lost, func(m *Member) error {
		if err := m.Forget(ctx); !errors.Is(err, ErrUnable) { // or it has just come back
			return err
		}
		return nil
	})
}

// Forget removes a robot that is away, with its groups, transcript and usage counts.
func (m *Member) Forget(ctx context.Context) error {
	connected := fmt.Errorf("%w: the robot is connected", ErrUnable)
	if m.Summary().Online {
		return connected
	}
	if m.Enrolled() {
		return fmt.Errorf("%w: the robot is enrolled; revoke it first", ErrUnable)
	}
	if err := errors.Join(m.eraseTranscript(ctx), m.roster.Store.DropUsage(ctx, m.id)); err != nil {
		return err
	}
	m.disk.Lock()
	defer m.disk.Unlock()
	r := m.roster
	r.mu.Lock()
	if _, err := m.Robot(); err == nil {
		r.mu.Unlock()
		return connected
	}
	delete(r.members, m.id)
	r.mu.Unlock()
	defer recordChanged.Tell(r.Node, m.id)
	return r.Store.ChangeSighting(ctx, m.id, func(*store.Sighting) *store.Sighting { return nil })
}
