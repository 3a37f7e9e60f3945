// Package store keeps what must outlive the relay's process.
//
// [Store] offers the operations of our domain, each written once, on top of a
// [Backend] that knows only records and logs.
package store

import (
	"context"
	"encoding/json"
	"fmt"
)

// FormatVersion numbers the layout of tables and values. A change that an older
// relay would misread needs a new number and a migration.
const FormatVersion = 1

// A Table holds one kind of record or log.
type Table string

// A Backend stores bytes. It is safe for concurrent use, and a write is durable
// when its method returns. Keys are not empty and hold no zero byte.
type Backend interface {
	// Get returns a record, or nil if there is none.
	Get(ctx context.Context, table Table, key string) ([]byte, error)
	// Scan visits the records whose keys start with prefix, in order of key.
	// The value is valid only during the visit, which must not use the Backend.
	Scan(ctx context.Context, table Table, prefix string, visit func(key string, value []byte) error) error
	// Update atomically replaces a record with what change makes of it. On both
	// sides nil means none. If change fails nothing is written. It must be quick
	// and not use the Backend, and may be called more than once.
	Update(ctx context.Context, table Table, key string, change func(old []byte) ([]byte, error)) error

	// Append adds entry to a log, and drops all but its last keep entries.
	Append(ctx context.Context, table Table, key string, entry []byte, keep int) error
	// Tail visits a log's entries from the newest, until visit returns false.
	// The entry is valid only during the visit, which must not use the Backend.
	Tail(ctx context.Context, table Table, key string, visit func(entry []byte) bool) error
	// Drop removes a whole log.
	Drop(ctx context.Context, table Table, key string) error

	Close() error
}

// Store is the relay's memory.
type Store struct {
	backend  Backend
	fleeting *Store // nil in the fleeting one itself
	inUse    inUse
}

// New returns a Store that keeps its data in backend.
func New(backend Backend) *Store {
	return &Store{backend: backend, fleeting: &Store{backend: &fleeting{Backend: backend}}}
}

// Close closes the backend.
func (s *Store) Close() error { return s.backend.Close() }

// Shared returns the backend if other relays may be using it, or else nil.
func (s *Store) Shared() *Shared {
	shared, _ := s.backend.(*Shared)
	return shared
}

// records is a table whose values are the JSON of a T. A nil *T means no record.
type records[T any] Table

func (r records[T]) decode(key string, data []byte) (*T, error) {
	if data == nil {
		return nil, nil
	}
	value := new(T)
	if err := json.Unmarshal(data, value); err != nil {
		return nil, fmt.Errorf("the store's record %q in %s is damaged, so restore the store from a backup: %w", key, r, err)
	}
	return value, nil
}

func (r records[T]) get(ctx context.Context, s *Store, key string) (*T, error) {
	data, err := s.backend.Get(ctx, Table(r), key)
	if err != nil {
		return nil, err
	}
	return r.decode(key, data)
}

func (r records[T]) list(ctx context.Context, s *Store, prefix string) ([]T, error) {
	var all []T
	err := s.backend.Scan(ctx, Table(r), prefix, func(key string, data []byte) error {
		value, err := r.decode(key, data)
		if value != nil {
			all = append(all, *value)
		}
		return err
	})
	return all, err
}

func (r records[T]) update(ctx context.Context, s *Store, key string, change func(old *T) (*T, error)) error {
	return s.backend.Update(ctx, Table(r), key, func(data []byte) ([]byte, error) {
		value, err := r.decode(key, data)
		if err == nil {
			value, err = change(value)
		}
		if err != nil || value == nil {
			return nil, err
		}
		return json.Marshal(value)
	})
}

// put stores value, or removes the record if value is nil.
func (r records[T]) put(ctx context.Context, s *Store, key string, value *T) error {
	return r.update(ctx, s, key, func(*T) (*T, error) { return value, nil })
}
