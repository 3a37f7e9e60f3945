package steward

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/venue"
)

const (
	// UsageDays is how long counts are kept.
	UsageDays = 62
	// writers is how many robots' counts share one commit.
	writers = 128
)

// spend counts a turn, and reports whether it may be taken. Under a budget the count is
// stored first, so that neither a crash nor another relay gives the turn again.
func (s *Steward) spend(ctx context.Context, robot *roster.Member, settings *venue.Resolved) (allowed bool, err error) {
	today := settings.Day(time.Now())
	if settings.DailyTurns == 0 {
		s.count(robot, today, store.Counts{Turns: 1})
		return true, nil
	}
	s.storing.RLock()
	defer s.storing.RUnlock()
	before := s.unstoredOf(robot)[today].Turns // from before there was a budget
	err = s.Store.ChangeUsage(ctx, robot.ID(), func(usage store.Usage) {
		more := store.Counts{Refused: 1}
		if allowed = usage[today].Turns+before < settings.DailyTurns; allowed {
			more = store.Counts{Turns: 1}
		}
		add(usage, store.Usage{today: more})
	})
	return allowed, err
}

func add(usage, more store.Usage) {
	for day, counts := range more {
		usage[day] = usage[day].Plus(counts)
	}
	oldest := time.Now().AddDate(0, 0, -UsageDays).Format(time.DateOnly)
	maps.DeleteFunc(usage, func(day string, _ store.Counts) bool { return day < oldest })
}

// count is written behind, so that no turn waits for it.
func (s *Steward) count(robot *roster.Member, day string, more store.Counts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unstored == nil {
		s.unstored = map[*roster.Member]store.Usage{}
	}
	if s.unstored[robot] == nil {
		s.unstored[robot] = store.Usage{}
	}
	s.unstored[robot][day] = s.unstored[robot][day].Plus(more)
}

func (s *Steward) unstoredOf(robot *roster.Member) store.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.unstored[robot])
}

func (s *Steward) storeCounts() {
	s.storing.Lock()
	defer s.storing.Unlock()
	s.mu.Lock()
	batch := s.unstored
	s.unstored = nil
	s.mu.Unlock()

	var group errgroup.Group
	group.SetLimit(writers)
	for robot, more := range batch {
		if s.Roster.Holding(robot.Conversation()) == nil {
			continue // forgotten
		}
		group.Go(func() error {
			err := s.Store.ChangeUsage(context.Background(), robot.ID(), func(usage store.Usage) { add(usage, more) })
			if err != nil {
				for day, counts := range more {
					s.count(robot, day, counts)
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		s.Log.Error("Could not store the usage counts", "err", err)
	}
}

// Usage returns a robot's counts. Another relay's may be ten seconds behind.
func (s *Steward) Usage(ctx context.Context, robot *roster.Member) (store.Usage, error) {
	s.storing.RLock()
	defer s.storing.RUnlock()
	usage, err := s.Store.Usage(ctx, robot.ID())
	add(usage, s.unstoredOf(robot))
	return usage, err
}
