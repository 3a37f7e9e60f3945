package store

import (
	"context"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/relay/venue"
)

// The console's settings are one record, so that a change can be checked against all the rest.
const sheets records[venue.Sheet] = "venue"

const consoleSheet = "console"

// Sheet returns the settings and personas that were made in the console.
func (s *Store) Sheet(ctx context.Context) (venue.Sheet, error) {
	sheet, err := sheets.get(ctx, s, consoleSheet)
	if sheet == nil {
		return venue.Sheet{}, err
	}
	if shared := s.Shared(); shared != nil && !shared.away.Load() {
		// A write leaves a copy in this relay's file, so the rules hold should it restart while Redis is away.
		_ = s.backend.Update(ctx, Table(sheets), consoleSheet, func(same []byte) ([]byte, error) { return same, nil })
	}
	return *sheet, nil
}

// ChangeSheet atomically changes what Sheet returns; see [Backend.Update].
func (s *Store) ChangeSheet(ctx context.Context, change func(*venue.Sheet) error) error {
	if shared := s.Shared(); shared != nil && shared.away.Load() {
		return fmt.Errorf("no other relay would hear of the change: %w", ErrUnavailable)
	}
	return sheets.update(ctx, s, consoleSheet, func(sheet *venue.Sheet) (*venue.Sheet, error) {
		if sheet == nil {
			sheet = new(venue.Sheet)
		}
		return sheet, change(sheet)
	})
}

// Counts are one robot's on one day.
type Counts struct {
	Turns    int `json:"turns,omitempty" jsonschema:"Messages that went to the agent."`
	Refused  int `json:"refused,omitempty" jsonschema:"Messages that came after the budget was spent."`
	Visitors int `json:"visitors,omitempty"`
}

// Plus returns the sum.
func (c Counts) Plus(more Counts) Counts {
	return Counts{c.Turns + more.Turns, c.Refused + more.Refused, c.Visitors + more.Visitors}
}

// Usage is a robot's counts by the venue's date, as in 2027-01-04.
type Usage map[string]Counts

const usages records[Usage] = "usage"

// Usage returns a robot's, by its id in the roster.
func (s *Store) Usage(ctx context.Context, robot string) (Usage, error) {
	usage, err := usages.get(ctx, s, robot)
	if usage == nil {
		return Usage{}, err
	}
	return *usage, nil
}

// ChangeUsage atomically changes a robot's usage; see [Backend.Update].
func (s *Store) ChangeUsage(ctx context.Context, robot string, change func(Usage)) error {
	return usages.update(ctx, s, robot, func(usage *Usage) (*Usage, error) {
		if usage == nil {
			usage = &Usage{}
		}
		change(*usage)
		return usage, nil
	})
}

// DropUsage removes a robot's usage.
func (s *Store) DropUsage(ctx context.Context, robot string) error {
	return usages.put(ctx, s, robot, nil)
}

// An Incident is a trouble of which a webhook has been told.
type Incident struct {
	Robot  string    `json:"robot"`
	ID     string    `json:"id" jsonschema:"The robot's."`
	Kind   string    `json:"kind" jsonschema:"One of offline, deaf, overheating, stopped and budget."`
	Detail string    `json:"detail,omitempty"`
	Since  time.Time `json:"since"`
	// Ended is set once the recovery has been told too. The record then stays a while, to know a repeat.
	Ended   time.Time `json:"ended,omitzero"`
	Repeats int       `json:"repeats,omitempty" jsonschema:"How often it has come back within a day of ending."`
}

// Alerts is what the webhooks know.
type Alerts struct {
	Incidents []Incident `json:"incidents"`
	Failure   string     `json:"failure,omitempty" jsonschema:"Why a webhook is not taking its messages."`
}

const alerts records[Alerts] = "alerts"

// Alerts returns what PutAlerts was last given.
func (s *Store) Alerts(ctx context.Context) (Alerts, error) {
	told, err := alerts.get(ctx, s, "told")
	if told == nil {
		return Alerts{Incidents: []Incident{}}, err
	}
	return *told, nil
}

// PutAlerts is for the relay that leads.
func (s *Store) PutAlerts(ctx context.Context, told Alerts) error {
	return alerts.put(ctx, s, "told", &told)
}
