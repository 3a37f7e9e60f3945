package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/relay/agent"
)

// MaxConversations is how many conversations of one owner are kept. Clients choose
// their conversations' names, so only this keeps them from adding more for ever.
const MaxConversations = 200_000

const (
	noteUseEvery = time.Minute
	evictEvery   = time.Hour
)

// lastUses has a Unix time for each conversation of which anything is stored.
const lastUses records[int64] = "last-uses"

// inUse is the conversations that were added to since their use was last noted,
// so that a turn need not wait for a second write.
type inUse struct {
	mu  sync.Mutex
	set map[agent.Conversation]struct{}
}

func (u *inUse) add(conversation agent.Conversation) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.set == nil {
		u.set = map[agent.Conversation]struct{}{}
	}
	u.set[conversation] = struct{}{}
}

func (u *inUse) take() []agent.Conversation {
	u.mu.Lock()
	set := u.set
	u.set = nil
	u.mu.Unlock()
	return slices.Sorted(maps.Keys(set)) // in which order a commit's writes share a few pages
}

// ownerOf returns the start of a conversation's name that its client cannot choose: the
// channel, and the kind and id of its identity. Of an anonymous one or a group, it chooses the id.
func ownerOf(conversation agent.Conversation) string {
	parts := strings.SplitAfterN(string(conversation.Trunk()), "/", 4)
	proven := min(3, len(parts))
	if proven == 3 && (parts[1] == "anonymous/" || parts[1] == "group/") {
		proven = 2
	}
	return strings.Join(parts[:proven], "")
}

// Tend holds each owner to MaxConversations until ctx ends. Among several relays, the one that leads evicts.
func (s *Store) Tend(ctx context.Context, leads func() bool, logger *log.Logger) {
	bounds := retention{most: MaxConversations}
	if shared := s.Shared(); shared != nil {
		bounds.expiry = shared.redis.Expiry
	}
	s.tend(ctx, bounds, leads, logger)
}

type retention struct {
	most   int    // conversations of one owner
	expiry Expiry // which the backend applies to histories
}

func (s *Store) tend(ctx context.Context, bounds retention, leads func() bool, logger *log.Logger) {
	var swept time.Time
	for ticks := time.Tick(noteUseEvery); ctx.Err() == nil; {
		select {
		case <-ticks:
		case <-ctx.Done():
		}
		err := s.noteUses(context.WithoutCancel(ctx))
		if err == nil && ctx.Err() == nil && leads() && time.Since(swept) >= evictEvery {
			swept, err = time.Now(), s.evict(ctx, bounds, logger)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, ErrUnavailable) {
			logger.Error("Could not keep count of the stored conversations", "err", err)
		}
	}
}

func (s *Store) noteUses(ctx context.Context) error {
	now := time.Now().Unix()
	return each(s.inUse.take(), func(conversation agent.Conversation) error {
		err := lastUses.put(ctx, s, string(conversation), &now)
		if err != nil {
			s.inUse.add(conversation)
		}
		return err
	})
}

type use struct {
	conversation agent.Conversation
	at           int64
}

// evict removes the conversations that each owner has used least lately, past the limit.
func (s *Store) evict(ctx context.Context, bounds retention, logger *log.Logger) error {
	var owner string
	var uses, surplus, expired []use
	settle := func() {
		if over := len(uses) - bounds.most; over > 0 {
			logger.Warn("Removing the conversations that have been unused for longest", "of", owner, "count", over, "limit", bounds.most)
			slices.SortFunc(uses, func(a, b use) int { return cmp.Compare(a.at, b.at) })
			surplus = append(surplus, uses[:over]...)
		}
		uses = uses[:0]
	}
	err := s.backend.Scan(ctx, Table(lastUses), "", func(key string, data []byte) error {
		at, err := lastUses.decode(key, data)
		if err != nil {
			return err
		}
		u := use{agent.Conversation(key), *at}
		if next := ownerOf(u.conversation); next != owner { // an owner's keys are together
			settle()
			owner = next
		}
		if ttl := bounds.expiry.of(key); ttl > 0 && time.Since(time.Unix(u.at, 0)) > ttl {
			expired = append(expired, u)
		}
		uses = append(uses, u)
		return nil
	})
	if err != nil {
		return err
	}
	settle()
	return errors.Join(
		each(surplus, func(u use) error { return s.forget(ctx, u.conversation) }),
		each(expired, func(u use) error { return s.uncount(ctx, u) }))
}

// byConversation lists the tables of records that are keyed by a conversation's name.
var byConversation = []Table{Table(agendas), Table(outboxes), Table(asides)}

// uncount removes the note of a conversation whose history has expired, unless it has more in the store.
func (s *Store) uncount(ctx context.Context, u use) error {
	key := string(u.conversation)
	for _, table := range byConversation {
		if record, err := s.backend.Get(ctx, table, key); record != nil || err != nil {
			return err
		}
	}
	return lastUses.update(ctx, s, key, func(at *int64) (*int64, error) {
		if at != nil && *at > u.at {
			return at, nil
		}
		return nil, nil
	})
}

// forget removes all that is stored under a conversation's name.
func (s *Store) forget(ctx context.Context, conversation agent.Conversation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	key := string(conversation)
	err := s.DropHistory(ctx, conversation)
	for _, table := range byConversation {
		err = errors.Join(err, s.backend.Update(ctx, table, key, becomes(nil)))
	}
	if err != nil {
		return err
	}
	return lastUses.put(ctx, s, key, nil)
}

// each writes for all the items, enough at once to share commits, and returns the first failure.
func each[T any](items []T, write func(T) error) error {
	var group errgroup.Group
	group.SetLimit(writers)
	for _, item := range items {
		group.Go(func() error { return write(item) })
	}
	return group.Wait()
}
