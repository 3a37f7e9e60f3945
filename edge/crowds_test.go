package edge

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/edge/voice/voicetest"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
)

// A hall gives the edge a microphone and a speaker, and its relay both engines of speech.
type hall struct {
	*voicetest.Room
	words       atomic.Pointer[string] // what the recogniser makes of any sound
	transcribed atomic.Int64
}

var sentence = voicetest.Speech(120, time.Second)

func (h *hall) install(b *bench) {
	b.Setenv("PATH", "") // or this computer's own engines would be found
	h.Room, b.speech = voicetest.NewRoom(), h
	b.options.Config.Voice.Enabled, b.options.Config.Voice.EchoCancellation = true, new(true)
	b.options.Hardware.Recorder, b.options.Hardware.Player = h.Microphone(), h.Speaker()
}

func (h *hall) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	if strings.HasSuffix(r.URL.Path, speech.SynthesisPath) {
		_, _ = w.Write(pcm.WAV(sentence))
		return
	}
	h.transcribed.Add(1)
	_ = json.NewEncoder(w).Encode(speech.Transcript{Text: h.words.Load()})
}

// say has somebody speak, and waits until their turn has ended.
func (h *hall) say(words string) {
	h.words.Store(&words)
	time.Sleep(300 * time.Millisecond)
	h.Make(sentence)
	time.Sleep(2 * time.Second)
}

// answer sends a reply, and waits until it has been spoken.
func (b *bench) answer(run string) {
	b.send(protocol.StreamStart{RunID: run}, protocol.StreamEnd{RunID: run, FullText: "Indeed."})
	time.Sleep(1500 * time.Millisecond)
}

func TestBackgroundSpeechStartsNoTurnInARestrictedMode(t *testing.T) {
	for mode, address := range map[protocol.ListenMode]func(*bench, *scene, *hall){
		protocol.ListenWakeWord: func(_ *bench, _ *scene, h *hall) { h.say("Hello museum") },
		protocol.ListenFace: func(_ *bench, s *scene, _ *hall) {
			s.visitor.Store(new(10 * hw.Degree))
			time.Sleep(1500 * time.Millisecond)
		},
		protocol.ListenTap: func(b *bench, _ *scene, _ *hall) {
			b.sim.Push(mini.RightAntenna, b.sim.Joints()[mini.RightAntenna]+20*hw.Degree)
		},
	} {
		t.Run(string(mode), func(t *testing.T) {
			var (
				s scene
				h hall
			)
			simulate(t, func(b *bench) {
				messages := func(want string) {
					b.Helper()
					if got := strings.NewReplacer("arrived", "", "left", "").Replace(strings.Join(b.sent(), "")); got != want {
						b.Errorf("it sent %q, want %q", got, want)
					}
				}
				b.send(protocol.Rules{Listen: mode, WakeWord: "hello museum", FollowUpMillis: new(3000)})
				h.say("hey reachy, what a crowd")
				// Neither its own dance nor its own reminder is an invitation.
				b.succeeds(b.do("dance", `{"dance_name":"lobster"}`))
				b.answer(protocol.PushedRunPrefix + "1")
				h.say("where is the cafe")
				if messages(""); mode != protocol.ListenWakeWord && h.transcribed.Load() != 0 {
					b.Error("it had the crowd transcribed")
				}

				address(b, &s, &h)
				h.say("what is this")
				messages("what is this")
				b.answer("1")
				h.say("how old is it")
				messages("how old is it")
				s.visitor.Store(nil)
				b.answer("2")
				time.Sleep(3 * time.Second)
				h.say("mind the step")
				messages("")

				b.send(protocol.Rules{})
				h.say("anybody")
				messages("anybody")
			}, s.install, h.install, ruled)
		})
	}
}

func TestListeningForAFaceNeverFallsOpen(t *testing.T) {
	for why, spoil := range map[string]func(*bench, *scene){
		"forbid its camera":        func(b *bench, _ *scene) { b.options.Config.Camera = false },
		"without the face cascade": func(b *bench, _ *scene) { b.options.Faces = nil },
		"no cable":                 func(_ *bench, s *scene) { s.broken.Store(true) },
	} {
		var (
			s scene
			h hall
		)
		simulate(t, func(b *bench) {
			s.visitor.Store(new(hw.Angle(0)))
			b.send(protocol.Rules{Listen: protocol.ListenFace})
			b.reports(func(c protocol.Condition) bool { return strings.Contains(c.Deaf, why) })
			b.hasFault("listens only while it sees a face")
			h.say("hello")
			b.hasSent()
		}, s.install, h.install, ruled, func(b *bench) { spoil(b, &s) })
	}
}

func TestRulesDoNotUndoTheRobotsOwnWakeWord(t *testing.T) {
	var h hall
	simulate(t, func(b *bench) {
		b.send(protocol.Rules{Listen: protocol.ListenOpen})
		h.say("hello")
		b.send(protocol.Rules{Listen: protocol.ListenWakeWord, WakeWord: "the", FollowUpMillis: new(120_000)})
		h.say("the weather")
		h.say("jeeves, the time")
		b.answer("1")
		time.Sleep(8 * time.Second)
		h.say("private talk")
		b.hasSent("the time")
	}, h.install, ruled, func(b *bench) { b.options.Config.Voice.WakeWord = "jeeves" })
}

func TestAVisitorIsGreetedOnceAndForgotten(t *testing.T) {
	var (
		s scene
		h hall
	)
	simulate(t, func(b *bench) {
		b.send(protocol.Rules{Greeting: "Welcome!", ForgetVisitors: true, LeaveAfterMillis: 5000})
		time.Sleep(4 * time.Second)
		start := time.Now()
		s.visitor.Store(new(20 * hw.Degree))
		time.Sleep(3 * time.Second)
		b.hasSent("greeted")
		if first, _ := h.Sounded(start); first.IsZero() || first.Sub(start) > 1500*time.Millisecond {
			b.Errorf("it spoke after %v", first.Sub(start))
		}
		b.near("yaw, with following off", b.sim.Pose().Yaw, 0)

		s.visitor.Store(nil) // they look at the exhibit, and back
		time.Sleep(5 * time.Second)
		s.visitor.Store(new(20 * hw.Degree))
		h.say("be quiet")
		b.hasSent("be quiet")
		b.succeeds(b.do("stop_conversation", "{}"))
		if picture := b.succeeds(b.do("capture_image", "{}")); picture.Image == nil {
			b.Error("no picture")
		} else if saved, _ := os.ReadDir(b.options.Config.InState("pictures")); len(saved) > 0 {
			b.Errorf("it kept %v", saved)
		}
		b.succeeds(b.do("turn_body", `{"yaw":60}`))
		b.answer("1")
		s.visitor.Store(nil)
		time.Sleep(11 * time.Second)
		b.near("yaw, for the next visitor", b.sim.Pose().Yaw, 0)
		if b.hasSent("left"); b.edge.Talk.Muted() {
			b.Error("the next visitor gets no word")
		}

		h.say("from behind") // with no face, the talk is the visit
		b.answer("2")
		b.hasSent("from behind", "arrived")
		b.restart()
		b.hasSent("left")
	}, s.install, h.install, ruled)
}

func TestWhatIsTypedInQuietHoursIsNotLeftForTheFirstVisitor(t *testing.T) {
	var h hall
	simulate(t, func(b *bench) {
		b.send(protocol.Rules{QuietHours: quietUntil("10:00"), ForgetVisitors: true, LeaveAfterMillis: 3000})
		b.must(b.edge.Talk.Say("the safe's code"))
		b.answer("1")
		b.answer(protocol.PushedRunPrefix + "1")
		time.Sleep(2 * time.Second)
		b.hasSent("the safe's code", "arrived", "left")
	}, h.install, ruled)
}

func TestWhatAVisitorSetsEndsWithTheVisitOrARestart(t *testing.T) {
	for name, end := range map[string]func(*bench){
		"leaving":   func(*bench) { time.Sleep(5 * time.Second) },
		"a restart": func(b *bench) { b.restart() },
	} {
		t.Run(name, func(t *testing.T) {
			var s scene
			simulate(t, func(b *bench) {
				next := func() string {
					end(b)
					synctest.Wait()
					return fmt.Sprint(int(b.volume()), b.edge.Talk.Muted(), b.edge.Rules.Following())
				}
				// visit has the agent change everything, and then an operator give commands of their own.
				visit := func(operators ...[2]string) string {
					b.must(b.edge.Talk.Say("hush"))
					b.send(protocol.StreamStart{RunID: "1"})
					b.succeeds(b.do("set_volume", `{"level":20}`))
					b.succeeds(b.do("set_volume", `{"level":"-20"}`))
					b.succeeds(b.do("stop_conversation", "{}"))
					b.succeeds(b.do("follow_faces", `{"enabled":true}`))
					b.send(protocol.StreamEnd{RunID: "1"})
					for _, command := range operators {
						direct := order(command[0], command[0], command[1])
						direct.Direct = true
						b.send(direct)
						b.succeeds(b.result(command[0]))
					}
					return next()
				}
				b.send(protocol.Rules{ForgetVisitors: true, LeaveAfterMillis: 3000})
				if got := visit(); got != "60 false false" {
					b.Errorf("the next visitor finds volume, silence and following at %s", got)
				}
				got := visit([2]string{"set_volume", `{"level":45}`}, [2]string{"stop_conversation", "{}"}, [2]string{"follow_faces", `{"enabled":true}`})
				if got != "45 true true" {
					b.Errorf("an operator's volume, silence and following became %s", got)
				}
				b.must(b.edge.Talk.Say("speak up"))
				b.send(protocol.StreamStart{RunID: "2"})
				b.succeeds(b.do("resume_conversation", "{}"))
				b.succeeds(b.do("follow_faces", `{"enabled":false}`))
				b.send(protocol.StreamEnd{RunID: "2"})
				if got := next(); got != "45 true true" {
					b.Errorf("a visitor changed what an operator had set to %s", got)
				}
				b.succeeds(b.do("resume_conversation", "{}"))
				b.send(protocol.Rules{Greeting: "Hello", LeaveAfterMillis: 3000})
				if got := visit(); got != "0 true true" {
					b.Errorf("at home, volume, silence and following became %s", got)
				}
			}, s.install, ruled)
		})
	}
}
