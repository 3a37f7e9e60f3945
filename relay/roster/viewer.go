package roster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/protocol"
)

const (
	// MaxViewers is how many feeds one robot has at a time.
	MaxViewers = 100
	// poseBacklog is how far a viewer may be behind and still be sent poses, which soon go stale.
	poseBacklog = 4 << 10
)

// An Event is one message of a robot's feed.
type Event struct {
	Type     string         `json:"type" jsonschema:"One of robot, transcript, entry, pose and error. It says which other field is set."`
	Robot    *Detail        `json:"robot,omitempty"`
	Steering bool           `json:"steering,omitempty" jsonschema:"Beside robot: this feed holds the controls."`
	Entries  []Entry        `json:"transcript,omitempty" jsonschema:"Replaces every earlier entry."`
	Entry    *Entry         `json:"entry,omitempty"`
	Pose     *protocol.Pose `json:"pose,omitempty"`
	Error    string         `json:"error,omitempty"`
}

// JSON encodes the event.
func (e Event) JSON() []byte {
	data, _ := json.Marshal(e) // its numbers came from JSON, so they are finite
	return data
}

// A Sink takes a viewer's events without ever waiting.
type Sink interface {
	Send(text []byte) error
	Backlog() int
}

// A Viewer is one operator's feed of one robot.
type Viewer struct {
	// Changed receives when the robot's Detail may have changed.
	Changed chan struct{}

	member   *Member
	operator string
	sink     Sink
	lapse    *time.Timer // while it steers
	closed   bool
}

// Watch sends sink the transcript, then each entry and pose, until the viewer is closed.
func (m *Member) Watch(ctx context.Context, operator string, sink Sink) (*Viewer, error) {
	m.disk.Lock()
	defer m.disk.Unlock()
	stored, err := m.stored(ctx, feedEntries)
	if err != nil { // which must not keep an operator from the controls
		m.roster.Log.Error("Could not read a transcript", "robot", m.name, "err", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.viewers) == MaxViewers {
		return nil, fmt.Errorf("%w: this robot already has %d viewers", ErrUnable, MaxViewers)
	}
	_ = sink.Send(Event{Type: "transcript", Entries: m.withUnsaved(stored, feedEntries)}.JSON())
	v := &Viewer{Changed: make(chan struct{}, 1), member: m, operator: operator, sink: sink}
	if m.viewers = append(m.viewers, v); len(m.viewers) == 1 {
		m.tell(protocol.Watch{On: true})
	}
	m.changed()
	return v, nil
}

// Close ends the feed, and its hold on the controls.
func (v *Viewer) Close() {
	m := v.member
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.controls.steering == v {
		m.stopSteering()
	}
	v.closed = true
	if m.viewers = slices.DeleteFunc(m.viewers, func(other *Viewer) bool { return other == v }); len(m.viewers) == 0 {
		m.tell(protocol.Watch{On: false})
	}
	m.changed()
}

// publish sends an event to every viewer. The caller holds mu.
func (m *Member) publish(event Event) {
	if len(m.viewers) == 0 {
		return
	}
	data := event.JSON()
	for _, v := range m.viewers {
		if event.Pose == nil || v.sink.Backlog() < poseBacklog {
			_ = v.sink.Send(data) // a failure ends that feed
		}
	}
}

// changed signals every viewer. The caller holds mu.
func (m *Member) changed() {
	for _, v := range m.viewers {
		nudge.Send(v.Changed)
	}
}
