package turn

import (
	"slices"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
)

// An Event is one thing that happened in a session.
type Event struct {
	Seq     uint64 // from 1, without gaps
	At      time.Time
	Kind    Kind
	Run     string        // empty for Idled, TaskEnded and Offered
	Text    string        // see Kind
	ID      string        // see Kind
	Outcome agent.Outcome // of TaskEnded
}

// Kind says what happened, and so what an Event's Text and ID hold.
type Kind uint8

// A run is Started, then any of the next five, then one of Ended and Aborted.
// Runs never overlap.
const (
	Started     Kind = iota + 1
	Said             // Text is the next piece of the reply
	Felt             // Text is one of protocol.Emotions
	ToolStarted      // Text is the tool's name
	ToolEnded        // Text is the tool's name
	TaskSpawned      // Text is the label and ID the task's
	Ended            // Text is the whole reply
	Aborted          // Text is the reason, which the user may hear

	Heard     // Text is the user's message; its run starts now or waits its turn
	Idled     // the client has finished speaking, and no run is live
	TaskEnded // ID is the task's, and Text its result, which was also the run just before
	Offered   // ID is a notice that has just been told; see Session.Delivered
)

// The log holds a long reply, so that a client can catch up after a drop.
const (
	maxLogEvents = 1024
	maxLogBytes  = 256 << 10
	// maxLogAge is longer than a client can be away and still have runs start for it.
	maxLogAge = time.Minute
)

// An eventLog numbers events and keeps the latest.
type eventLog struct {
	events []keptEvent
	bytes  int
	last   uint64
}

// A keptEvent is less than half the size of an Event, which counts since the
// logs are most of a busy relay's memory.
type keptEvent struct {
	text    string
	subject *subject // shared by the pieces of a reply
	at      int64    // Unix nanoseconds
	kind    Kind
}

type subject struct {
	run, id string
	outcome agent.Outcome
}

func (l *eventLog) add(e Event) Event {
	l.last++
	e.Seq, e.At = l.last, time.Now()
	if len(l.events) == maxLogEvents || l.bytes+len(e.Text) > maxLogBytes {
		l.dropOlderHalf()
	}
	if e.Kind == Started {
		l.dropBefore(e.At.Add(-maxLogAge))
	}
	kept := keptEvent{text: e.Text, at: e.At.UnixNano(), kind: e.Kind}
	if about, n := (subject{e.Run, e.ID, e.Outcome}), len(l.events); n > 0 && *l.events[n-1].subject == about {
		kept.subject = l.events[n-1].subject
	} else {
		kept.subject = new(about)
	}
	l.events = append(l.events, kept)
	l.bytes += len(e.Text)
	return e
}

// dropOlderHalf makes room in one move, which keeps add's cost constant.
func (l *eventLog) dropOlderHalf() {
	n := 0
	for ; n < len(l.events) && (len(l.events)-n > maxLogEvents/2 || l.bytes > maxLogBytes/2); n++ {
		l.bytes -= len(l.events[n].text)
	}
	l.events = slices.Delete(l.events, 0, n)
}

// dropBefore keeps the log of a session that is never quiet from filling up.
func (l *eventLog) dropBefore(limit time.Time) {
	n := 0
	for ; n < len(l.events) && l.events[n].at < limit.UnixNano(); n++ {
		l.bytes -= len(l.events[n].text)
	}
	if n > 0 {
		l.events = slices.Clone(l.events[n:]) // which frees the room of a long reply too
	}
}

// after returns the kept events that follow seq.
func (l *eventLog) after(seq uint64) []Event {
	missed := int(min(l.last-min(seq, l.last), uint64(len(l.events))))
	events := make([]Event, missed)
	for i, e := range l.events[len(l.events)-missed:] {
		events[i] = Event{
			Seq: l.last - uint64(missed-1-i), At: time.Unix(0, e.at), Kind: e.kind,
			Run: e.subject.run, Text: e.text, ID: e.subject.id, Outcome: e.subject.outcome,
		}
	}
	return events
}
