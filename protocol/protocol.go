// Package protocol defines what a robot and a relay say to each other on
// /desktop-robot. docs/protocol.md describes it for those who write a client.
//
// Each WebSocket text message is one JSON object, a frame, whose "type" names it.
// The robot says [Hello] and is answered with [Welcome]. From then on each
// [Message] starts a run:
//
//	State{processing}
//	StreamStart
//	    Emotion, StreamDelta, TaskSpawned       any number, in the order of the reply
//	    ToolStart, RobotCommand, ToolEnd        the robot answers with RobotResult
//	StreamEnd or StreamAbort                    exactly one, and nothing after it
//
// Runs never interleave. Text that nobody asked for, such as a reminder, is a
// run whose id starts with [PushedRunPrefix].
//
// Unknown fields are ignored. A frame type beyond the documented ones is sent
// only after its [Feature] was offered in Hello and agreed in Welcome.
package protocol

import "time"

// Limits that both ends keep.
const (
	// MaxFrameBytes leaves room for a base64 picture from a 12-megapixel camera.
	MaxFrameBytes = 8 << 20
	// MaxHelloBytes is the limit on a frame until the client is welcomed.
	MaxHelloBytes = 64 << 10
	// MaxListBytes is the limit on a robot's frame that holds lists, which take many times their size once read.
	MaxListBytes = 64 << 10
	// MaxMessageBytes is the limit on a Message's text: over half an hour of speech.
	MaxMessageBytes = 32 << 10
	// MaxSessionIDBytes is the limit on a session id.
	MaxSessionIDBytes = 128
	// HelloTimeout is how long a socket may stay open without a Hello.
	HelloTimeout = 10 * time.Second

	// MessagesPerMinute and MessageBurst limit Message frames, which cost a model call each.
	MessagesPerMinute = 600
	MessageBurst      = 60
	// FramesPerSecond and FrameBurst limit frames of every type together.
	FramesPerSecond = 1000
	FrameBurst      = 2000
)

// PushedRunPrefix starts the id of a run that answers no Message.
const PushedRunPrefix = "send-"

// A Feature is a group of frames beyond the documented ones.
type Feature string

// An Extension is a frame that may be sent only once its Feature was agreed.
type Extension interface {
	Frame
	Feature() Feature
}

// A Closure is a reason for hanging up, as the close frame carries it.
type Closure struct {
	Code   int
	Reason string
}

// The relay's reasons for hanging up. None is 1000 or 1001, after which some
// clients never dial again.
var (
	CloseUnauthorized = Closure{4001, "unauthorized"}
	CloseFull         = Closure{4002, "max sessions reached"}
	CloseIdle         = Closure{4003, "idle timeout"}
	CloseReplaced     = Closure{4004, "session taken over by a newer connection"}
	CloseNoHello      = Closure{4005, "no hello"}
	CloseFlooding     = Closure{1008, "too many frames"}
	CloseRestarting   = Closure{1012, "relay restarting"}
	CloseOverloaded   = Closure{1013, "too many connections waiting"}
	CloseTryLater     = Closure{1013, "the token cannot be checked now"}
)
