package store

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"
)

// catchUp moves all that the file holds to Redis, and ends the outage. Each step
// can be repeated, so a failure or a crash in the middle loses and doubles nothing.
func (s *Shared) catchUp(ctx context.Context) error {
	if err := s.redis.probe(ctx); err != nil {
		return err
	}
	s.moving.Lock()
	defer s.moving.Unlock()
	items, err := s.file.contents(metaTable, copies)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, it := range items {
		if ctx.Err() != nil {
			group.Go(ctx.Err)
			break
		}
		group.Go(func() error {
			if it.isLog {
				return s.moveLog(ctx, it.table, it.key)
			}
			return s.moveRecord(ctx, it.table, it.key)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.away.Store(false)
	return nil
}

func (s *Shared) moveRecord(ctx context.Context, table Table, key string) error {
	value, err := s.file.Get(ctx, table, key)
	switch {
	case err != nil:
	case table == unsynced:
		err = s.mergeCopy(ctx, key, value)
	case slices.Contains(carryOn, table): // from before Redis was turned on
		err = s.updateInRedis(ctx, table, key, func(theirs []byte) ([]byte, error) { return merge(nil, value, theirs) })
	default:
		err = s.redis.Update(ctx, table, key, ifAbsent(value))
	}
	if err != nil {
		return err
	}
	return s.file.Update(ctx, table, key, becomes(nil))
}

func (s *Shared) mergeCopy(ctx context.Context, copyKey string, before []byte) error {
	ours, err := s.file.Get(ctx, copies, copyKey)
	if err != nil {
		return err
	}
	table, key, _ := strings.Cut(copyKey, "/")
	return s.updateInRedis(ctx, Table(table), key, func(theirs []byte) ([]byte, error) { return merge(before, ours, theirs) })
}

func (s *Shared) moveLog(ctx context.Context, table Table, key string) error {
	ours, err := lastEntries(ctx, s.file, table, key, -1)
	if err != nil {
		return err
	}
	theirs, err := lastEntries(ctx, s.redis, table, key, len(ours))
	if err != nil {
		return err
	}
	// Redis has the first of ours already if it took a write and then failed to say so.
	for !slices.EqualFunc(theirs, ours[:len(theirs)], bytes.Equal) {
		theirs = theirs[1:]
	}
	if err := s.redis.appendAll(ctx, table, key, ours[len(theirs):], 0); err != nil {
		return err
	}
	if err := s.file.Drop(ctx, table, key); err != nil || table != history {
		return err
	}
	for _, entry := range ours {
		s.recent.add(key, entry)
	}
	return nil
}

// lastEntries returns the end of a log, oldest first. A negative n means all of it.
func lastEntries(ctx context.Context, b Backend, table Table, key string, n int) (entries [][]byte, err error) {
	err = b.Tail(ctx, table, key, func(entry []byte) bool {
		entries = append(entries, bytes.Clone(entry))
		return len(entries) != n
	})
	slices.Reverse(entries)
	return entries, err
}

// An item is a record or a log.
type item struct {
	table Table
	key   string
	isLog bool
}

// contents lists what the file holds outside some tables.
func (f *File) contents(except ...Table) (items []item, err error) {
	err = f.read(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			table := Table(name)
			if slices.Contains(except, table) {
				return nil
			}
			return bucket.ForEach(func(k, _ []byte) error {
				key, _, isLog := bytes.Cut(k, []byte{0})
				if it := (item{table, string(key), isLog}); len(items) == 0 || items[len(items)-1] != it {
					items = append(items, it)
				}
				return nil
			})
		})
	})
	return items, err
}
