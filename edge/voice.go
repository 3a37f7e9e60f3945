package edge

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/edge/voice"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/audio"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/internal/subprocess"
	"github.com/reachylink/reachy-link/protocol"
)

// Sound is the robot's microphone and speaker. Each is held only while a part uses it.
type Sound struct {
	Microphone    *audio.Microphone
	Speaker       *audio.Speaker
	EchoCancelled bool
}

func newSound(c *config.Config, h Hardware) Sound {
	recorder, player, echoCancelled := soundCommands(c.Voice)
	record, play := h.Recorder, h.Player
	if record == nil {
		record, play = recorder, player
	}
	if !c.Microphone {
		return Sound{Microphone: audio.NewMicrophone(forbiddenRecorder{}), Speaker: audio.NewSpeaker(play)}
	}
	return Sound{audio.NewMicrophone(record), audio.NewSpeaker(play), echoCancelled}
}

func soundCommands(c config.Voice) (record, play subprocess.Command, echoCancelled bool) {
	record, play, echoCancelled = audio.ALSA()
	if len(c.Microphone) > 0 {
		record, echoCancelled = c.Microphone, false
	}
	if len(c.Speaker) > 0 {
		play, echoCancelled = c.Speaker, false
	}
	if c.EchoCancellation != nil {
		echoCancelled = *c.EchoCancellation
	}
	return record, play, echoCancelled
}

func (e *Edge) soundPart() (Part, error) {
	return Part{Run: func(ctx context.Context) error {
		var microphone sync.WaitGroup
		defer microphone.Wait()
		microphone.Go(func() { e.Sound.Microphone.Run(ctx) })
		e.Sound.Speaker.Run(ctx)
		return nil
	}}, nil
}

func (e *Edge) voicePart() (Part, error) {
	settings := e.Config.Voice
	if !settings.Enabled {
		return Part{}, nil
	}
	v := voice.New(voice.Config{
		Talk: e.Talk, Body: &motors{Engine: e.Motion}, Log: e.Log, EndOfTurn: settings.EndOfTurn.Duration(),
		Microphone: e.Sound.Microphone, Speaker: e.Sound.Speaker, EchoCancelled: e.Sound.EchoCancelled,
		Timed: func(timing protocol.TurnTiming) {
			if s, err := e.Link.Session(); err == nil && s.Has(timing.Feature()) {
				_ = s.Send(timing) // of no use to a later session
			}
		},
	})
	e.voice.Store(v)
	e.enforce()
	// All that the choice of engines depends on.
	type grounds struct {
		offer protocol.SpeechOffer
		rules protocol.Rules
	}
	var (
		offer  protocol.SpeechOffer
		chosen *grounds
	)
	choose := func(s *link.Session) {
		r := e.Rules.Rules()
		now := &grounds{offer, protocol.Rules{Listen: r.Listen, WakeWord: r.WakeWord, Voice: r.Voice}}
		if reflect.DeepEqual(now, chosen) {
			return
		}
		chosen = now
		engines := voice.ChooseUnder(now.rules, settings.Config, offer, e.relaySpeech(s))
		if !e.Config.Microphone {
			engines = engines.Deafened()
		}
		v.Use(engines)
	}
	choose(nil)
	return Part{
		Hello: func(hello *protocol.Hello) { hello.Features = append(hello.Features, protocol.FeatureSpeech) },
		Connected: func(s *link.Session) {
			if offer = (protocol.SpeechOffer{}); s.Welcome.Speech != nil {
				offer = *s.Welcome.Speech
			}
			choose(s)
			v.SetLinked(true)
		},
		Received: func(s *link.Session, frame protocol.Frame) {
			if _, ok := frame.(protocol.Rules); ok {
				choose(s)
			}
		},
		Disconnected: func(*link.Session) { v.SetLinked(false) },
		Run: func(ctx context.Context) error {
			v.Run(ctx)
			return nil
		},
		Status: func(r *action.Report) {
			status := v.Status()
			r.Parts["voice"], r.Faults = status.Summary, append(r.Faults, status.Faults...)
		},
	}, nil
}

func (e *Edge) relaySpeech(s *link.Session) speech.Service {
	if s == nil {
		return speech.Service{}
	}
	address, client := e.Link.HTTP(protocol.SpeechPath)
	return speech.Service{URL: address, Client: client, Token: string(e.Link.Token()), Caller: s.Welcome.SessionID}
}

// probeSound tries the devices of an edge that is not running. A simulated robot needs none.
func probeSound(ctx context.Context, c *config.Config) []hw.Check {
	if !c.Voice.Enabled || c.Backend == "sim" {
		return nil
	}
	sound := newSound(c, Hardware{})
	if !c.Microphone {
		return []hw.Check{sound.Speaker.Probe(ctx)}
	}
	return []hw.Check{sound.Microphone.Probe(ctx), sound.Speaker.Probe(ctx)}
}

// checkVoice goes by the running voice's status, since that has the devices.
func (e *Edge) checkVoice() (checks []hw.Check) {
	v := e.voice.Load()
	if v == nil {
		return nil
	}
	status := v.Status()
	for _, fault := range status.Faults {
		checks = append(checks, hw.Failed("voice", fault, "check the device or the engine's settings, as docs/voice.md describes them"))
	}
	if checks == nil {
		checks = append(checks, hw.Passed("voice", status.Summary))
	}
	return checks
}

// motors is the body as the voice sees it.
type motors struct {
	*motion.Engine
	joints hw.Joints
	at     time.Time
	moving bool
}

// Moving implements voice.Body. Breathing is too slow to count.
func (m *motors) Moving() bool {
	const span, audibleSpeed = 60 * time.Millisecond, 30 * hw.Degree // a second
	if elapsed := time.Since(m.at); elapsed >= span {
		joints := m.Snapshot().Joints
		m.moving = false
		for i, angle := range joints {
			m.moving = m.moving || (angle-m.joints[i]).Abs() > audibleSpeed*hw.Angle(elapsed.Seconds())
		}
		m.joints, m.at = joints, time.Now()
	}
	return m.moving
}
