// Package download serves the edge's binaries, to robots that update and to those that install.
// They are no secret, so it asks for no credential, but strangers get few places.
package download

import (
	"net/http"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/rollout"
)

const (
	// MaxForStrangers is how many downloads without a robot's credential run at a time.
	MaxForStrangers = 32
	// maxForRobots leaves room for downloads that were cut off and have yet to time out.
	maxForRobots = 2 * rollout.MaxAtOnce
	// transferTime is the limit on one request. A robot resumes where that cuts it off.
	transferTime = 10 * time.Minute
)

// A Door is an http.Handler for the paths below protocol.ReleasesPath.
type Door struct {
	shelf             rollout.Shelf
	relay             func() enrol.Relay
	identify          func(*http.Request) auth.Identity
	robots, strangers *places
}

// New returns the door. The installer that it serves fetches the binary from relay.
func New(shelf rollout.Shelf, relay func() enrol.Relay, identify func(*http.Request) auth.Identity) *Door {
	return &Door{shelf, relay, identify, &places{size: maxForRobots}, &places{size: MaxForStrangers}}
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	places := d.strangers
	if d.identify(r).Kind == auth.Robot {
		places = d.robots
	}
	control := http.NewResponseController(w)
	endAt := func(deadline time.Time) { // which fails only with no connection
		_, _ = control.SetWriteDeadline(deadline), control.SetReadDeadline(deadline) // a body may be withheld too
	}
	endAt(time.Now().Add(transferTime))
	leave, ok := places.take(r.RemoteAddr, func() { endAt(time.Now().Add(-time.Second)) })
	if !ok {
		w.Header().Set("Retry-After", "5")
		http.Error(w, "too many downloads are under way", http.StatusTooManyRequests)
		return
	}
	defer leave()
	w.Header().Set("Cache-Control", "no-store")
	if name := strings.TrimPrefix(r.URL.Path, "/"); name == installerName {
		d.serveInstaller(w)
	} else {
		d.serveBinary(w, r, name)
	}
}

func (d *Door) serveBinary(w http.ResponseWriter, r *http.Request, name string) {
	binary, err := d.shelf.Open(name)
	if err != nil {
		http.Error(w, "the relay's releases folder has no such binary", http.StatusNotFound)
		return
	}
	defer binary.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, binary)
}
