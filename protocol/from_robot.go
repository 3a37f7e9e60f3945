package protocol

import "encoding/json"

var fromRobot = decoders(
	decoderOf[Hello]().withLists(),
	decoderOf[Message](),
	decoderOf[Interrupt](),
	decoderOf[StateChange](),
	decoderOf[Ping](),
	decoderOf[RobotResult](),
	decoderOf[MediaState](),
	decoderOf[MediaOffer](),
	decoderOf[PicturePart](),
	decoderOf[Pose](),
	decoderOf[Vitals]().withLists(),
	decoderOf[TurnTiming]().withLists(),
	decoderOf[VisitorArrived](),
	decoderOf[VisitorLeft](),
)

// Hello starts a session, or resumes the one that SessionID names.
type Hello struct {
	SessionID string    `json:"sessionId,omitempty"`
	AuthToken string    `json:"authToken,omitempty"`
	Features  []Feature `json:"features,omitempty"`
	// Robot is absent from clients that know only the documented fields.
	Robot  *Robot  `json:"robot,omitempty"`
	Resume *Resume `json:"resume,omitempty"`
}

// Robot is what a robot says of itself.
type Robot struct {
	Model   string `json:"model,omitempty"`   // such as "Reachy Mini"
	Version string `json:"version,omitempty"` // of the client program
	// Actions lists all that this robot can run.
	Actions []string `json:"actions"`
	// Choices gives this robot's values for open parameters, which are named
	// as in "dance.dance_name".
	Choices map[string][]string `json:"choices,omitempty"`
}

// Message is what the user said. It replaces a run that is still live.
type Message struct {
	Text string `json:"text"`
}

// Interrupt aborts the live run, if there is one.
type Interrupt struct{}

// StateChange reports what the robot is doing.
type StateChange struct {
	State Activity `json:"state"`
}

// Activity is a step of the conversation's cycle.
type Activity string

// The cycle runs idle, listening, processing, speaking, and back to idle on SpeakingDone.
const (
	Idle         Activity = "idle"
	Listening    Activity = "listening"
	Processing   Activity = "processing"
	Speaking     Activity = "speaking"
	SpeakingDone Activity = "speaking_done"
)

// Ping asks for a Pong. It works before Hello too.
type Ping struct {
	TS json.RawMessage `json:"ts,omitempty"`
}

// RobotResult answers a RobotCommand. Result may be any object; [Outcome] reads
// the fields that have a meaning to the relay.
type RobotResult struct {
	CommandID string          `json:"commandId"`
	Result    json.RawMessage `json:"result"`
}

// Type implements [Frame].
func (Hello) Type() string { return "hello" }

// Type implements [Frame].
func (Message) Type() string { return "message" }

// Type implements [Frame].
func (Interrupt) Type() string { return "interrupt" }

// Type implements [Frame].
func (StateChange) Type() string { return "state_change" }

// Type implements [Frame].
func (Ping) Type() string { return "ping" }

// Type implements [Frame].
func (RobotResult) Type() string { return "robot_result" }
