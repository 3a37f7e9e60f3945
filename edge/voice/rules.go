package voice

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/edge/voice/hearing"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
)

// Manners say whom a Voice listens to.
type Manners struct {
	Listen      protocol.ListenMode
	FollowUp    time.Duration
	BargeIn     bool
	Sensitivity protocol.Sensitivity
	// Quiet keeps it from listening or speaking at all.
	Quiet bool
}

// MannersOf returns the manners that rules ask for, on a robot with settings of its own.
func MannersOf(rules protocol.Rules, own speech.Config) Manners {
	m := Manners{Listen: rules.Listen, FollowUp: rules.FollowUp(), BargeIn: rules.AllowsBargeIn(), Sensitivity: rules.Sensitivity}
	if own.WakeWord != "" { // a long window would undo it
		m.FollowUp = min(m.FollowUp, attention)
	}
	return m
}

// ChooseUnder is Choose with the wake word and the voice that rules ask for. The robot's own come first.
func ChooseUnder(rules protocol.Rules, own speech.Config, offer protocol.SpeechOffer, relay speech.Service) Engines {
	switch {
	case rules.Listen == protocol.ListenWakeWord:
		own.WakeWord = cmp.Or(own.WakeWord, rules.WakeWord, offer.WakeWord, speech.DefaultWakeWord)
	case (rules.Listen == protocol.ListenFace || rules.Listen == protocol.ListenTap) && !offer.FixedCommands:
		offer.WakeWord = "" // the face or the tap stands for it
	}
	e := Choose(own, offer, relay)
	if !own.Synthesis.IsSet() && !offer.Synthesis {
		_, own.Synthesis = speech.Find()
	}
	if rules.Voice != "" && own.Synthesis.IsSet() && own.Synthesis.Voice == "" {
		own.Synthesis.Voice = rules.Voice
		e.Synthesizer = preferredVoice{own.Synthesizer(), e.Synthesizer}
	}
	return e
}

// A preferredVoice falls back on the usual one, since a persona's voice may be another engine's.
type preferredVoice struct{ preferred, usual speech.Synthesizer }

func (p preferredVoice) Synthesize(ctx context.Context, text string, language speech.Language, sink pcm.Sink) error {
	sounded := false
	err := p.preferred.Synthesize(ctx, text, language, func(samples []int16) error {
		sounded = true
		return sink(samples)
	})
	if sounded || ctx.Err() != nil {
		return err
	}
	return p.usual.Synthesize(ctx, text, language, sink)
}

// gate is what decides whether a sound may be for the robot at all.
type gate struct {
	manners     Manners
	facePresent bool
	tappedUntil time.Time
	followFrom  time.Time // the end of the last reply that invites more
	wasOpen     bool
}

// SetManners changes the manners. What was heard under other ones, and not yet sent, is dropped.
func (v *Voice) SetManners(m Manners) {
	v.post(func() {
		if m.Listen != v.manners.Listen || m.Quiet {
			v.closeWindows()
			v.discardHeard()
		}
		v.manners = m
		v.holdDevices()
		switch m.Sensitivity {
		case protocol.SensitivityLow:
			v.ear.setSensitivity(hearing.Low)
		case protocol.SensitivityHigh:
			v.ear.setSensitivity(hearing.High)
		default:
			v.ear.setSensitivity(hearing.Normal)
		}
	})
}

// SetFacePresent says whether somebody stands in front of the robot.
func (v *Voice) SetFacePresent(present bool) { v.post(func() { v.facePresent = present }) }

// Tap has the robot listen for a while, if that is what it waits for.
func (v *Voice) Tap() {
	v.post(func() {
		if v.manners.Listen == protocol.ListenTap && !v.manners.Quiet && (v.manners.BargeIn || !v.holdsFloor()) {
			v.interrupt()
			v.tappedUntil = time.Now().Add(attention)
		}
	})
}

// Greet says text now, unless the robot is busy or silenced: later it would greet nobody. It
// reports whether it will, and waits for Run to decide.
func (v *Voice) Greet(ctx context.Context, text string) bool {
	greets := make(chan bool, 1)
	v.post(func() {
		free := v.track != nil && !v.muted() && v.current == nil && v.activity() != protocol.Processing
		if greets <- free; free {
			r := &reply{local: true, falseAlarms: maxFalseAlarms} // so that a crowd cannot hold it up
			r.add(r.splitter.Write(text))
			r.end()
			v.enqueue(r)
		}
	})
	select {
	case free := <-greets:
		return free
	case <-ctx.Done():
		return false
	}
}

// EndVisit has the next speaker start afresh, with a wake word or a tap.
func (v *Voice) EndVisit() { v.post(v.closeWindows) }

func (v *Voice) closeWindows() {
	v.tappedUntil, v.promptedUntil, v.followFrom = time.Time{}, time.Time{}, time.Time{}
}

// discardHeard forgets all speech that has not become a message.
func (v *Voice) discardHeard() {
	v.utterance = nil
	if v.transcribing {
		v.heard[0].discarded, v.heard[0].addressed = true, false
		v.heard = slices.Delete(v.heard, 1, len(v.heard))
	} else {
		v.heard = nil
	}
}

func (v *Voice) muted() bool {
	return v.manners.Quiet || v.config.Talk.Muted() || v.config.Talk.Busy() != nil
}

func (v *Voice) holdsFloor() bool { return v.current != nil || v.asked != nil }

// invites reports whether speech during and after r needs no wake word or tap. Where the rules ask
// for one, nothing that the robot says of its own accord can stand in for it.
func (v *Voice) invites(r *reply) bool {
	guarded := v.manners.Listen == protocol.ListenWakeWord || v.manners.Listen == protocol.ListenTap
	return r != nil && (!guarded || !r.pushed && !r.local)
}

func (v *Voice) conversing() bool {
	return v.asked != nil || v.invites(v.current) || time.Since(v.followFrom) < v.manners.FollowUp
}

// admits reports whether a sound that starts now is listened to.
func (v *Voice) admits() bool {
	switch m := v.manners; {
	case m.Quiet, !m.BargeIn && v.holdsFloor():
		return false
	case m.Listen == protocol.ListenFace:
		return v.facePresent
	case m.Listen == protocol.ListenTap:
		return time.Now().Before(v.tappedUntil) || v.conversing()
	}
	return true
}

// watchGate starts listening afresh as the gate opens, since a crowd's noise may be one long utterance.
func (v *Voice) watchGate() {
	open := v.admits()
	if open && !v.wasOpen && v.utterance == nil {
		v.ear.restart()
	}
	v.wasOpen = open
}
