package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/log"
	"github.com/redis/go-redis/v9"
)

// retryRedis is how often an absent Redis is tried.
const retryRedis = time.Second

// ErrUnavailable refuses what only Redis may decide, while it is away.
var ErrUnavailable = errors.New("the store's Redis cannot be reached; the relay's log says why")

// carryOn lists the records that may change while Redis is away, as every log may.
// They are JSON, and none of them may bear on who gets in.
var carryOn = []Table{Table(outboxes), Table(agendas), Table(tasks), Table(gatewayTasks), Table(asides), "roster", Table(usages), Table(sheets)}

// The file's own tables while Redis is in use, both by table and key.
const (
	copies   Table = "redis-copies"   // the records of carryOn, as this relay last wrote them
	unsynced Table = "redis-unsynced" // for a copy that changed in an outage, what it was before
)

func copyKey(table Table, key string) string { return string(table) + "/" + key }

// Shared is a Backend in Redis that rides out Redis's absence. Conversations then
// go on in the relay's file, and all else fails with [ErrUnavailable]. Whatever
// the file holds, also from before Redis was turned on, moves to Redis when it answers.
type Shared struct {
	redis  *Redis
	file   *File
	log    *log.Logger
	recent recentTurns
	locks  keyLocks // keep a record and its copy in step

	moving sync.RWMutex // held by each operation, and alone by the move to Redis
	away   atomic.Bool
	losses atomic.Uint64 // how often Redis has gone away

	stop     context.CancelFunc
	retrying sync.WaitGroup
}

// OpenShared takes over redis and file. An absent Redis is no error.
func OpenShared(redis *Redis, file *File, logger *log.Logger) (*Shared, error) {
	ctx, stop := context.WithCancel(context.Background())
	s := &Shared{redis: redis, file: file, log: logger, stop: stop, recent: recentTurns{expiry: redis.Expiry}}
	if err := s.catchUp(ctx); err != nil && !s.lost(ctx, err) {
		return nil, errors.Join(fmt.Errorf("open the store in Redis: %w", err), s.Close())
	}
	s.retrying.Go(func() { s.retry(ctx) })
	return s, nil
}

// Close implements [Backend].
func (s *Shared) Close() error {
	s.stop()
	s.retrying.Wait()
	return errors.Join(s.redis.Close(), s.file.Close())
}

// Outages reports whether Redis is away, and how many times it has been.
func (s *Shared) Outages() (away bool, count uint64) { return s.away.Load(), s.losses.Load() }

// Connect returns a new client of the store's Redis, and the prefix of the store's keys.
func (s *Shared) Connect() (client *redis.Client, prefix string) {
	settings, _ := redisSettings(s.redis.URL) // NewRedis has accepted it
	settings.ContextTimeoutEnabled = true
	return redis.NewClient(settings), s.redis.Prefix
}

// lost reports whether err means that Redis is away, and notes it if so.
func (s *Shared) lost(ctx context.Context, err error) bool {
	failure, ok := errors.AsType[*RedisError](err)
	if !ok || ctx.Err() != nil {
		return false
	}
	if !s.away.Swap(true) {
		s.losses.Add(1)
		s.log.Error("Redis is away. Conversations go on locally; whoever needs a stored approval or credential is refused", "err", failure.Cause)
	}
	return true
}

func (s *Shared) retry(ctx context.Context) {
	reported := ""
	for ticks := time.Tick(retryRedis); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !s.away.Load() {
			continue
		}
		switch err := s.catchUp(ctx); {
		case err == nil:
			s.log.Info("Redis is back, and has what was said meanwhile")
		case ctx.Err() == nil && !errors.As(err, new(*RedisError)) && err.Error() != reported:
			reported = err.Error()
			s.log.Error("Redis answers, but the relay cannot return to it", "err", err)
		}
	}
}

// either runs remote or, if Redis is or turns out to be away, local.
func (s *Shared) either(ctx context.Context, remote, local func() error) error {
	s.moving.RLock()
	defer s.moving.RUnlock()
	if !s.away.Load() {
		if err := remote(); !s.lost(ctx, err) {
			return err
		}
	}
	return local()
}

// onRecords is either for a table of records, which may have no local way.
func (s *Shared) onRecords(ctx context.Context, table Table, remote, local func() error) error {
	if !slices.Contains(carryOn, table) {
		local = func() error { return ErrUnavailable }
	}
	return s.either(ctx, remote, local)
}

// Get implements [Backend].
func (s *Shared) Get(ctx context.Context, table Table, key string) (value []byte, err error) {
	err = s.onRecords(ctx, table, func() (err error) {
		value, err = s.redis.Get(ctx, table, key)
		return err
	}, func() (err error) {
		value, err = s.file.Get(ctx, copies, copyKey(table, key))
		return err
	})
	return value, err
}

// Scan implements [Backend].
func (s *Shared) Scan(ctx context.Context, table Table, prefix string, visit func(string, []byte) error) error {
	reached := "" // should Redis go in the middle
	return s.onRecords(ctx, table, func() error {
		return s.redis.Scan(ctx, table, prefix, func(key string, value []byte) error {
			reached = key
			return visit(key, value)
		})
	}, func() error {
		return s.file.Scan(ctx, copies, copyKey(table, prefix), func(key string, value []byte) error {
			if _, key, _ = strings.Cut(key, "/"); key <= reached {
				return nil
			}
			return visit(key, value)
		})
	})
}

// Update implements [Backend].
func (s *Shared) Update(ctx context.Context, table Table, key string, change func([]byte) ([]byte, error)) error {
	defer s.locks.lock(key)()
	return s.onRecords(ctx, table, func() error { return s.updateInRedis(ctx, table, key, change) }, func() error {
		key := copyKey(table, key)
		before, err := s.file.Get(ctx, copies, key)
		if err != nil {
			return err
		}
		if before == nil {
			before = []byte("null")
		}
		if err := s.file.Update(ctx, unsynced, key, ifAbsent(before)); err != nil {
			return err
		}
		return s.file.Update(ctx, copies, key, change)
	})
}

func (s *Shared) updateInRedis(ctx context.Context, table Table, key string, change func([]byte) ([]byte, error)) error {
	var value []byte
	err := s.redis.Update(ctx, table, key, func(old []byte) (_ []byte, err error) {
		value, err = change(old)
		return value, err
	})
	if err != nil || !slices.Contains(carryOn, table) {
		return err
	}
	return s.file.Update(ctx, copies, copyKey(table, key), becomes(value))
}

func becomes(value []byte) func([]byte) ([]byte, error) {
	return func([]byte) ([]byte, error) { return value, nil }
}

func ifAbsent(value []byte) func([]byte) ([]byte, error) {
	return func(old []byte) ([]byte, error) {
		if old != nil {
			return old, nil
		}
		return value, nil
	}
}

// Append implements [Backend].
func (s *Shared) Append(ctx context.Context, table Table, key string, entry []byte, keep int) error {
	return s.either(ctx, func() error {
		err := s.redis.Append(ctx, table, key, entry, keep)
		if err == nil && table == history {
			s.recent.add(key, bytes.Clone(entry))
		}
		return err
	}, func() error { return s.file.Append(ctx, table, key, entry, keep) })
}

// Tail implements [Backend].
func (s *Shared) Tail(ctx context.Context, table Table, key string, visit func([]byte) bool) error {
	var seen [][]byte // Redis hands out entries that are ours to keep
	return s.either(ctx, func() error {
		err := s.redis.Tail(ctx, table, key, func(entry []byte) bool {
			seen = append(seen, entry)
			return visit(entry)
		})
		if err == nil && table == history {
			s.recent.set(key, seen)
		}
		return err
	}, func() error {
		if len(seen) > 0 { // Redis went in the middle, and the newest will do
			return nil
		}
		more := true
		err := s.file.Tail(ctx, table, key, func(entry []byte) bool {
			more = visit(entry)
			return more
		})
		if table == history {
			for _, entry := range s.recent.get(key) {
				more = more && visit(entry)
			}
		}
		return err
	})
}

// Drop implements [Backend].
func (s *Shared) Drop(ctx context.Context, table Table, key string) error {
	return s.either(ctx, func() error {
		if table == history {
			s.recent.drop(key)
		}
		return s.redis.Drop(ctx, table, key)
	}, func() error { return ErrUnavailable })
}
