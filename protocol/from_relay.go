package protocol

import "encoding/json"

var fromRelay = decoders(
	decoderOf[Welcome](),
	decoderOf[State](),
	decoderOf[StreamStart](),
	decoderOf[StreamDelta](),
	decoderOf[StreamEnd](),
	decoderOf[StreamAbort](),
	decoderOf[ToolStart](),
	decoderOf[ToolEnd](),
	decoderOf[Emotion](),
	decoderOf[RobotCommand](),
	decoderOf[TaskSpawned](),
	decoderOf[TaskCompleted](),
	decoderOf[Error](),
	decoderOf[Pong](),
	decoderOf[MediaWant](),
	decoderOf[MediaAnswer](),
	decoderOf[NoticeEnd](),
	decoderOf[Update](),
	decoderOf[Watch](),
	decoderOf[Inspect](),
	decoderOf[Steer](),
	decoderOf[Release](),
	decoderOf[Cancel](),
	decoderOf[EmergencyStop](),
	decoderOf[ClearStop](),
	decoderOf[Rules](),
)

// Welcome answers Hello.
type Welcome struct {
	SessionID string    `json:"sessionId"`
	Features  []Feature `json:"features,omitempty"`
	Resume    *Resume   `json:"resume,omitempty"`
	// Speech is present when FeatureSpeech was agreed.
	Speech *SpeechOffer `json:"speech,omitempty"`
}

// State is Processing when a Message was taken, and Idle in answer to the
// robot's Idle or SpeakingDone.
type State struct {
	State Activity `json:"state"`
}

// StreamStart opens a run.
type StreamStart struct {
	RunID string `json:"runId"`
}

// StreamDelta is the next piece of a run's text.
type StreamDelta struct {
	Text  string `json:"text"`
	RunID string `json:"runId"`
}

// StreamEnd closes a run that finished. FullText is its deltas joined.
type StreamEnd struct {
	RunID    string `json:"runId"`
	FullText string `json:"fullText"`
}

// StreamAbort closes a run that did not finish. Reason is one of the constants
// below or, when the agent failed, a short sentence that can be spoken.
type StreamAbort struct {
	RunID  string `json:"runId"`
	Reason string `json:"reason"`
}

// Reasons for a StreamAbort that the user caused.
const (
	ReasonInterrupt  = "interrupt"
	ReasonNewMessage = "new_message"
)

// ToolStart says that the agent called a tool, the robot's or its own.
type ToolStart struct {
	ToolName string `json:"toolName"`
	RunID    string `json:"runId"`
}

// ToolEnd says that the tool's result has gone to the agent.
type ToolEnd struct {
	ToolName string `json:"toolName"`
	RunID    string `json:"runId"`
}

// Emotion is the feeling, one of [Emotions], that goes with the text after it.
type Emotion struct {
	Emotion string `json:"emotion"`
}

// Emotions are the names that an Emotion frame can carry.
var Emotions = []string{
	"happy", "sad", "angry", "surprised", "thinking", "confused", "curious",
	"excited", "laugh", "fear", "neutral", "listening", "agreeing", "disagreeing",
}

// RobotCommand asks the robot to run an action. Params is always an object.
type RobotCommand struct {
	Action    string          `json:"action"`
	Params    json.RawMessage `json:"params"`
	CommandID string          `json:"commandId"`
	// Direct marks a command that is no part of a run, so that a StreamAbort
	// leaves it alone. It is set only under FeatureControl.
	Direct bool `json:"direct,omitempty"`
}

// TaskSpawned says that the live run started a background task.
type TaskSpawned struct {
	TaskLabel string `json:"taskLabel"`
	TaskRunID string `json:"taskRunId"`
}

// TaskCompleted follows the run that carries a task's result, if it had one.
type TaskCompleted struct {
	TaskRunID     string `json:"taskRunId"`
	Summary       string `json:"summary"`
	ResultPreview string `json:"resultPreview,omitempty"`
}

// Error refuses one frame. The session goes on.
type Error struct {
	Message string    `json:"message"`
	Code    ErrorCode `json:"code,omitempty"`
}

// Error implements error.
func (e Error) Error() string { return e.Message }

// ErrorCode is the kind of an Error, for programs.
type ErrorCode string

// The kinds of Error.
const (
	CodeInvalidJSON  ErrorCode = "invalid_json"
	CodeUnknownType  ErrorCode = "unknown_type"
	CodeInvalidField ErrorCode = "invalid_field"
	CodeOutOfOrder   ErrorCode = "out_of_order"
	CodeRateLimited  ErrorCode = "rate_limited"
	CodeForbidden    ErrorCode = "forbidden"
	CodeUnavailable  ErrorCode = "unavailable"
)

// Pong answers Ping with the same TS.
type Pong struct {
	TS json.RawMessage `json:"ts,omitempty"`
}

// Type implements [Frame].
func (Welcome) Type() string { return "welcome" }

// Type implements [Frame].
func (State) Type() string { return "state" }

// Type implements [Frame].
func (StreamStart) Type() string { return "stream_start" }

// Type implements [Frame].
func (StreamDelta) Type() string { return "stream_delta" }

// Type implements [Frame].
func (StreamEnd) Type() string { return "stream_end" }

// Type implements [Frame].
func (StreamAbort) Type() string { return "stream_abort" }

// Type implements [Frame].
func (ToolStart) Type() string { return "tool_start" }

// Type implements [Frame].
func (ToolEnd) Type() string { return "tool_end" }

// Type implements [Frame].
func (Emotion) Type() string { return "emotion" }

// Type implements [Frame].
func (RobotCommand) Type() string { return "robot_command" }

// Type implements [Frame].
func (TaskSpawned) Type() string { return "task_spawned" }

// Type implements [Frame].
func (TaskCompleted) Type() string { return "task_completed" }

// Type implements [Frame].
func (Error) Type() string { return "error" }

// Type implements [Frame].
func (Pong) Type() string { return "pong" }
