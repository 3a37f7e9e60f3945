package gesture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/hw"
)

const (
	// maxRecordingBytes is several times the size of the longest recording.
	maxRecordingBytes = 16 << 20
	// maxRecordedValues fills MaxLength with 800 frames a second, each of 20 numbers.
	maxRecordedValues = 500_000
)

// A recording is a move in the format of Pollen's SDK.
type recording struct {
	Seconds []float64 `json:"time"`
	Frames  []frame   `json:"set_target_data"`
}

type frame struct {
	Head     *[4][4]float64 `json:"head"`     // a transform, in metres
	Antennas [2]hw.Angle    `json:"antennas"` // right, left, as the servos count
	BodyYaw  hw.Angle       `json:"body_yaw"`
}

// fromRecording reads a recorded move and gives it the lead-in and the return that it lacks.
// Frames that are out of reach stay: the motion engine limits them as it does any pose.
func fromRecording(file io.Reader) ([]key, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxRecordingBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxRecordingBytes, bytes.Count(text, []byte(",")) >= maxRecordedValues:
		// Counted before they are decoded, since a list of empty frames would take ten times its size.
		return nil, fmt.Errorf("a recorded move may have %d MiB and %d values", maxRecordingBytes>>20, maxRecordedValues)
	}
	var r recording
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("not a recorded move: %w", err)
	}
	if len(r.Frames) == 0 || len(r.Frames) != len(r.Seconds) {
		return nil, errors.New("a recorded move needs frames in set_target_data, and a time for each")
	}
	keys := []key{{}}
	var leadIn float64
	for i, f := range r.Frames {
		offset, ok := f.offset()
		if !ok {
			return nil, fmt.Errorf("frame %d is not a pose", i+1)
		}
		if i == 0 {
			leadIn = approach(offset)
		}
		elapsed := r.Seconds[i] - r.Seconds[0]
		if elapsed > MaxLength.Seconds() {
			return nil, fmt.Errorf("the move is longer than %v", MaxLength)
		}
		// Recordings repeat a time now and then, and frames closer than this only add their noise.
		if i == 0 || leadIn+elapsed >= keys[len(keys)-1].seconds+minStepSeconds {
			keys = append(keys, key{leadIn + elapsed, offset})
		}
	}
	return homed(keys), nil
}

func (f frame) offset() (axis.Vector, bool) {
	m := f.Head
	if m == nil {
		return axis.Vector{}, false
	}
	offset := axis.Of(hw.Pose{
		X: hw.Length(m[0][3]), Y: hw.Length(m[1][3]), Z: hw.Length(m[2][3]),
		Roll:    hw.Angle(math.Atan2(m[2][1], m[2][2])),
		Pitch:   hw.Angle(math.Atan2(-m[2][0], math.Hypot(m[0][0], m[1][0]))),
		Yaw:     hw.Angle(math.Atan2(m[1][0], m[0][0])),
		BodyYaw: f.BodyYaw, RightAntenna: -f.Antennas[0], LeftAntenna: f.Antennas[1],
	})
	return offset, axis.Apart(offset.Pose(), hw.Pose{}, maxOffset) == 0
}
