package roster

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/internal/backoff"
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
	if m.roster.inOutage() { // when the store's copy may be older than what this relay has heard from the others
		stored = first
		change(&stored)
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
