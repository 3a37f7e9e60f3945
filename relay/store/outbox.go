package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/reachylink/reachy-link/relay/agent"
)

const (
	// MaxPendingNotices is how many notices may wait for one conversation.
	MaxPendingNotices = 200
	// MaxNoticeBytes is the limit on a notice's text.
	MaxNoticeBytes = 256 << 10
	// rememberedNotices is how many delivered ids are kept to refuse a repeat.
	rememberedNotices = 256
)

// ErrOutboxFull means that a conversation's client has been away for too many notices.
var ErrOutboxFull = fmt.Errorf("%d notices are already waiting for this conversation", MaxPendingNotices)

type outbox struct {
	Pending   []agent.Notice `json:"pending,omitempty"`
	Delivered []string       `json:"delivered,omitempty"`
}

const outboxes records[outbox] = "outbox"

func hasID(id string) func(agent.Notice) bool {
	return func(n agent.Notice) bool { return n.ID == id }
}

// PostNotice queues a notice, unless its id is waiting or was lately delivered.
func (s *Store) PostNotice(ctx context.Context, conversation agent.Conversation, notice agent.Notice) error {
	if len(notice.Text) > MaxNoticeBytes {
		return fmt.Errorf("the notice has %d bytes; the limit is %d", len(notice.Text), MaxNoticeBytes)
	}
	s.inUse.add(conversation)
	return outboxes.update(ctx, s, string(conversation), func(box *outbox) (*outbox, error) {
		switch {
		case box == nil:
			box = new(outbox)
		case slices.ContainsFunc(box.Pending, hasID(notice.ID)), slices.Contains(box.Delivered, notice.ID):
			return box, nil
		case len(box.Pending) >= MaxPendingNotices:
			return nil, ErrOutboxFull
		}
		box.Pending = append(box.Pending, notice)
		return box, nil
	})
}

// PendingNotices returns the notices that await delivery, oldest first.
func (s *Store) PendingNotices(ctx context.Context, conversation agent.Conversation) ([]agent.Notice, error) {
	box, err := outboxes.get(ctx, s, string(conversation))
	if box == nil {
		return nil, err
	}
	return box.Pending, nil
}

// MarkDelivered takes a notice out of the queue.
func (s *Store) MarkDelivered(ctx context.Context, conversation agent.Conversation, id string) error {
	return outboxes.update(ctx, s, string(conversation), func(box *outbox) (*outbox, error) {
		if box != nil && slices.ContainsFunc(box.Pending, hasID(id)) {
			box.Pending = slices.DeleteFunc(box.Pending, hasID(id))
			box.Delivered = append(box.Delivered[max(0, len(box.Delivered)+1-rememberedNotices):], id)
		}
		return box, nil
	})
}
