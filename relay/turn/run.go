package turn

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reachylink/reachy-link/internal/stack"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
)

// Limits on one reply.
const (
	MaxReplyBytes = 1 << 20
	MaxReplyTime  = 15 * time.Minute
)

// Chunking sizes a reply's pieces. Text goes out once there are MinChars
// characters, at once at a sentence's end, and after Interval at the latest. A
// runtime's delta is never cut. The zero value passes each on as it comes.
type Chunking struct {
	MinChars int
	Interval time.Duration
}

const sentenceEnds = ".!?\n。！？…"

// A run is one reply. All its state is its own, so that a run which is slow to
// die cannot touch its successor. The session's lock guards it.
type run struct {
	session *Session
	Request
	ctx    context.Context
	cancel context.CancelFunc
	after  <-chan struct{} // the previous run's done, or nil
	done   chan struct{}   // closed when the runtime has returned

	filter    filter
	text      strings.Builder // all the visible text
	sent      int             // bytes of it that have gone out
	heldChars int
	timer     *time.Timer // sends held text after Chunking.Interval
}

func newRun(s *Session, req Request) *run {
	r := &run{session: s, Request: req, after: s.lastDone, done: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.filter.out = r
	return r
}

// answer is the run's goroutine.
func (r *run) answer() {
	if r.after != nil {
		<-r.after
	}
	stack.Grow()
	err := r.reply()

	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replying--
	close(r.done)
	if s.live != r {
		return
	}
	if err != nil {
		s.engine.log.Error("A turn failed", "conversation", s.conversation, "err", err)
		r.finish(Aborted, agent.Reason(err))
	} else {
		r.end()
	}
	s.advance()
}

func (r *run) reply() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	limit := time.AfterFunc(MaxReplyTime, func() { r.ifLive(func() { r.giveUp("The answer took too long.") }) })
	defer limit.Stop()
	return r.Runtime.Reply(r.ctx, r.Turn, r)
}

// ifLive is the gate through which everything from the runtime passes.
func (r *run) ifLive(do func()) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	if r.session.live == r {
		do()
	}
}

// Text implements [agent.Listener].
func (r *run) Text(delta string) {
	r.ifLive(func() {
		if r.text.Len()+len(delta) > MaxReplyBytes {
			r.giveUp("The answer grew too long.")
			return
		}
		r.filter.write(delta)
	})
}

// ToolStarted implements [agent.Listener].
func (r *run) ToolStarted(name string) {
	r.ifLive(func() {
		r.filter.endRound()
		r.flush()
		r.emit(ToolStarted, name)
	})
}

// ToolEnded implements [agent.Listener].
func (r *run) ToolEnded(name string) { r.ifLive(func() { r.emit(ToolEnded, name) }) }

// TaskSpawned implements [agent.Listener].
func (r *run) TaskSpawned(id, label string) {
	r.ifLive(func() {
		r.session.emit(Event{Kind: TaskSpawned, Run: r.Turn.ID, ID: id, Text: cmp.Or(strings.TrimSpace(label), "background task")})
	})
}

// say takes visible text from the filter.
func (r *run) say(text []byte) {
	wasHolding := r.heldChars > 0
	r.text.Write(text)
	r.heldChars += utf8.RuneCount(text)
	switch {
	case r.heldChars >= r.Chunking.MinChars, bytes.ContainsAny(text, sentenceEnds):
		r.flush()
	case wasHolding:
	case r.timer == nil:
		r.timer = time.AfterFunc(r.Chunking.Interval, func() { r.ifLive(r.flush) })
	default:
		r.timer.Reset(r.Chunking.Interval)
	}
}

// feel takes an emotion from the filter. It must not overtake the text before it.
func (r *run) feel(emotion string) {
	r.flush()
	r.emit(Felt, emotion)
}

func (r *run) flush() {
	if r.heldChars == 0 {
		return
	}
	if r.timer != nil {
		r.timer.Stop()
	}
	piece := r.text.String()[r.sent:]
	r.sent, r.heldChars = r.text.Len(), 0
	r.session.activity = protocol.Speaking
	r.emit(Said, piece)
}

func (r *run) emit(kind Kind, text string) {
	r.session.emit(Event{Kind: kind, Run: r.Turn.ID, Text: text})
}

func (r *run) end() {
	r.filter.endRound()
	r.flush()
	r.finish(Ended, r.text.String())
}

func (r *run) giveUp(reason string) {
	r.finish(Aborted, reason)
	r.session.advance()
}

// finish cancels before it tells: a command that checks the context under its
// robot's lock can then never follow the abort onto the wire.
func (r *run) finish(kind Kind, text string) {
	r.cancel()
	if r.timer != nil {
		r.timer.Stop()
	}
	r.session.live = nil
	if kind == Aborted {
		r.session.activity = protocol.Listening
	}
	r.emit(kind, text)
}
