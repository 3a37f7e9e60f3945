package voice_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/edge/voice"
	"github.com/reachylink/reachy-link/edge/voice/voicetest"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
)

func (r *robot) obeys(rules protocol.Rules) {
	r.SetManners(voice.MannersOf(rules, speech.Config{}))
	r.wait(100 * ms)
}

func TestWithoutBargeInAReplyIsSpokenWhole(t *testing.T) {
	run(t, func(r *robot) {
		r.obeys(protocol.Rules{BargeIn: new(false)})
		r.set(func() { r.slow = time.Second })
		r.hears("tell me")
		r.hears("chatter") // which begins before the question is sent
		r.set(func() { r.slow = 0 })
		start := time.Now()
		r.answers("r1", "This one sentence goes on for a good long while.")
		r.hears("stop")
		if r.wait(time.Second); r.room.Played(start.Add(2500 * ms))[0] != 0 {
			r.t.Error("it paused")
		}
		r.expectPlayed(start, "This one sentence goes on for a good long while.")
		r.hears("thanks")
		r.expect("message,interrupt", "message tell me", "message thanks")
	})
}

func TestATapCutsIntoChatterThatBeganBeforeIt(t *testing.T) {
	run(t, func(r *robot) {
		r.obeys(protocol.Rules{Listen: protocol.ListenTap})
		r.set(func() { r.words = "hello" })
		r.room.Make(voicetest.Speech(120, 5*time.Second))
		r.wait(4 * time.Second)
		r.Tap()
		r.wait(2 * time.Second)
		r.expect("transcribe,message", "transcribe 1.2s ", "message hello")
	})
}

func TestSpeechOnItsWayIsDroppedWhenQuietHoursBegin(t *testing.T) {
	run(t, func(r *robot) {
		r.set(func() { r.slow = time.Second })
		r.hears("hello")
		r.SetManners(voice.Manners{Quiet: true})
		r.wait(2 * time.Second)
		r.expect("message")
	})
}

func TestSensitivitySetsHowSoftAVoiceIsHeard(t *testing.T) {
	for sensitivity, want := range map[protocol.Sensitivity]int{protocol.SensitivityLow: 1, protocol.SensitivityNormal: 2, protocol.SensitivityHigh: 3} {
		run(t, func(r *robot) {
			r.obeys(protocol.Rules{Sensitivity: sensitivity})
			for _, divisor := range []int16{1, 12, 52} {
				sound := voicetest.Speech(120, time.Second)
				for i := range sound {
					sound[i] /= divisor
				}
				r.room.Make(sound)
				r.wait(3 * time.Second)
			}
			if got := len(r.entries("transcribe")); got != want {
				r.t.Errorf("%s heard %d of a near, a far and a faint voice", sensitivity, got)
			}
		})
	}
}

func TestAPersonasVoiceYieldsToTheOwnersAndToOneThatWorks(t *testing.T) {
	asked := make(chan string, 10)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request speech.SynthesisRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		if asked <- request.Voice; request.Voice == "unknown" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = w.Write(pcm.WAV(soundOf("a")))
	}))
	defer service.Close()
	for _, c := range []struct {
		owners, personas string
		want             []string
	}{{"", "nova", []string{"nova"}}, {"echo", "nova", []string{"echo"}}, {"", "unknown", []string{"unknown", "alloy"}}} {
		own := speech.Config{Synthesis: speech.Synthesis{Engine: speech.Engine{URL: service.URL}, Voice: c.owners}}
		engines := voice.ChooseUnder(protocol.Rules{Voice: c.personas}, own, protocol.SpeechOffer{}, speech.Service{})
		_, err := speech.Collect(t.Context(), engines.Synthesizer, "Hello", speech.English)
		var got []string
		for len(asked) > 0 {
			got = append(got, <-asked)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%+v: it asked for %q, and got %v", c, got, err)
		}
	}
}
