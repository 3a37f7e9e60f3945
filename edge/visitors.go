package edge

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/talk"
	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/protocol"
)

// visitPeriod is how often a visit is checked for its end.
const visitPeriod = 500 * time.Millisecond

func watchesVisitors(r protocol.Rules) bool {
	return r.Greeting != "" || r.ForgetVisitors || r.Listen == protocol.ListenFace
}

// A host notices visitors come and go, by their faces, their taps and their talk.
type host struct {
	*Edge
	answered chan struct{}
	// unsure says that the relay may not know that the last visitor has left.
	unsure atomic.Bool

	// These belong to run.
	visiting bool
	signAt   time.Time
}

func (e *Edge) visitorsPart() (Part, error) {
	h := &host{Edge: e, answered: make(chan struct{}, 1)}
	h.unsure.Store(true)
	e.Talk.Listen(func(event talk.Event) {
		if event.Kind == talk.Started && !event.Pushed && event.Run != "" {
			h.unsure.Store(false)
			nudge.Send(h.answered)
		}
	})
	fresh := true // the next session resumes none
	return Part{
		Run:  h.run,
		Lost: func() { fresh = true },
		Connected: func(s *link.Session) {
			if fresh && h.unsure.Load() && s.Has(protocol.FeatureRules) {
				h.tell(protocol.VisitorLeft{})
			}
			fresh = false
		},
	}, nil
}

func (h *host) tell(frame protocol.Frame) {
	if watchesVisitors(h.Rules.Rules()) {
		_ = h.Link.Send(frame) // a departure is told again in a session that starts afresh
	}
}

func (h *host) run(ctx context.Context) error {
	h.undoVisit(ctx) // a restart ends a visit
	v := h.voice.Load()
	for {
		var (
			due  <-chan time.Time
			sign bool
		)
		if h.visiting {
			due = time.After(visitPeriod)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-due:
			sign = h.Talk.InTurn() || v != nil && v.Status().Answering
		case <-h.sight.noticed:
		case <-h.answered:
			sign = true
		case <-h.Motion.Taps():
			if sign = h.Rules.Rest() == nil; v != nil {
				v.Tap()
			}
		}
		_, _, view := h.sight.state()
		if v != nil {
			v.SetFacePresent(view.Present)
		}
		r := h.Rules.Rules()
		switch open := watchesVisitors(r); {
		case open && (sign || view.Present):
			if !h.visiting {
				h.tell(protocol.VisitorArrived{Greeted: !sign && r.Greeting != "" && v != nil && v.Greet(ctx, r.Greeting)})
			}
			h.visiting, h.signAt = true, time.Now()
		case h.visiting && (!open || time.Since(h.signAt) >= r.LeaveAfter()):
			h.seeOff(ctx)
		}
	}
}

func (h *host) seeOff(ctx context.Context) {
	h.visiting = false
	h.unsure.Store(true)
	h.tell(protocol.VisitorLeft{})
	h.Motion.FaceFront() // or one "turn around" would hide every later visitor from it
	if v := h.voice.Load(); v != nil {
		v.EndVisit()
	}
	h.undoVisit(ctx)
}

func (h *host) undoVisit(ctx context.Context) {
	if err := h.Actions.UndoVisit(ctx); err != nil {
		h.Log.Warn("Could not undo all that the last visitor set", "why", err)
	}
	h.enforce()
}
