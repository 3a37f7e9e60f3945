package edge

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/rules"
	"github.com/reachylink/reachy-link/edge/talk"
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
	// These say that the agent, and so a visitor, was the last to use the tool.
	silenced, steered atomic.Bool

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
			nudge(h.answered)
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
		Received: func(_ *link.Session, frame protocol.Frame) {
			switch command, _ := frame.(protocol.RobotCommand); command.Action {
			case "stop_conversation":
				h.silenced.Store(!command.Direct && (h.silenced.Load() || !e.Talk.Muted()))
			case rules.FollowAction:
				h.steered.Store(!command.Direct)
			}
		},
	}, nil
}

func (h *host) tell(frame protocol.Frame) {
	if watchesVisitors(h.Rules.Rules()) {
		_ = h.Link.Send(frame) // a departure is told again in a session that starts afresh
	}
}

func (h *host) run(ctx context.Context) error {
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
			h.seeOff(r)
		}
	}
}

func (h *host) seeOff(r protocol.Rules) {
	h.visiting = false
	h.unsure.Store(true)
	h.tell(protocol.VisitorLeft{})
	h.Motion.FaceFront() // or one "turn around" would hide every later visitor from it
	if v := h.voice.Load(); v != nil {
		v.EndVisit()
	}
	if !r.ForgetVisitors {
		return
	}
	// One visitor's "be quiet" is not the next one's.
	if h.silenced.Swap(false) {
		if _, err := (speechSwitch{h.Edge}).SetMuted(false); err != nil {
			h.Log.Warn("Resumed speech for the next visitor", "but", err)
		}
	}
	if h.steered.Swap(false) {
		h.Rules.SetFollowing(nil)
		nudge(h.warden.ruled)
	}
}
