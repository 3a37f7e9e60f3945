package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/reachylink/reachy-link/relay/agent"
)

// MaxHistoryTurns is how many turns of one conversation are kept.
const MaxHistoryTurns = 1000

const history Table = "history"

// AppendTurn adds one whole turn, in the runtime's own encoding, to a history.
func (s *Store) AppendTurn(ctx context.Context, conversation agent.Conversation, turn []byte) error {
	if s.fleeting != nil {
		s.inUse.add(conversation)
	}
	return s.backend.Append(ctx, history, string(conversation), turn, MaxHistoryTurns)
}

// RecentTurns returns the latest whole turns that fit in budget bytes, oldest
// first, and whether they are all that there are. Its cost depends on the budget,
// not on the length of the history.
func (s *Store) RecentTurns(ctx context.Context, conversation agent.Conversation, budget int) (turns [][]byte, all bool, err error) {
	err = s.backend.Tail(ctx, history, string(conversation), func(turn []byte) bool {
		if budget -= len(turn); budget >= 0 {
			turns = append(turns, bytes.Clone(turn))
		}
		return budget >= 0
	})
	slices.Reverse(turns)
	return turns, budget >= 0, err
}

// DropHistory removes every turn of a conversation.
func (s *Store) DropHistory(ctx context.Context, conversation agent.Conversation) error {
	if s.fleeting != nil {
		_ = s.fleeting.DropHistory(ctx, conversation) // memory does not fail
	}
	return s.backend.Drop(ctx, history, string(conversation))
}

// Fleeting returns the same store, but with histories that are only in this relay's memory.
func (s *Store) Fleeting() *Store { return s.fleeting }

// fleeting is a Backend whose logs, which must all be histories, are never written down.
type fleeting struct {
	Backend
	turns recentTurns
}

func (f *fleeting) Append(_ context.Context, _ Table, key string, entry []byte, _ int) error {
	f.turns.add(key, bytes.Clone(entry))
	return nil
}

func (f *fleeting) Tail(_ context.Context, _ Table, key string, visit func([]byte) bool) error {
	for _, turn := range f.turns.get(key) {
		if !visit(turn) {
			break
		}
	}
	return nil
}

func (f *fleeting) Drop(_ context.Context, _ Table, key string) error {
	f.turns.drop(key)
	return nil
}
