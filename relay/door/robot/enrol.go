package robot

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
)

const maxJoinBytes = 1 << 10

// EnrolledConversation names an enrolled robot's one history, whatever sessionId it gives.
func EnrolledConversation(name string) agent.Conversation {
	return auth.Enrolled(name).Conversation(config.RobotChannel, name)
}

// serveJoin answers an [enrol.Request].
func (d *Door) serveJoin(w http.ResponseWriter, r *http.Request) {
	if d.joins.Blocks(r.RemoteAddr) {
		w.Header().Set("Retry-After", "60")
		http.Error(w, auth.ErrThrottled.Error(), http.StatusTooManyRequests)
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(protocol.HelloTimeout)) // a connection that has failed fails the read
	var request enrol.Request
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJoinBytes)).Decode(&request) != nil {
		http.Error(w, "POST a JSON object with secret and token, as reachy-edge join does", http.StatusBadRequest)
		return
	}
	switch name, err := d.robots.Join(r.Context(), request); {
	case errors.Is(err, auth.ErrBadCode):
		d.joins.Fail(r.RemoteAddr)
		d.warn("Refused a join code", "from", r.RemoteAddr)
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case err != nil:
		d.warn("Could not check a join code", "err", err)
		http.Error(w, "the code cannot be checked right now", http.StatusServiceUnavailable)
	default:
		d.Log.Info("Robot enrolled", "robot", name, "from", r.RemoteAddr)
		w.WriteHeader(http.StatusNoContent)
	}
}

// Recheck follows a change to an enrolled robot's record. If it was revoked its
// session ends at once, and if that cannot be known it is asked to dial again.
func (d *Door) Recheck(name string) {
	d.greeting.Lock() // so that no robot is between its check and its seat
	d.mu.Lock()
	s := d.seats[EnrolledConversation(name)]
	d.mu.Unlock()
	d.greeting.Unlock()
	if s == nil {
		return
	}
	why := protocol.CloseRestarting
	switch _, err := d.robots.Check(context.Background(), s.credential); {
	case errors.Is(err, auth.ErrBadSecret):
		why = protocol.CloseUnauthorized
	case err == nil:
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.seats[s.robot.Conversation] == s {
		s.conn.Load().Close(why.Code, why.Reason)
		d.unseat(s)
	}
}
