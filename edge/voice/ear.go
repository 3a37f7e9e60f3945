package voice

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/edge/voice/hearing"
	"github.com/reachylink/reachy-link/hw/audio"
	"github.com/reachylink/reachy-link/internal/pcm"
)

const (
	// maxGap without a frame ends an utterance, since the microphone has gone.
	maxGap = time.Second
	// An echo stops soon after the reply pauses, so that it is shorter than this, pre-roll included.
	longestEcho = time.Second
	// An echo canceller needs some speech to learn the room, so it gets another chance after this.
	echoMemory = 10 * time.Minute
)

// An ear works on the microphone's goroutine, and posts only what changes.
type ear struct {
	voice  *Voice
	echoAt atomic.Pointer[time.Time] // when it last heard the robot's own voice

	mu       sync.Mutex
	detector *hearing.Detector
	frameAt  time.Time
	open     bool          // an utterance has started
	age      time.Duration // of that
	overlaps bool          // it began while the speaker could be heard
	likeness float64
}

func newEar(v *Voice) *ear {
	return &ear{voice: v, detector: hearing.NewDetector(v.config.EndOfTurn)}
}

// halfDuplex reports whether the ear is deaf while the speaker sounds.
func (e *ear) halfDuplex() bool {
	at := e.echoAt.Load()
	return !e.voice.config.EchoCancelled || at != nil && time.Since(*at) < echoMemory
}

func (e *ear) heardEcho() { e.echoAt.Store(new(time.Now())) }

func (e *ear) hear(frame []int16) {
	v := e.voice
	moving, busy := v.config.Body.Moving(), v.config.Talk.Busy() != nil
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.frameAt = time.Now(); busy || e.halfDuplex() && v.echo.Possible() {
		e.dismiss()
		return
	}
	if e.age += audio.Frame; e.open && e.overlaps && e.age == hearing.EchoSample {
		if e.likeness = v.echo.Likeness(e.detector.Opening(e.age)); e.likeness > hearing.SurelyEcho {
			e.heardEcho()
			e.dismiss()
			return
		}
	}
	switch event, sound := e.detector.Hear(frame, moving); event {
	case hearing.Started:
		e.open, e.age, e.overlaps, e.likeness = true, 0, v.echo.Possible(), 0
		v.post(v.soundStarted)
	case hearing.Voiced:
		v.post(v.soundVoiced)
	case hearing.Ended:
		e.open = false
		suspect := e.likeness > hearing.MaybeEcho && pcm.Duration(len(sound)) < longestEcho
		v.post(func() { v.turnEnded(sound, suspect) })
	case hearing.Dismissed:
		e.dismiss()
	}
}

// expire ends an utterance that the microphone broke off.
func (e *ear) expire() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.frameAt) > maxGap {
		e.dismiss()
	}
}

// restart ends the utterance, if there is one, so that what follows is a new one.
func (e *ear) restart() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.open {
		e.dismiss()
	}
}

func (e *ear) setSensitivity(s hearing.Sensitivity) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.detector.Sensitivity = s
}

func (e *ear) dismiss() {
	if e.detector.Reset(); e.open {
		e.open = false
		e.voice.post(e.voice.soundDismissed)
	}
}
