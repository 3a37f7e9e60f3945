package fleet

import (
	"slices"
	"sync"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
)

// A Robot is one session of one robot. Its fields, but for Allow, do not change once it is in a Fleet.
type Robot struct {
	Name         string // its session id
	Identity     auth.Identity
	Conversation agent.Conversation
	// About is nil for a client that knows only the documented frames.
	About    *protocol.Robot
	Features []protocol.Feature // those agreed
	// Tools are those that it can run; Allow says which of them a model may call.
	// Once it is in a Fleet, use Allows and SetAllow.
	Tools skill.Set
	Allow agent.Allowlist
	Link  Link
	// Client may be nil where there are no operators.
	Client Client

	observer  Observer
	suspended bool // guarded by the fleet's lock

	mu       sync.Mutex // held while a frame is queued; see run.finish in package turn
	gone     bool
	reserved bool
	inFlight []*flight
}

// A Link carries frames to a robot. Send only queues them.
type Link interface {
	Send(protocol.Frame) error
}

// Has reports whether the feature was agreed with this robot.
func (r *Robot) Has(feature protocol.Feature) bool { return slices.Contains(r.Features, feature) }

// Allows reports whether a model may call the tool.
func (r *Robot) Allows(tool string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Allow.Allows(tool)
}

// SetAllow replaces Allow.
func (r *Robot) SetAllow(allow agent.Allowlist) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Allow = allow
}

// Send queues a frame. If the link has failed, its door removes the robot.
func (r *Robot) Send(frame protocol.Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.Link.Send(frame)
}
