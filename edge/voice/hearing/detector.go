// Package hearing finds people's speech in the microphone's sound, and tells it
// from the room, the robot's motors and the robot's own voice.
package hearing

import (
	"cmp"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/hw/audio"
	"github.com/reachylink/reachy-link/internal/pcm"
)

// MaxUtterance ends a turn that has no pause in it.
const MaxUtterance = 30 * time.Second

// Lengths, in frames.
const (
	// onset is short, since a reply pauses only once it has passed.
	onset = int(60 * time.Millisecond / audio.Frame)
	// Words start and end more quietly than they can be detected.
	preRoll  = int(300 * time.Millisecond / audio.Frame)
	postRoll = int(200 * time.Millisecond / audio.Frame)
	// Less than this is a click or a knock.
	shortestWord = int(100 * time.Millisecond / audio.Frame)
	syllable     = int(200 * time.Millisecond / audio.Frame)
	longestWord  = int(600 * time.Millisecond / audio.Frame)
	// Every word has a vowel, and a vowel has a pitch. A hiss or a bang has none.
	leastPitched = 3
	// The floor is the quietest moment in this time. Speech always has one; a fan does not.
	floorWindow = int(2 * time.Second / audio.Frame)
	// Motors are heard for this long after they were seen to move.
	motorTail = int(200 * time.Millisecond / audio.Frame)
)

// A Sensitivity is how soft a sound may be speech.
type Sensitivity struct {
	lowestFloor pcm.Decibels
	// How far above the floor speech must be to start, and to go on.
	startMargin, holdMargin pcm.Decibels
}

// The sensitivities. A Detector starts with Normal.
var (
	Low    = Sensitivity{-48, 13, 7}
	Normal = Sensitivity{-62, 9, 5}
	High   = Sensitivity{-70, 6, 4}
)

const (
	// movingMargin is added while the motors run, until their own level is known.
	movingMargin pcm.Decibels = 5
	// No lesson may make the robot deaf to a raised voice.
	loudestMotors pcm.Decibels = -28
	// The motors' level is forgotten by 1 dB in ten seconds of moving.
	motorFade = pcm.Decibels(audio.Frame) / pcm.Decibels(10*time.Second)
	// Speech changes its timbre from sound to sound by at least this. A buzz
	// keeps one timbre, however its loudness changes.
	wordVariety, phraseVariety = 0.035, 0.07
)

// An Event is what a frame changed.
type Event int

// Each Started is followed by Ended or Dismissed.
const (
	Nothing   Event = iota
	Started         // something that may be speech
	Voiced          // it has gone on for a syllable, with a pitch
	Ended           // it was, and the turn is over
	Dismissed       // it was not
)

// A Detector follows one microphone.
type Detector struct {
	Sensitivity
	pause int // frames of quiet that end a turn

	filter    filter
	recent    []pcm.Decibels // a ring
	frames    int
	motors    pcm.Decibels
	lastMoved int

	sound   []int16 // the pre-roll, and then the utterance
	active  bool
	voiced  bool
	loud    []measure // the utterance's frames that were above the threshold
	whileOn int       // how many of them came while the motors ran
	pitched int       // and how many had a pitch, up to leastPitched
	quiet   int
}

// NewDetector returns a detector for which a turn ends with that much quiet.
func NewDetector(endOfTurn time.Duration) *Detector {
	return &Detector{Sensitivity: Normal, pause: int(endOfTurn / audio.Frame), motors: pcm.Silence, lastMoved: -motorTail}
}

// Hear takes the next frame, and whether the motors are running. With Ended it
// returns the utterance, which the caller may keep.
func (d *Detector) Hear(frame []int16, moving bool) (Event, []int16) {
	level := d.filter.take(frame)
	if d.frames++; moving {
		d.lastMoved = d.frames
	}
	moving = d.frames-d.lastMoved < motorTail
	isLoud := level > d.threshold(level, moving)
	d.sound = append(d.sound, frame...)
	if d.quiet++; isLoud {
		d.loud, d.quiet = append(d.loud, measure{level, d.filter.timbre()}), 0
		if moving {
			d.whileOn++
		}
		if d.pitched < leastPitched && d.filter.hasPitch() {
			d.pitched++
		}
	}
	switch {
	case d.active && (d.quiet >= d.pause || len(d.sound) >= pcm.Count(MaxUtterance)):
		return d.finish(len(frame))
	case d.active && !d.voiced && len(d.loud) >= syllable && d.pitched >= leastPitched:
		d.voiced = true
		return Voiced, nil
	case d.active:
	case len(d.loud) >= onset:
		d.active = true
		return Started, nil
	case !isLoud:
		d.loud, d.whileOn, d.pitched = d.loud[:0], 0, 0
		d.sound = slices.Delete(d.sound, 0, max(len(d.sound)-preRoll*len(frame), 0))
	}
	return Nothing, nil
}

func (d *Detector) threshold(level pcm.Decibels, moving bool) pcm.Decibels {
	if len(d.recent) < floorWindow {
		d.recent = append(d.recent, level)
	}
	d.recent[(d.frames-1)%floorWindow] = level
	floor := max(slices.Min(d.recent), d.lowestFloor)
	if moving {
		d.motors -= motorFade
		floor = max(floor+movingMargin, d.motors-d.holdMargin/2)
	}
	if d.active {
		return floor + d.holdMargin
	}
	return floor + d.startMargin
}

func (d *Detector) finish(frameSize int) (Event, []int16) {
	defer d.Reset()
	if len(d.loud) < shortestWord || d.pitched < leastPitched {
		return Dismissed, nil
	}
	leastVariety := wordVariety
	if len(d.loud) > longestWord {
		leastVariety = phraseVariety
	}
	// Near the threshold, the room's own timbre would pass for variety.
	slices.SortFunc(d.loud, func(a, b measure) int { return cmp.Compare(b.level, a.level) })
	if body := d.loud[:max(shortestWord, len(d.loud)*3/4)]; variety(body) < leastVariety {
		if d.whileOn > len(d.loud)*3/4 {
			d.motors = min(max(d.motors, body[len(body)/4].level), loudestMotors)
		}
		return Dismissed, nil
	}
	return Ended, d.sound[:len(d.sound)-max(d.quiet-postRoll, 0)*frameSize]
}

// Opening returns the utterance so far, without its pre-roll. It lasts until the next frame.
func (d *Detector) Opening(age time.Duration) []int16 {
	return d.sound[max(len(d.sound)-pcm.Count(age)-onset*pcm.Count(audio.Frame), 0):]
}

// Reset forgets the utterance and the pre-roll, and keeps what is known of the room.
func (d *Detector) Reset() {
	d.sound, d.active, d.voiced = nil, false, false
	d.loud, d.whileOn, d.pitched, d.quiet = d.loud[:0], 0, 0, 0
}
