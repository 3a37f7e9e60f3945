// Package voice lets people talk with the robot: it turns what the microphone
// hears into messages, and replies into speech. docs/voice.md describes it.
//
// One goroutine owns all the state. Devices, engines and the conversation post
// what happens to it, and after each batch it works out what should be so now.
package voice

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/edge/talk"
	"github.com/reachylink/reachy-link/edge/voice/hearing"
	"github.com/reachylink/reachy-link/hw/audio"
	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
)

const (
	// tick is how often time limits, the devices and the mute switch are looked at.
	tick = 100 * time.Millisecond
	// Speech sways the head from not at all to fully between these levels.
	softest, loudest pcm.Decibels = -45, -15
)

// A Body is what the voice needs of the motors.
type Body interface {
	// Moving reports whether they run fast enough to be heard. It is called for each frame of the microphone.
	Moving() bool
	// SetLoudness sways the head with speech, from 0 to 1.
	SetLoudness(level float64)
}

// Config describes a Voice. Whoever made the devices runs them.
type Config struct {
	Talk       *talk.Conversation
	Body       Body
	Microphone *audio.Microphone
	Speaker    *audio.Speaker
	// EchoCancelled says that the microphone does not hear the speaker. It is believed until an echo is heard.
	EchoCancelled bool
	// EndOfTurn is the quiet that ends what someone says.
	EndOfTurn time.Duration
	// Timed is given the stages of each turn. It must not wait.
	Timed func(protocol.TurnTiming)
	Log   *log.Logger
}

// A Voice is safe for concurrent use, and none of its methods but Run waits.
type Voice struct {
	config Config
	echo   hearing.Echo
	ear    *ear
	status atomic.Pointer[Status]

	posting sync.Mutex
	inbox   []func()
	posted  chan struct{}

	// The rest belongs to Run.
	ctx     context.Context
	workers sync.WaitGroup
	engines Engines
	faults  faults
	outage  outage
	gate
	listening
	speaking
	reported protocol.Activity
	activeAt time.Time // when anyone last spoke, or was being answered
}

// New returns the voice of a conversation. It has no engines until Use.
func New(c Config) *Voice {
	v := &Voice{config: c, posted: make(chan struct{}, 1), reported: protocol.Idle}
	v.ear, v.manners = newEar(v), MannersOf(protocol.Rules{}, speech.Config{})
	v.status.Store(&Status{Summary: "starting"})
	c.Talk.Voice(func(event talk.Event) { v.post(func() { v.follow(event) }) })
	return v
}

// Use changes the engines.
func (v *Voice) Use(engines Engines) { v.post(func() { v.use(engines) }) }

// Say speaks text at the next pause, without the agent.
func (v *Voice) Say(text string) {
	v.post(func() {
		r := &reply{local: true, pushed: true}
		r.add(r.splitter.Write(text))
		r.end()
		v.enqueue(r)
	})
}

func (v *Voice) post(do func()) {
	v.posting.Lock()
	defer v.posting.Unlock()
	v.inbox = append(v.inbox, do)
	nudge.Send(v.posted)
}

// Run listens and speaks until ctx ends.
func (v *Voice) Run(ctx context.Context) {
	v.ctx = ctx
	defer v.workers.Wait()
	defer v.use(Engines{})
	defer v.config.Speaker.Listen(func(frame []int16) {
		v.echo.Play(frame)
		v.config.Body.SetLoudness(float64(min(max((pcm.Level(frame)-softest)/(loudest-softest), 0), 1)))
	})()
	for ticks := time.Tick(tick); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			v.ear.expire()
			v.expireAnswer()
			v.noticeOutage()
			v.publishStatus()
		case <-v.posted:
			v.posting.Lock()
			batch := v.inbox
			v.inbox = nil
			v.posting.Unlock()
			for _, do := range batch {
				do()
			}
		}
		v.settle()
	}
}

func (v *Voice) use(engines Engines) {
	v.engines, v.faults.transcription, v.faults.synthesis = engines, nil, nil
	v.holdDevices()
	v.rehearseOutage()
}

// holdDevices holds each device only while there is an engine for it, and the microphone not in quiet hours.
func (v *Voice) holdDevices() {
	if hears := v.engines.Transcriber != nil && !v.manners.Quiet; hears && v.stopHearing == nil {
		v.stopHearing = v.config.Microphone.Listen(v.ear.hear)
	} else if !hears && v.stopHearing != nil {
		v.stopHearing()
		v.stopHearing = nil
	}
	if speaks := v.engines.Synthesizer != nil; speaks && v.track == nil {
		v.track, v.paused = v.config.Speaker.NewTrack(), false
	} else if !speaks && v.track != nil {
		v.hush()
		v.track.Close()
		v.track = nil
	}
}

// settle brings the speaker, the attitude and the relay into line with the state.
func (v *Voice) settle() {
	v.transcribeNext()
	v.speak()
	v.watchGate()
	activity := v.activity()
	if activity != protocol.Idle || v.userHasFloor() {
		v.activeAt = time.Now()
	}
	if activity != v.reported {
		v.reported = activity
		v.config.Talk.Report(activity)
	}
}

func (v *Voice) activity() protocol.Activity {
	switch {
	case v.utterance != nil && v.utterance.voiced && v.utterance.addressed:
		return protocol.Listening
	case len(v.heard) > 0 && v.heard[0].addressed:
		return protocol.Processing
	case v.take != nil && v.take.sounding:
		return protocol.Speaking
	case v.asked != nil || v.current != nil && !v.current.pushed:
		return protocol.Processing
	case time.Now().Before(v.promptedUntil), time.Now().Before(v.tappedUntil):
		return protocol.Listening
	}
	return protocol.Idle
}
