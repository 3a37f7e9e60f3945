package roster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/store"
)

// The roster is written behind, so that neither a hello nor a turn waits for
// the disk. A crash loses the last saveEvery of it.
const (
	saveEvery  = 2 * time.Second
	sweepEvery = time.Minute
	// seenEvery is how far off a robot's last-seen time can be after a crash.
	seenEvery = 15 * time.Minute
	// writers is how many writes share one commit.
	writers = 32
	// At least leastStep writes start together, and the next after stepPause.
	leastStep, stepPause = 4, 10 * time.Millisecond
)

// Limits on the robots that are away. One that is enrolled or in a group is never forgotten.
const (
	MaxAway = 20_000
	// plainMemory is short because many plain clients take a new name each time.
	plainMemory = 7 * 24 * time.Hour
)

// Run stores the roster's changes until ctx ends, and then the last of them.
func (r *Roster) Run(ctx context.Context) {
	save, sweep := time.Tick(saveEvery), time.Tick(sweepEvery)
	for {
		select {
		case <-save:
			r.save(ctx)
		case <-sweep:
			r.sweep()
		case <-ctx.Done():
			r.save(ctx)
			return
		}
	}
}

func (r *Roster) markUnsaved(m *Member) {
	r.unsavedMu.Lock()
	defer r.unsavedMu.Unlock()
	if r.unsaved == nil {
		r.unsaved = map[*Member]struct{}{}
	}
	r.unsaved[m] = struct{}{}
}

// save takes its time unless ctx has ended.
func (r *Roster) save(ctx context.Context) {
	r.unsavedMu.Lock()
	members := slices.Collect(maps.Keys(r.unsaved))
	r.unsaved = nil
	r.unsavedMu.Unlock()
	// In the order of their keys, a commit's writes share a few pages.
	slices.SortFunc(members, func(a, b *Member) int { return strings.Compare(a.id, b.id) })
	r.write(ctx, members, (*Member).save)
}

// write goes in steps until ctx ends, since hundreds of writes at once would hold up every reply.
func (r *Roster) write(ctx context.Context, members []*Member, write func(*Member) error) {
	var group errgroup.Group
	group.SetLimit(writers)
	step := max(leastStep, len(members)/int(saveEvery/2/stepPause))
	for i, m := range members {
		if i > 0 && i%step == 0 {
			_ = backoff.Sleep(ctx, stepPause)
		}
		group.Go(func() error { return write(m) })
	}
	if err := group.Wait(); err != nil {
		r.Log.Error("Could not store the roster", "err", err)
	}
}

func (m *Member) save() error {
	ctx, today := context.Background(), store.DayOf(time.Now())
	m.disk.Lock()
	defer m.disk.Unlock()
	if m.roster.byID(m.id) != m {
		return nil // forgotten
	}
	moved := m.Elsewhere() != ""
	m.mu.Lock()
	m.talk.endSpeech()
	entries, seen := m.talk.unsaved, m.known
	m.talk.unsaved = nil
	m.mu.Unlock()

	// The day is noted first, so that no page is ever stored where no sweep would find it.
	err := m.amend(ctx, func(s *store.Sighting) {
		if !moved {
			*s = withSettingsOf(*s, seen)
		}
		if len(entries) > 0 && !slices.Contains(s.Days, today) {
			s.Days = append(slices.Clip(s.Days), today)
		}
	})
	if err != nil || len(entries) == 0 {
		return err
	}
	page, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return m.roster.Store.AppendTranscript(ctx, m.id, today, page)
}

// withSettingsOf returns what a connection showed of a robot, with the rest as it is stored.
func withSettingsOf(stored, seen store.Sighting) store.Sighting {
	seen.Groups, seen.Enrolled, seen.Days = stored.Groups, stored.Enrolled, stored.Days
	return seen
}

// amend changes the stored record in place, since another relay may have changed
// other parts of it. The caller holds disk.
func (m *Member) amend(ctx context.Context, change func(*store.Sighting)) error {
	first := m.sighting()
	var stored store.Sighting
	var news bool
	err := m.roster.Store.ChangeSighting(ctx, m.id, func(old *store.Sighting) *store.Sighting {
		stored = *cmp.Or(old, &first)
		change(&stored)
		news = old == nil || !old.Equal(stored)
		return &stored
	})
	if err != nil {
		return err
	}
	m.mu.Lock()
	m.know(withSettingsOf(stored, m.known))
	m.changed()
	m.mu.Unlock()
	if news {
		recordChanged.Tell(m.roster.Node, m.id)
	}
	return nil
}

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
