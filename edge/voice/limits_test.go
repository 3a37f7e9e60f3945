package voice_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/edge/voice"
)

func TestOnlyFourUtterancesWaitForASlowRecogniser(t *testing.T) {
	run(t, func(r *robot) {
		r.set(func() { r.slow = 12 * time.Second })
		for range 6 {
			r.hears("")
		}
		r.set(func() { r.slow = 0 })
		r.wait(5 * time.Second)
		if calls := len(r.entries("transcribe")); calls != 4 {
			r.t.Errorf("%d utterances were transcribed", calls)
		}
	})
}

func TestTheOldestOfTooManyWaitingRepliesIsDropped(t *testing.T) {
	run(t, func(r *robot) {
		r.talk.SetMuted(true)
		for i := range 65 {
			r.answers(fmt.Sprint("send-", i), fmt.Sprint("Note ", i, "."))
		}
		r.talk.SetMuted(false)
		r.wait(time.Second)
		if first := r.entries("synthesize")[0].what; first != "synthesize en:Note 1." {
			r.t.Errorf("it began with %q", first)
		}
	}, func(_ *robot, _ *voice.Config, e *voice.Engines) { e.Transcriber = nil })
}
