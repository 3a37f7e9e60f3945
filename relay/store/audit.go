package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// MaxAuditEntries is how many entries each part of the audit log keeps.
const MaxAuditEntries = 100_000

const auditTable Table = "audit"

// An AuditPart drops its own oldest entries, and never the other part's.
type AuditPart string

// The parts of the audit log.
const (
	AuditMain AuditPart = "all"
	AuditBulk AuditPart = "bulk" // what is repeated in great numbers
)

// An AuditEntry says who did what, and to which robot.
type AuditEntry struct {
	At       time.Time `json:"at"`
	Operator string    `json:"operator"`
	From     string    `json:"from,omitempty"`
	Action   string    `json:"action"`
	Robot    string    `json:"robot,omitempty"`
	Detail   string    `json:"detail,omitempty"`
}

// AppendAudit adds to one part of the audit log.
func (s *Store) AppendAudit(ctx context.Context, part AuditPart, entry AuditEntry) error {
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return s.backend.Append(ctx, auditTable, string(part), data, MaxAuditEntries)
}

// Audit returns up to limit entries of both parts from before a time, newest first.
func (s *Store) Audit(ctx context.Context, before time.Time, limit int) ([]AuditEntry, error) {
	entries := []AuditEntry{}
	for _, part := range []AuditPart{AuditBulk, AuditMain} {
		var damaged error
		enough := len(entries) + limit
		err := s.backend.Tail(ctx, auditTable, string(part), func(data []byte) bool {
			var entry AuditEntry
			if damaged = json.Unmarshal(data, &entry); damaged == nil && entry.At.Before(before) {
				entries = append(entries, entry)
			}
			return damaged == nil && len(entries) < enough
		})
		if err := errors.Join(err, damaged); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(entries, func(a, b AuditEntry) int { return b.At.Compare(a.At) })
	return entries[:min(len(entries), limit)], nil
}
