package voice

import (
	"context"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
)

const (
	// attention is how long the robot waits for speech after the wake word alone, or a tap.
	attention = 8 * time.Second
	// maxHeard utterances may wait for a slow recogniser.
	maxHeard = 4
	// After this many pauses for nothing, a reply goes on through noise.
	maxFalseAlarms = 3
	// After this many sounds in a row that may have been its own voice, the robot goes half duplex.
	maxSuspects = 2
	// Less than this after the wake word is only the quiet that follows it.
	shortestRequest = 400 * time.Millisecond
)

// listening is the user's side of the state.
type listening struct {
	stopHearing   func()
	utterance     *utterance   // in progress, and admitted
	heard         []*utterance // ended; the first is with the recogniser
	transcribing  bool
	promptedUntil time.Time // the wake word came alone
	answeredAt    time.Time
	suspects      int
}

// An utterance is something that the microphone heard.
type utterance struct {
	startedAt, endedAt time.Time
	voiced             bool
	addressed          bool // it needs no wake word
	discarded          bool
	over               string // the robot's words that it cut into
	sound              []int16
}

func (l *listening) userHasFloor() bool { return l.utterance != nil || len(l.heard) > 0 }

func (v *Voice) soundStarted() {
	if !v.admits() {
		return
	}
	now := time.Now()
	v.utterance = &utterance{
		startedAt: now,
		addressed: v.engines.WakeWord == "" || now.Before(v.promptedUntil) || v.conversing() && !v.engines.FixedCommands,
	}
	if v.take != nil && v.take.sounding && !v.paused {
		v.utterance.over = v.take.lastWords[0] + " " + v.take.lastWords[1]
	}
}

func (v *Voice) soundVoiced() {
	if v.utterance != nil {
		v.utterance.voiced = true
	}
}

func (v *Voice) soundDismissed() {
	v.utterance = nil
	v.falseAlarm()
}

func (v *Voice) falseAlarm() {
	if v.current != nil && v.paused {
		v.current.falseAlarms++
	}
}

func (v *Voice) suspectEcho() {
	v.falseAlarm()
	if v.suspects++; v.suspects >= maxSuspects {
		v.ear.heardEcho()
	}
}

func (v *Voice) turnEnded(sound []int16, mayBeEcho bool) {
	u := v.utterance
	if u == nil {
		return
	}
	v.utterance, u.sound, u.endedAt = nil, sound, time.Now()
	switch {
	case mayBeEcho:
		v.suspectEcho()
	case len(v.heard) == maxHeard:
		v.config.Log.Warn("Missed some speech, because transcription is too slow")
	default:
		v.heard = append(v.heard, u)
	}
}

// transcribeNext takes one utterance at a time, so that messages keep their order.
func (v *Voice) transcribeNext() {
	if v.transcribing || len(v.heard) == 0 {
		return
	}
	u, engines := v.heard[0], v.engines
	// The wake word may have come just before, and been recognised only since.
	u.addressed = u.addressed || time.Now().Before(v.promptedUntil)
	v.transcribing = true
	sound, addressed, offline := u.sound, u.addressed, engines.ByRelay && v.outage.down()
	v.workers.Go(func() {
		result := engines.understand(v.ctx, sound, addressed, offline)
		v.post(func() {
			v.heard, v.transcribing = slices.Delete(v.heard, 0, 1), false
			v.understood(u, result)
		})
	})
}

// An understanding is what the engines made of an utterance.
type understanding struct {
	woken bool // it had the wake word
	text  string
	asked bool // the Transcriber was called
	err   error
}

func (e Engines) understand(ctx context.Context, sound []int16, addressed, offline bool) (u understanding) {
	if !addressed && e.Spotter != nil {
		var rest []int16
		if rest, u.woken, u.err = e.Spotter.Spot(ctx, sound); !u.woken || pcm.Duration(len(rest)) < shortestRequest {
			return u
		}
	}
	if e.Transcriber == nil || offline {
		return u
	}
	u.asked = true
	u.err = twice(ctx, func() (err error) {
		u.text, err = e.Transcriber.Transcribe(ctx, sound, e.Languages.Hint())
		return err
	}, func() bool { return true })
	if rest, found := speech.AfterWakeWord(u.text, e.WakeWord); found {
		u.text, u.woken = rest, true
	}
	return u
}

func (v *Voice) understood(u *utterance, result understanding) {
	failedBefore := v.faults.transcription != nil
	if result.asked || result.err != nil {
		v.faults.transcription = result.err
	}
	switch hasWords := speech.HasWords(result.text); {
	case u.discarded:
	case !u.addressed && !result.woken:
		v.falseAlarm()
	case speech.Repeats(result.text, u.over):
		v.suspectEcho()
	case hasWords:
		v.ask(u, result.text)
	case v.outage.down() && v.engines.ByRelay:
		v.notify(v.outage.notice(v.engines.Languages))
	case result.err != nil:
		if v.falseAlarm(); !failedBefore {
			v.notify(notice(cannotHear, v.engines.Languages))
		}
	case result.woken:
		v.interrupt()
		v.promptedUntil = time.Now().Add(attention)
	default:
		v.falseAlarm()
	}
}

// interrupt stops the reply, if there is one, here and on the relay.
func (v *Voice) interrupt() {
	if v.holdsFloor() {
		v.config.Talk.Interrupt()
		v.dropAnswers()
		v.reported = "" // it has changed the attitude
	}
}

func (v *Voice) ask(u *utterance, text string) {
	v.interrupt()
	v.promptedUntil, v.tappedUntil, v.suspects = time.Time{}, time.Time{}, 0
	if !v.manners.BargeIn {
		v.discardHeard()
	}
	timing := &timing{}
	timing.add("hearing", u.startedAt, u.endedAt)
	timing.add("transcription", u.endedAt, time.Now())
	if err := v.config.Talk.Say(text); err == nil {
		v.asked, v.progressAt, v.spokenTurn = timing, time.Now(), timing
	} else if v.config.Talk.Busy() == nil {
		v.notify(v.outage.notice(v.engines.Languages))
	}
}
