package edge

import (
	"context"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/protocol"
)

// makers lists the parts of a running edge.
func (e *Edge) makers() []func() (Part, error) {
	return []func() (Part, error){
		e.rulesPart,
		e.facesPart,
		e.visitorsPart,
		e.conversationPart,
		e.commandsPart,
		e.telemetryPart,
		e.controlPart,
		e.watchPart,
		e.watchdogPart,
		e.updatePart,
		e.terminalPart,
		e.soundPart,
		e.voicePart,
		e.mediaPart,
	}
}

// A Part is one job of a running edge. Any field may be left out.
type Part struct {
	// Feature is offered in the hello. A part that has one hears only of sessions that agreed to it.
	Feature protocol.Feature
	// Run works until ctx ends. An error shuts the edge down.
	Run func(ctx context.Context) error
	// Status adds the part's line to Parts, and whatever is wrong to Faults.
	Status func(*action.Report)

	// These are called from the link's read loop, and must not wait.
	Hello          func(*protocol.Hello)
	Connected      func(*link.Session)
	Received       func(*link.Session, protocol.Frame)
	ReceivedBinary func(*link.Session, []byte)
	Disconnected   func(*link.Session)
	// Lost is for what outlives a session that resumes; see link.Handler.
	Lost func()
}

func (p *Part) hears(s *link.Session) bool { return p.Feature == "" || s.Has(p.Feature) }

func (e *Edge) conversationPart() (Part, error) {
	return Part{
		Received: func(_ *link.Session, frame protocol.Frame) { e.Talk.Receive(frame) },
		Lost:     e.Talk.LinkLost,
	}, nil
}
