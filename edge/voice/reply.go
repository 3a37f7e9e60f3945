package voice

import (
	"errors"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/edge/talk"
	"github.com/reachylink/reachy-link/edge/voice/phrase"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
)

const (
	// patience is how long the agent may give no sign before the robot stops waiting.
	patience = 3 * time.Minute
	// maxReplies may wait to be spoken, as reminders do while speech is stopped.
	maxReplies = 64
	// maxParts of one reply may wait: over an hour of speech.
	maxParts = 2000
)

// A reply is something to say: a run of the relay's, or words of the robot's own.
type reply struct {
	run    string
	pushed bool // nobody asked for it, so it waits for a pause
	local  bool // the relay does not know of it
	timing *timing

	splitter    phrase.Splitter
	emotion     string // for the next phrase
	parts       []part // not yet with the speaker
	unheard     []part // with the speaker, while none of the reply has sounded
	sounded     bool
	ended       bool // no more text will come
	cut         bool // it has passed maxParts, and takes no more
	failed      bool // the rest goes unspoken
	falseAlarms int
}

// A part is a phrase, an emotion or both.
type part struct {
	text, emotion string
	sound         []int16 // if it was made beforehand
}

func (r *reply) add(phrases []string) {
	for _, text := range phrases {
		if r.cut = r.cut || len(r.parts) >= maxParts; !r.cut && !r.failed {
			r.parts, r.emotion = append(r.parts, part{text: text, emotion: r.emotion}), ""
			r.timing.reach("agent")
		}
	}
}

func (r *reply) end() {
	if r.add(r.splitter.Break()); r.emotion != "" {
		r.parts = append(r.parts, part{emotion: r.emotion})
	}
	r.ended = true
	r.timing.reach("agent")
}

// follow takes the conversation's next event.
func (v *Voice) follow(event talk.Event) {
	v.progressAt = time.Now()
	r := v.open
	switch kind := event.Kind; {
	case kind == talk.Asked:
		if v.asked, v.spokenTurn = v.spokenTurn, nil; v.asked == nil { // it was typed
			v.asked = &timing{at: time.Now()}
		}
		v.reported = protocol.Processing // as the message itself says
	case kind == talk.Interrupted:
		v.dropAnswers()
	case kind == talk.Started:
		v.open = &reply{run: event.Run, pushed: event.Pushed}
		if !event.Pushed {
			v.open.timing = v.asked
		}
		v.asked = nil // even a pushed run can be the answer, as a pairing code is
		v.enqueue(v.open)
	case r == nil: // it was dropped
	case kind == talk.Text && r.cut:
	case kind == talk.Text:
		if r.add(r.splitter.Write(event.Text)); r.cut {
			v.config.Log.Warn("The rest of a reply will not be spoken, as too many of its phrases wait", "limit", maxParts)
		}
	case kind == talk.Emotion:
		r.add(r.splitter.Break())
		r.emotion = event.Text
	case kind == talk.Working:
		r.add(r.splitter.Break())
	case kind == talk.Ended:
		v.open = nil
		r.end()
		r.parts = append(r.parts, v.excuse(event.Err)...)
	}
}

// excuse returns what to say of a reply that ended with err.
func (v *Voice) excuse(err error) []part {
	switch languages := v.engines.Languages; {
	case err == nil, errors.Is(err, talk.ErrInterrupted):
		return nil
	case errors.Is(err, talk.ErrLinkLost):
		return v.outage.notice(languages)
	case languages.Main() == speech.Chinese: // the relay's reasons are in English
		return notice(wentWrong, languages)
	}
	var reason reply
	reason.add(reason.splitter.Write(err.Error()))
	reason.end()
	return reason.parts
}

func (v *Voice) enqueue(r *reply) {
	if v.replies = append(v.replies, r); len(v.replies) > maxReplies {
		v.config.Log.Warn("Dropped the oldest reply that was waiting to be spoken")
		v.finish(v.replies[0])
	}
}

// dropAnswers forgets what is being said and what was asked for. Pushed replies that have not been heard stay.
func (v *Voice) dropAnswers() {
	v.asked = nil
	if r := v.current; r != nil && r.pushed && !r.sounded {
		v.hush()
		v.current, r.parts, r.unheard = nil, append(r.unheard, r.parts...), nil
	} else if r != nil {
		v.finish(r)
	}
	for _, r := range slices.Clone(v.replies) {
		if !r.pushed {
			v.finish(r)
		}
	}
}

// finish is the one way out for a reply, which is why speaking_done goes once.
func (v *Voice) finish(r *reply) {
	if r == v.current {
		v.hush()
		if v.current, v.answeredAt = nil, time.Now(); v.invites(r) {
			v.followFrom = v.answeredAt
		}
	}
	if r == v.open {
		v.open = nil
	}
	v.replies = slices.DeleteFunc(v.replies, func(other *reply) bool { return other == r })
	if r.local {
		return
	}
	v.sendTiming(r)
	v.config.Talk.Report(protocol.SpeakingDone)
	if v.reported == protocol.Speaking {
		v.reported = protocol.Idle // as the relay takes it
	}
}

// expireAnswer stops waiting for an agent that has gone silent.
func (v *Voice) expireAnswer() {
	if v.asked == nil && v.open == nil || time.Since(v.progressAt) < patience {
		return
	}
	if v.asked != nil {
		v.enqueue(&reply{}) // for its speaking_done
	}
	v.config.Talk.Interrupt()
	v.dropAnswers()
	v.progressAt = time.Now()
	v.notify(notice(noAnswer, v.engines.Languages))
}

// timing gathers the stages of a turn. A nil one ignores them.
type timing struct {
	stages []protocol.Stage
	at     time.Time // when the last ended
}

func (t *timing) add(name string, from, to time.Time) {
	t.stages, t.at = append(t.stages, protocol.Stage{Name: name, Millis: to.Sub(from).Milliseconds()}), to
}

// reach ends a stage now, unless it has ended before.
func (t *timing) reach(name string) {
	if t != nil && !slices.ContainsFunc(t.stages, func(s protocol.Stage) bool { return s.Name == name }) {
		t.add(name, t.at, time.Now())
	}
}

func (v *Voice) sendTiming(r *reply) {
	if r.timing != nil && r.run != "" && len(r.timing.stages) > 0 {
		v.config.Timed(protocol.TurnTiming{RunID: r.run, Stages: r.timing.stages})
	}
	r.timing = nil
}
