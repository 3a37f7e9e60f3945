package roster

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/turn"
)

// An Entry is one line of a transcript.
type Entry struct {
	At      time.Time        `json:"at"`
	Kind    Kind             `json:"kind" jsonschema:"One of heard, said, emotion, tool_start, tool_end, command, task, task_end, end, abort and timing."`
	Run     string           `json:"run,omitempty" jsonschema:"The turn that it belongs to."`
	Text    string           `json:"text,omitempty" jsonschema:"The words, or the name of the emotion, tool, action or task. A reply may come as many entries."`
	By      string           `json:"by,omitempty" jsonschema:"The operator behind a command."`
	Args    string           `json:"args,omitempty"`
	Result  string           `json:"result,omitempty"`
	Failed  bool             `json:"failed,omitempty"`
	Picture string           `json:"picture,omitempty" jsonschema:"The id of the picture that a command took."`
	Stages  []protocol.Stage `json:"stages,omitempty"`
}

// Kind says what an Entry tells.
type Kind string

// The kinds of Entry.
const (
	KindHeard     Kind = "heard"
	KindSaid      Kind = "said"
	KindEmotion   Kind = "emotion"
	KindToolStart Kind = "tool_start"
	KindToolEnd   Kind = "tool_end"
	KindCommand   Kind = "command"
	KindTask      Kind = "task"
	KindTaskEnd   Kind = "task_end"
	KindEnd       Kind = "end"
	KindAbort     Kind = "abort"
	KindTiming    Kind = "timing"
)

var kinds = map[turn.Kind]Kind{
	turn.Heard: KindHeard, turn.Felt: KindEmotion, turn.ToolStarted: KindToolStart, turn.ToolEnded: KindToolEnd,
	turn.TaskSpawned: KindTask, turn.TaskEnded: KindTaskEnd, turn.Ended: KindEnd, turn.Aborted: KindAbort,
}

const (
	maxEntryChars = 8000
	// maxUnsaved is how many entries one robot may add between two saves.
	maxUnsaved = 1000
)

// talk is the part of a transcript that is not stored yet.
type talk struct {
	unsaved []Entry
	speech  []byte // the text of the last of them while that is a reply, which grows piece by piece

	seq             uint64 // of the last event
	run             string // the live one
	heardAt, lastAt time.Time
	firstText       time.Duration
}

// onEvent runs for every piece of every reply, so with no viewer it does little.
func (m *Member) onEvent(e turn.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := &m.talk
	t.seq, t.lastAt = e.Seq, e.At
	entry := Entry{At: e.At, Kind: kinds[e.Kind], Run: e.Run, Text: e.Text}
	switch e.Kind {
	case turn.Said:
		entry.Kind = KindSaid
		m.recordSpeech(entry)
		return
	case turn.Heard:
		t.heardAt = e.At
	case turn.Started:
		t.run, t.firstText = e.Run, 0
	case turn.TaskEnded:
		entry.Text, entry.Failed = string(e.Outcome), e.Outcome != agent.OutcomeOK
	case turn.Ended, turn.Aborted:
		if !strings.HasPrefix(e.Run, protocol.PushedRunPrefix) {
			m.roster.Meter.Turn(e.Kind == turn.Ended, t.firstText)
		}
		if t.run = ""; e.Kind == turn.Ended {
			entry.Text = "" // it has been said
		}
	}
	if entry.Kind != "" {
		m.record(entry)
	}
	m.changed()
}

func (m *Member) recordSpeech(piece Entry) {
	t := &m.talk
	if t.firstText == 0 {
		t.firstText = piece.At.Sub(t.heardAt)
		m.changed()
	}
	if len(t.speech) > 0 && len(t.speech) < maxEntryChars {
		m.publishEntry(piece)
	} else if !m.record(piece) {
		return
	}
	t.speech = append(t.speech, piece.Text...)
}

func (m *Member) publishEntry(entry Entry) {
	if len(m.viewers) > 0 {
		shown := entry // so that entry stays off the heap
		m.publish(Event{Type: "entry", Entry: &shown})
	}
}

// record shows an entry to the viewers and reports whether it is also kept. The caller holds mu.
func (m *Member) record(entry Entry) (kept bool) {
	entry.Text = clip(entry.Text, maxEntryChars)
	m.publishEntry(entry)
	t := &m.talk
	t.endSpeech()
	if m.roster.Retention == 0 || len(t.unsaved) == maxUnsaved || !m.settings().Transcripts {
		return false
	}
	if t.unsaved = append(t.unsaved, entry); len(t.unsaved) == 1 {
		m.roster.markUnsaved(m)
	}
	return true
}

func (t *talk) endSpeech() {
	if len(t.speech) > 0 {
		t.unsaved[len(t.unsaved)-1].Text, t.speech = string(t.speech), nil
	}
}

// Commanded implements [fleet.Observer].
func (r *Roster) Commanded(robot *fleet.Robot, command fleet.Command, result agent.Result) {
	r.Meter.Command(command.Source, result.Failed)
	if m := r.Of(robot); m != nil {
		m.recordCommand(command.By, strings.TrimPrefix(command.Tool, skill.Prefix), command.Args, result)
	}
}

func (m *Member) recordCommand(by, action string, args json.RawMessage, result agent.Result) {
	entry := Entry{
		At: time.Now(), Kind: KindCommand, Text: clip(action, maxNameChars), By: by,
		Args: clip(string(args), maxEntryChars), Result: clip(result.Text, maxEntryChars), Failed: result.Failed,
	}
	if result.Image != nil && m.Settings().Transcripts {
		entry.Picture = m.roster.album.add(m, result.Image)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if by == "" {
		entry.Run = m.talk.run
	}
	m.record(entry)
}
