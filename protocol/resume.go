package protocol

import "time"

// FeatureResume carries a session over a dropped connection. Each end adds "seq"
// and "at" to the frames that are [Kept], and sends again those that the other lacks.
const FeatureResume Feature = "resume"

// The times that both ends keep under FeatureResume.
const (
	// ResumeWindow is how long after it notices a drop an end waits for a new connection.
	ResumeWindow = 30 * time.Second
	// MaxSilence is how long a robot may send nothing, not even a WebSocket ping.
	MaxSilence = 14 * time.Second
	// MaxCommandDelay is how late a RobotCommand may arrive and still be run.
	MaxCommandDelay = 5 * time.Second
)

// Resume is where one end stands, in Hello and in Welcome. The session goes on
// if Welcome repeats Hello's ID, and starts afresh otherwise.
type Resume struct {
	ID       string `json:"id,omitempty"`
	Received uint64 `json:"received"` // the "seq" of the last frame taken
	At       int64  `json:"at"`       // the sender's clock, as in its frames
	// Notice is the robot's last NoticeEnd, from whichever session.
	Notice string `json:"notice,omitempty"`
}

// NoticeEnd follows the frames of a task's result or a reminder. A robot that
// names it in Hello is not told it again, even by a relay that has restarted.
type NoticeEnd struct {
	NoticeID string `json:"noticeId"`
}

// Kept reports whether a frame outlives its connection under FeatureResume: the
// conversation does, and what describes only the present moment does not.
func Kept(f Frame) bool {
	switch f.(type) {
	case NoticeEnd, Cancel, VisitorArrived, VisitorLeft:
		return true
	case Hello, Welcome, Extension:
		return false
	default:
		return true
	}
}

// Type implements [Frame].
func (NoticeEnd) Type() string { return "notice_end" }

// Feature implements [Extension].
func (NoticeEnd) Feature() Feature { return FeatureResume }
