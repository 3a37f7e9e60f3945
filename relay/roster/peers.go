package roster

import (
	"context"
	"sync"

	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/store"
)

// These name a robot by its id.
const (
	recordChanged cluster.Topic[string] = "roster"
	erased        cluster.Topic[string] = "erased"
)

// An Evictor ends this relay's session with a robot that has connected to another,
// if moved says so at a moment when no connection is being let in.
type Evictor func(conversation agent.Conversation, moved func() bool)

type peers struct {
	evict Evictor
	moved chan struct{} // a robot has come or gone; nil for the only relay
}

func (p *peers) hurry() { nudge.Send(p.moved) }

// Share makes the roster that of all the relays. It comes before the Node runs, and run goes beside that.
func (r *Roster) Share(evict Evictor) (run func(context.Context)) {
	r.peers = peers{evict: evict, moved: make(chan struct{}, 1)}
	bulletins.Hear(r.Node, r.onBulletin)
	recordChanged.Hear(r.Node, func(_, id string) { r.reread(context.Background(), id) })
	erased.Hear(r.Node, func(_, id string) {
		if m := r.byID(id); m != nil {
			m.eraseUnstored()
		}
	})
	commanding.serve(r)
	saying.serve(r)
	describing.serve(r)
	offering.serve(r)
	return func(ctx context.Context) {
		var telling sync.WaitGroup
		defer telling.Wait()
		telling.Go(func() { r.tellPresence(ctx) })
		_ = r.Node.AtEachChange(ctx, r.rereadAll) // which never fails
	}
}

// member returns the robot that s is of, and starts it from s if it is new.
func (r *Roster) member(s store.Sighting) *Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[s.ID] == nil {
		r.members[s.ID] = &Member{roster: r, id: s.ID, name: s.Name, known: s}
	}
	return r.members[s.ID]
}

// inOutage is true while the store has only the records that this relay wrote itself.
func (r *Roster) inOutage() bool {
	shared := r.Store.Shared()
	if shared == nil {
		return false
	}
	away, _ := shared.Outages()
	return away
}

// rereadAll rereads each record that is not as this relay has it.
func (r *Roster) rereadAll(ctx context.Context) error {
	all, err := r.Store.Sightings(ctx)
	if err != nil || r.inOutage() {
		return nil //nolint:nilerr // an outage ends in another change, and damage stops the next start
	}
	stored := make(map[string]bool, len(all))
	for _, s := range all {
		stored[s.ID] = true
		if m := r.byID(s.ID); m == nil || !m.sighting().Equal(s) {
			r.reread(ctx, s.ID)
		}
	}
	for _, m := range r.Members(auth.Account{}) {
		if !stored[m.id] {
			r.reread(ctx, m.id)
		}
	}
	return nil
}

// reread takes in what another relay has stored of a robot.
func (r *Roster) reread(ctx context.Context, id string) {
	m := r.byID(id)
	if m != nil {
		m.disk.Lock()
		defer m.disk.Unlock()
	}
	stored, err := r.Store.Sighting(ctx, id)
	switch {
	case err != nil || r.inOutage() || m == nil && stored == nil:
		return
	case m == nil:
		m = r.member(*stored)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	r.unsavedMu.Lock()
	_, unsaved := r.unsaved[m]
	r.unsavedMu.Unlock()
	switch ours := m.robot != nil || unsaved; {
	case stored != nil && ours:
		m.know(withSettingsOf(*stored, m.known))
	case stored != nil:
		m.know(*stored)
	case !ours && m.elsewhere() == nil:
		delete(r.members, id) // forgotten
	}
	m.changed()
}
