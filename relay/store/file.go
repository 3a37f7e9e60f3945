package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"go.etcd.io/bbolt"
)

// File is a Backend in one bbolt file, with a bucket for each table. A log's
// entries are keyed by the log's key, a zero byte and a big-endian number.
type File struct {
	// OneHeader says that the file's other header was spoilt, as by a power cut in
	// mid-write. If that was the later one, the last commit is undone.
	OneHeader bool

	db      *bbolt.DB
	commits committer
}

// Close implements [Backend].
func (f *File) Close() error { return f.db.Close() }

func (f *File) read(read func(*bbolt.Tx) error) error {
	return guarded(func() error { return f.db.View(read) })
}

// view calls read with the table's bucket, unless nothing was ever written to it.
func (f *File) view(table Table, read func(bucket) error) error {
	return f.read(func(tx *bbolt.Tx) error {
		name := []byte(table)
		if b := tx.Bucket(name); b != nil {
			return read(bucket{b, name})
		}
		return nil
	})
}

// A bucket is a table within one transaction.
type bucket struct {
	*bbolt.Bucket
	name []byte
}

func (b bucket) get(key []byte) ([]byte, error) {
	value, err := unseal(b.name, key, b.Get(key))
	return bytes.Clone(value), err
}

func (b bucket) put(key, value []byte) error { return b.Put(key, seal(b.name, key, value)) }

// Get implements [Backend].
func (f *File) Get(_ context.Context, table Table, key string) (value []byte, err error) {
	err = f.view(table, func(b bucket) (err error) {
		value, err = b.get([]byte(key))
		return err
	})
	return value, err
}

// Scan implements [Backend].
func (f *File) Scan(_ context.Context, table Table, prefix string, visit func(string, []byte) error) error {
	return f.view(table, func(b bucket) error {
		c := b.Cursor()
		for k, sealed := c.Seek([]byte(prefix)); k != nil && bytes.HasPrefix(k, []byte(prefix)); k, sealed = c.Next() {
			value, err := unseal(b.name, k, sealed)
			if err == nil {
				err = visit(string(k), value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Update implements [Backend].
func (f *File) Update(_ context.Context, table Table, key string, change func([]byte) ([]byte, error)) error {
	return f.commits.write(&write{table: table, apply: func(b bucket) error {
		value, err := b.get([]byte(key))
		if err == nil {
			value, err = change(value)
		}
		switch {
		case err != nil:
			return err
		case value == nil:
			return b.Delete([]byte(key))
		default:
			return b.put([]byte(key), value)
		}
	}})
}

// Append implements [Backend].
func (f *File) Append(_ context.Context, table Table, key string, entry []byte, keep int) error {
	log, next := logPrefix(key), uint64(1)
	return f.commits.write(&write{table: table, apply: func(b bucket) error {
		if k, _ := log.newest(b.Cursor()); log.holds(k) {
			next += log.number(k)
		}
		return b.put(binary.BigEndian.AppendUint64(logPrefix(key), next), entry)
	}, prune: func(b bucket) error {
		if next <= uint64(keep) {
			return nil
		}
		return log.dropThrough(b, next-uint64(keep))
	}})
}

// Tail implements [Backend].
func (f *File) Tail(_ context.Context, table Table, key string, visit func([]byte) bool) error {
	return f.view(table, func(b bucket) error {
		log, c := logPrefix(key), b.Cursor()
		for k, sealed := log.newest(c); log.holds(k); k, sealed = c.Prev() {
			if entry, err := unseal(b.name, k, sealed); err != nil || !visit(entry) {
				return err
			}
		}
		return nil
	})
}

// Drop implements [Backend].
func (f *File) Drop(_ context.Context, table Table, key string) error {
	return f.commits.write(&write{table: table, prune: func(b bucket) error { return logPrefix(key).dropThrough(b, ^uint64(0)) }})
}

// A prefix starts the keys of one log's entries.
type prefix []byte

func logPrefix(key string) prefix { return append([]byte(key), 0) }

func (p prefix) holds(key []byte) bool { return bytes.HasPrefix(key, p) }

func (p prefix) number(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(p):]) }

// newest moves c to the last key before the end of the log, which is another
// log's if this one is empty.
func (p prefix) newest(c *bbolt.Cursor) (key, value []byte) {
	if k, _ := c.Seek(append(slices.Clip(p), 0xff)); k == nil {
		return c.Last()
	}
	return c.Prev()
}

func (p prefix) dropThrough(b bucket, last uint64) error {
	c := b.Cursor()
	// Seek anew each time: Next after Delete skips a key.
	for k, _ := c.Seek(p); p.holds(k) && p.number(k) <= last; k, _ = c.Seek(p) {
		if err := c.Delete(); err != nil {
			return err
		}
	}
	return nil
}
