package voice

import (
	"context"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/hw/audio"
)

const (
	// Two phrases are synthesised at once, so that a short one does not end before the next is ready.
	maxMaking = 2
	// No more than this are made ahead, since an interruption wastes them.
	maxAhead = 4
	// lull is the quiet that a pushed reply waits for.
	lull = 1200 * time.Millisecond
)

// speaking is the robot's side of the state.
type speaking struct {
	track  *audio.Track // nil with no synthesizer
	paused bool

	asked      *timing // of the message that no reply has answered yet
	spokenTurn *timing // of a message that the conversation has not confirmed yet
	progressAt time.Time

	replies []*reply // all that are not finished, current included
	open    *reply   // whose text is arriving
	current *reply
	take    *take
}

// A take is the part of the current reply that is with the synthesizer or the
// speaker. Once it is dropped, whatever is still reported of it changes nothing.
type take struct {
	ctx       context.Context
	cancel    context.CancelFunc
	making    int
	unplayed  int
	sounding  bool
	lastWords [2]string
}

// speak moves the replies on as far as they can go now.
func (v *Voice) speak() {
	muted := v.muted()
	if muted {
		v.hush()
	}
	for {
		if v.current == nil {
			v.current = v.nextReply(muted)
		}
		r := v.current
		if hold := r != nil && v.userHasFloor() && r.falseAlarms < maxFalseAlarms; v.track != nil && hold != v.paused {
			v.paused = hold
			v.track.Pause(hold)
		}
		if r == nil {
			return
		}
		for len(r.parts) > 0 && (v.take == nil || v.take.making < maxMaking && v.take.unplayed < maxAhead) {
			p := r.parts[0]
			if r.parts = r.parts[1:]; !muted && v.track != nil && (!r.failed || p.sound != nil) {
				v.perform(r, p)
			} else if p.emotion != "" {
				v.config.Talk.ShowEmotion(p.emotion)
			}
		}
		if !r.ended || len(r.parts) > 0 || v.take != nil && v.take.unplayed > 0 {
			return
		}
		v.finish(r)
	}
}

// nextReply puts answers first. A pushed reply waits for a lull in which it can be heard.
func (v *Voice) nextReply(muted bool) *reply {
	if i := slices.IndexFunc(v.replies, func(r *reply) bool { return !r.pushed }); i >= 0 {
		return v.replies[i]
	}
	quiet := !muted && !v.userHasFloor() && v.asked == nil && time.Since(v.activeAt) >= lull
	if len(v.replies) > 0 && (quiet || v.track == nil) {
		return v.replies[0]
	}
	return nil
}

// perform gives p its place on the track, and has it filled.
func (v *Voice) perform(r *reply, p part) {
	if v.take == nil {
		v.take = &take{}
		v.take.ctx, v.take.cancel = context.WithCancel(v.ctx)
	}
	if !r.sounded {
		r.unheard = append(r.unheard, p)
	}
	t := v.take
	whileLive := func(do func()) func() {
		return func() {
			v.post(func() {
				if t == v.take {
					do()
				}
			})
		}
	}
	t.unplayed++
	clip := v.track.Add(whileLive(func() { v.began(r, p) }))
	v.track.Add(whileLive(func() {
		t.unplayed--
		t.sounding = t.sounding && (t.unplayed > 0 || r.ended)
	})).Close()
	if p.text == "" || p.sound != nil {
		_ = clip.Write(p.sound) // a notice is far below the track's limit
		clip.Close()
		return
	}
	t.making++
	engines := v.engines
	v.workers.Go(func() {
		defer clip.Close()
		sounded := false
		err := twice(t.ctx, func() error {
			return engines.Synthesizer.Synthesize(t.ctx, p.text, engines.Languages.Of(p.text), func(samples []int16) error {
				sounded = true
				return clip.Write(samples)
			})
		}, func() bool { return !sounded })
		whileLive(func() {
			if t.making--; err != nil || !r.failed {
				v.faults.synthesis, r.failed = err, err != nil
			}
		})()
	})
}

// began is called as the first sound of p goes out.
func (v *Voice) began(r *reply, p part) {
	if p.emotion != "" {
		v.config.Talk.ShowEmotion(p.emotion)
	}
	if p.text != "" {
		v.take.sounding, v.take.lastWords = true, [2]string{v.take.lastWords[1], p.text}
		r.sounded, r.unheard = true, nil
		r.timing.reach("synthesis")
		v.sendTiming(r)
	}
}

// hush drops the sound that is queued or being made.
func (v *Voice) hush() {
	if v.take != nil {
		v.take.cancel()
		v.take = nil
		v.track.Clear()
	}
}
