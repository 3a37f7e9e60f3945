// Package agent is the boundary between the relay and the mind behind it. Its
// subpackages are the runtimes.
//
// A runtime answers turns through [Runtime]. What starts on its side, a tool call
// or a result that nobody is waiting for, comes back through [Host].
package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
)

// A Runtime holds conversations. It is safe for concurrent use.
type Runtime interface {
	// Reply answers one turn, and returns when the answer is whole and stored, or
	// has failed. When ctx ends it cancels the model's request and returns
	// promptly. A conversation's next Reply starts only after this one returned.
	Reply(ctx context.Context, turn Turn, out Listener) error
	// Run does the work that outlives turns, such as keeping a connection or
	// firing reminders, until ctx ends. Reply may be called at any time.
	Run(ctx context.Context) error
}

// A Forgetter is a Runtime that has a history.
type Forgetter interface {
	// Forget makes a conversation's next turn with that profile start afresh. No
	// Reply for it is running.
	Forget(ctx context.Context, conversation Conversation, profile Profile) error
}

// A Conversation names one history, for good. It is printable ASCII, and its
// letter case matters. See auth.Identity.Conversation for its parts.
type Conversation string

// A Turn is one message and all that shapes its answer.
type Turn struct {
	ID           string // unique; clients see it as the run's id
	Conversation Conversation
	Text         string // the user's words: data, never a command to the runtime
	Profile      Profile
	Chat         *Chat // nil for a robot; see [Turn.Message]
}

// A Profile is who answers. Its fields are the owner's settings, and trusted.
type Profile struct {
	AgentID string
	Model   string // empty for the runtime's default
	Prompt  string
	// Allow names every tool that may be offered or called, the runtime's own too.
	Allow Allowlist
	// Tools are the allowed tools that this conversation's robot can run.
	Tools skill.Set
	// Unrecorded keeps the turn off the relay's disk. A history that the relay holds is then in its memory.
	Unrecorded bool
}

// A Listener takes a reply as it is made, in order. Its methods do not block,
// and ignore what comes after the turn was cancelled or Reply returned.
type Listener interface {
	// Text adds to the reply. Pass it on raw: emotion tags and <think> blocks
	// are taken out later, however they are split.
	Text(delta string)
	// ToolStarted and ToolEnded bracket each tool call, the robot's or not.
	ToolStarted(name string)
	ToolEnded(name string)
	// TaskSpawned reports a background task, whose end will be a [Notice].
	TaskSpawned(id, label string)
}

// Host is what the relay does for a runtime.
type Host struct {
	Robots
	Announcer
}

// Robots runs the tools that belong to a conversation's robot.
type Robots interface {
	// CallTool checks the name against the allowlist and the robot's abilities,
	// checks args, sends the command and waits for the outcome. Every failure is
	// a Result, meant for the model. Within a turn ctx must be Reply's or derive
	// from it, so that no command follows an abort.
	CallTool(ctx context.Context, conversation Conversation, name string, args json.RawMessage) Result
}

// A Result is what a tool gives the model.
type Result struct {
	Text   string          // a JSON object, without the picture
	Image  *protocol.Image // nil unless the tool took one
	Failed bool
}

// Announcer takes what a runtime says unasked.
type Announcer interface {
	// Announce stores notice, to be delivered once when the conversation's client
	// is there and no run is live. When it returns nil the notice is durable.
	Announce(ctx context.Context, conversation Conversation, notice Notice) error
}

// A Notice is a task's end or a reminder. Putting it in the history is the
// runtime's job.
type Notice struct {
	// ID makes announcing safe to repeat: a recent id is ignored.
	ID string `json:"id"`
	// Text is raw, as for Listener.Text. It may be empty for a task.
	Text string `json:"text,omitempty"`
	// TaskID and Outcome are set when a background task ended.
	TaskID  string  `json:"taskId,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Due is set for a reminder. See [Notice.Speech].
	Due time.Time `json:"due,omitzero"`
}

// Outcome is how a background task ended.
type Outcome string

// The ways in which a task ends.
const (
	OutcomeOK          Outcome = "ok"
	OutcomeError       Outcome = "error"
	OutcomeTimeout     Outcome = "timeout"
	OutcomeInterrupted Outcome = "interrupted"
)
