package action

import (
	"math"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/protocol"
)

// A Result is the object of a robot_result. Each action fills in its own fields. Angles are in degrees.
type Result struct {
	protocol.Outcome

	// Position, Antennas and BodyYaw are a move's target, after any limit. In a status they are measured.
	Position *Head     `json:"position,omitempty"`
	Antennas *Antennas `json:"antennas,omitempty"`
	BodyYaw  *float64  `json:"body_yaw,omitempty"`
	// Measured is the pose at the end of a motion.
	Measured *Pose `json:"measured,omitempty"`
	// Limited says, in words, what could not be done as asked.
	Limited []string `json:"limited,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`

	Emotion      string      `json:"emotion,omitempty"`
	Dance        string      `json:"dance,omitempty"`
	Steps        int         `json:"steps,omitempty"`
	Filepath     string      `json:"filepath,omitempty"`
	Volume       *hw.Percent `json:"volume,omitempty"`
	Conversation string      `json:"conversation,omitempty"`
	Following    *bool       `json:"following,omitempty"`
	*Report

	// Err is what the Outcome's message tells.
	Err error `json:"-"`
}

// Head is the head's angles, from the way the robot faces.
type Head struct {
	Yaw   float64 `json:"yaw"`
	Pitch float64 `json:"pitch"`
	Roll  float64 `json:"roll"`
}

// Antennas is the antennas' angles.
type Antennas struct {
	Left  float64 `json:"left"`
	Right float64 `json:"right"`
}

// A Pose is every angle that a tool can set.
type Pose struct {
	Head
	Antennas
	BodyYaw float64 `json:"body_yaw"`
}

// PoseOf returns a pose as the tools give it.
func PoseOf(p hw.Pose) *Pose {
	return &Pose{
		Head{degrees(p.Yaw), degrees(p.Pitch), degrees(p.Roll)},
		Antennas{degrees(p.LeftAntenna), degrees(p.RightAntenna)},
		degrees(p.BodyYaw),
	}
}

func degrees(a hw.Angle) float64 { return round(a.Degrees(), 10) }

// round keeps n to one part in per, and never gives a negative zero.
func round(n, per float64) float64 {
	if n = math.Round(n*per) / per; n == 0 {
		return 0
	}
	return n
}

// Failure returns the result of an action that failed with err.
func Failure(err error) Result { return Result{Outcome: protocol.Failure(err), Err: err} }

func success(r Result) Result {
	r.Status = protocol.StatusSuccess
	return r
}

func failed(err error) Pending { return func() Result { return Failure(err) } }

func done(r Result) Pending { return func() Result { return success(r) } }
