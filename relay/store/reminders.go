package store

import (
	"context"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
)

// A Reminder is something to say at a set time.
type Reminder struct {
	ID   string    `json:"id"`
	Text string    `json:"text"`
	Due  time.Time `json:"due"`
	// Every is an interval or a set of days, and is empty for a one-off.
	Every string `json:"every,omitempty"`
	// Clock is the time of day that goes with a set of days. Due cannot stand in
	// for it: on the day that summer time starts, that time may not exist.
	Clock string `json:"clock,omitempty"`
}

// An Agenda is one conversation's reminders.
type Agenda struct {
	Conversation agent.Conversation `json:"conversation"`
	Reminders    []Reminder         `json:"reminders"`
}

const agendas records[Agenda] = "reminders"

// Agendas returns every agenda that is not empty.
func (s *Store) Agendas(ctx context.Context) ([]Agenda, error) { return agendas.list(ctx, s, "") }

// Reminders returns a conversation's reminders.
func (s *Store) Reminders(ctx context.Context, conversation agent.Conversation) ([]Reminder, error) {
	agenda, err := agendas.get(ctx, s, string(conversation))
	if agenda == nil {
		return nil, err
	}
	return agenda.Reminders, nil
}

// ChangeReminders atomically replaces a conversation's reminders. As for
// [Backend.Update], change may be called more than once.
func (s *Store) ChangeReminders(ctx context.Context, conversation agent.Conversation, change func([]Reminder) ([]Reminder, error)) error {
	s.inUse.add(conversation)
	return agendas.update(ctx, s, string(conversation), func(agenda *Agenda) (_ *Agenda, err error) {
		if agenda == nil {
			agenda = &Agenda{Conversation: conversation}
		}
		if agenda.Reminders, err = change(agenda.Reminders); len(agenda.Reminders) == 0 {
			return nil, err
		}
		return agenda, err
	})
}
