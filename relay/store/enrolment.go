package store

import (
	"context"
	"errors"
	"time"
)

// An Enrolment is a robot that has a credential of its own, or a code to get one.
type Enrolment struct {
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
	// Code is set until the robot joins, and Token, a hash, from then on.
	Code  *Credential `json:"code,omitempty"`
	Token []byte      `json:"token,omitempty"`
}

const enrolments records[Enrolment] = "enrolments"

// Enrolment returns the robot of that name, or nil.
func (s *Store) Enrolment(ctx context.Context, name string) (*Enrolment, error) {
	return enrolments.get(ctx, s, name)
}

// ChangeEnrolment atomically replaces a record; see [Backend.Update].
func (s *Store) ChangeEnrolment(ctx context.Context, name string, change func(old *Enrolment) (*Enrolment, error)) error {
	return enrolments.update(ctx, s, name, change)
}

// HasEnrolments reports whether any robot is enrolled.
func (s *Store) HasEnrolments(ctx context.Context) (bool, error) {
	found := errors.New("found one")
	err := s.backend.Scan(ctx, Table(enrolments), "", func(string, []byte) error { return found })
	if errors.Is(err, found) {
		return true, nil
	}
	return false, err
}

const keys records[[]byte] = "keys"

// Key returns the relay's private key of that name. The first to ask, on any node, gets its own fresh one.
func (s *Store) Key(ctx context.Context, name string, fresh []byte) (key []byte, err error) {
	err = keys.update(ctx, s, name, func(old *[]byte) (*[]byte, error) {
		if key = fresh; old != nil {
			key = *old
		}
		return &key, nil
	})
	return key, err
}
