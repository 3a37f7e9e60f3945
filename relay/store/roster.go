package store

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
)

// A Sighting is what is remembered of a robot while it is away.
type Sighting struct {
	ID           string             `json:"id"`
	Name         string             `json:"name"`
	Conversation agent.Conversation `json:"conversation"`
	Anonymous    bool               `json:"anonymous,omitempty"`
	Enrolled     bool               `json:"enrolled,omitempty"`
	Plain        bool               `json:"plain,omitempty"`
	Model        string             `json:"model,omitempty"`
	Version      string             `json:"version,omitempty"`
	Groups       []string           `json:"groups,omitempty"`
	LastSeen     time.Time          `json:"lastSeen"`
	// Days are those for which a transcript is stored, oldest first.
	Days []Day `json:"days,omitempty"`
}

const sightings records[Sighting] = "roster"

// Sightings lists every robot that is remembered.
func (s *Store) Sightings(ctx context.Context) ([]Sighting, error) { return sightings.list(ctx, s, "") }

// Sighting returns what is remembered of a robot, or nil.
func (s *Store) Sighting(ctx context.Context, id string) (*Sighting, error) {
	return sightings.get(ctx, s, id)
}

// ChangeSighting atomically replaces a record; see [Backend.Update]. Change must leave old as it is.
// A record that would stay the same is not written, which spares a talking robot's saves a commit.
func (s *Store) ChangeSighting(ctx context.Context, id string, change func(old *Sighting) *Sighting) error {
	if old, err := s.Sighting(ctx, id); err == nil && old != nil {
		if changed := change(old); changed != nil && changed.Equal(*old) {
			return nil
		}
	}
	return sightings.update(ctx, s, id, func(old *Sighting) (*Sighting, error) { return change(old), nil })
}

// Equal reports whether two sightings would be stored alike.
func (s Sighting) Equal(other Sighting) bool {
	same := s.LastSeen.Equal(other.LastSeen) && slices.Equal(s.Groups, other.Groups) && slices.Equal(s.Days, other.Days)
	s.LastSeen, s.Groups, s.Days = other.LastSeen, other.Groups, other.Days
	return same && reflect.DeepEqual(s, other)
}

// MaxTranscriptPages is how many pages of one robot's day are kept.
const MaxTranscriptPages = 10_000

const transcripts Table = "transcripts"

// A Day is a number of days since 1970, in UTC. Transcripts are stored by the day, so that they can expire.
type Day int32

// DayOf returns the day of a time.
func DayOf(t time.Time) Day { return Day(t.Unix() / (24 * 60 * 60)) }

func (d Day) key(robot string) string { return robot + "/" + strconv.Itoa(int(d)) }

// AppendTranscript adds a page, in the roster's own encoding, to a robot's day.
func (s *Store) AppendTranscript(ctx context.Context, robot string, day Day, page []byte) error {
	return s.backend.Append(ctx, transcripts, day.key(robot), page, MaxTranscriptPages)
}

// TailTranscript visits the pages of a robot's day; see [Backend.Tail].
func (s *Store) TailTranscript(ctx context.Context, robot string, day Day, visit func(page []byte) bool) error {
	return s.backend.Tail(ctx, transcripts, day.key(robot), visit)
}

// DropTranscript removes a robot's day.
func (s *Store) DropTranscript(ctx context.Context, robot string, day Day) error {
	return s.backend.Drop(ctx, transcripts, day.key(robot))
}
