// Package reminder is the cron tool of both model runtimes: it keeps reminders
// in the store and announces each when it is due. What is said is the stored
// text, so a reminder comes even while the model is down.
package reminder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/store"
)

const (
	// longestSleep bounds the error after the clock is set or the machine slept,
	// neither of which a timer notices.
	longestSleep = 30 * time.Second
	retryAfter   = 15 * time.Second
	fireTimeout  = 10 * time.Second
	// maxFiring keeps a fleet's seven o'clock from swamping the store.
	maxFiring = 256
)

// An alarm tells the relay that leads of a reminder that another has stored.
type alarm struct {
	Conversation agent.Conversation
	At           time.Time
}

const alarmSet cluster.Topic[alarm] = "reminder"

// A Scheduler serves the reminders of every conversation. Among several relays,
// each takes reminders and the one that leads announces them.
type Scheduler struct {
	node      *cluster.Node
	store     *store.Store
	zone      *time.Location
	announcer agent.Announcer
	log       *log.Logger

	mu      sync.Mutex
	alarms  map[agent.Conversation]time.Time // when to look at its reminders again
	changed chan struct{}
}

// New returns a Scheduler that reads times of day in zone. After a crash or a
// failure, announcer may get the same notice again.
func New(s *store.Store, zone *time.Location, announcer agent.Announcer, logger *log.Logger) *Scheduler {
	return &Scheduler{
		store: s, zone: zone, announcer: announcer, log: logger,
		alarms: map[agent.Conversation]time.Time{}, changed: make(chan struct{}, 1),
	}
}

// Share makes this one of several relays' schedulers, unless node is nil. It comes before Run.
func (s *Scheduler) Share(node *cluster.Node) {
	s.node = node
	alarmSet.Hear(node, func(_ string, a alarm) { s.wakeBy(a.Conversation, a.At) })
}

// Run announces reminders until ctx ends, starting with those that were missed.
func (s *Scheduler) Run(ctx context.Context) error {
	return s.node.WhileLeading(ctx, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return s.node.AtEachChange(ctx, s.setAlarms) })
		s.ring(ctx)
		return group.Wait()
	})
}

func (s *Scheduler) setAlarms(ctx context.Context) error {
	agendas, err := s.store.Agendas(ctx)
	if err != nil {
		return fmt.Errorf("read the reminders: %w", err)
	}
	for _, agenda := range agendas {
		for _, r := range agenda.Reminders {
			s.wakeBy(agenda.Conversation, r.Due)
		}
	}
	return nil
}

func (s *Scheduler) ring(ctx context.Context) {
	for {
		due, sleep := s.takeDue()
		var firing errgroup.Group
		firing.SetLimit(maxFiring)
		for _, conversation := range due {
			firing.Go(func() error {
				if err := s.fire(ctx, conversation); err != nil && ctx.Err() == nil {
					s.log.Warn("A reminder could not be announced; it will be tried again", "conversation", conversation, "err", err)
					s.wakeBy(conversation, time.Now().Add(retryAfter))
				}
				return nil
			})
		}
		slept := time.After(sleep)
		_ = firing.Wait()
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		case <-slept:
		}
	}
}

func (s *Scheduler) wakeBy(conversation agent.Conversation, at time.Time) {
	if !s.node.Leads() {
		return // it would read the store on taking the lead
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier, ok := s.alarms[conversation]; ok && earlier.Before(at) {
		return
	}
	s.alarms[conversation] = at
	nudge.Send(s.changed)
}

// takeDue removes the alarms that have rung, and says how long to sleep.
func (s *Scheduler) takeDue() (due []agent.Conversation, sleep time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, sleep := time.Now(), longestSleep
	for conversation, at := range s.alarms {
		if at.After(now) {
			sleep = min(sleep, at.Sub(now))
		} else {
			due = append(due, conversation)
			delete(s.alarms, conversation)
		}
	}
	return due, sleep
}

// fire announces a conversation's due reminders and sets its next alarm.
func (s *Scheduler) fire(ctx context.Context, conversation agent.Conversation) error {
	ctx, cancel := context.WithTimeout(ctx, fireTimeout)
	defer cancel()
	reminders, err := s.agenda(ctx, conversation)
	if err != nil {
		return err
	}
	for _, r := range reminders {
		if r.Due.After(time.Now()) {
			s.wakeBy(conversation, r.Due)
			break
		}
		if err := s.announce(ctx, conversation, r); err != nil {
			return err
		}
		if err := s.advance(ctx, conversation, r); err != nil {
			return err
		}
	}
	return nil
}

// agenda returns a conversation's reminders, soonest first.
func (s *Scheduler) agenda(ctx context.Context, conversation agent.Conversation) ([]store.Reminder, error) {
	reminders, err := s.store.Reminders(ctx, conversation)
	slices.SortStableFunc(reminders, func(a, b store.Reminder) int { return a.Due.Compare(b.Due) })
	return reminders, err
}

func (s *Scheduler) announce(ctx context.Context, conversation agent.Conversation, r store.Reminder) error {
	series := "reminder-" + r.ID + "-"
	waiting, err := s.store.PendingNotices(ctx, conversation)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(waiting, func(n agent.Notice) bool { return strings.HasPrefix(n.ID, series) }):
		return nil // a robot that was away for a week says it once
	case len(waiting) >= store.MaxPendingNotices:
		return store.ErrOutboxFull
	}
	return s.announcer.Announce(ctx, conversation, agent.Notice{ID: fmt.Sprint(series, r.Due.Unix()), Text: r.Text, Due: r.Due})
}

// advance removes a reminder that was announced, or moves it to its next time.
func (s *Scheduler) advance(ctx context.Context, conversation agent.Conversation, r store.Reminder) error {
	next, repeats := following(r, time.Now().In(s.zone))
	err := s.store.ChangeReminders(ctx, conversation, func(all []store.Reminder) ([]store.Reminder, error) {
		i := slices.IndexFunc(all, func(other store.Reminder) bool { return other.ID == r.ID })
		switch {
		case i < 0: // cancelled meanwhile
		case repeats:
			all[i].Due = next
		default:
			all = slices.Delete(all, i, i+1)
		}
		return all, nil
	})
	if err == nil && repeats {
		s.wakeBy(conversation, next)
	}
	return err
}
