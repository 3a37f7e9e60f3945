package api

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/media"
)

// mediaOrdersPerSecond is more than a finger can do, and bounds what a viewer adds to the audit log.
const mediaOrdersPerSecond = 10

var mediaLimits = socket.Limits{Frame: 2 * protocol.MaxSDPBytes, Backlog: 2 * protocol.MaxPictureBytes, Heartbeat: feedLimits.Heartbeat}

// A mediaOrder is what a viewer sends. One field is set.
type mediaOrder struct {
	Offer  *protocol.MediaOffer `json:"offer,omitempty" jsonschema:"To receive H.264, and to send and receive Opus."`
	Listen *bool                `json:"listen,omitempty"`
	Talk   *bool                `json:"talk,omitempty" jsonschema:"Needs the role operator."`
}

// AddMedia adds the route on which a robot is seen and heard.
func (a *API) AddMedia(hub *media.Hub) {
	a.HandleRaw(Route{
		Pattern: "GET /api/robots/{robot}/media", Role: auth.RoleViewer, Summary: "See and hear a robot and, as an operator, talk through it",
		Produces: Socket, Sends: reflect.TypeFor[mediaOrder](), Receives: reflect.TypeFor[media.Event](),
	}, func(w http.ResponseWriter, c *Call) error {
		f := &mediaFeed{feed: newFeed[media.Viewer](c, mediaOrdersPerSecond, 3*mediaOrdersPerSecond), hub: hub}
		err := c.ServeSocket(w, mediaLimits, f.follow, f.obey)
		if f.viewer != nil {
			f.viewer.Close()
			c.Audit("camera_end", time.Since(f.began).Round(time.Second).String())
		}
		return err
	})
}

// A mediaFeed is one socket's camera and microphone.
type mediaFeed struct {
	feed[media.Viewer]
	hub   *media.Hub
	began time.Time
}

func (f *mediaFeed) follow(ctx context.Context, conn *socket.Conn) {
	viewer, err := f.hub.Watch(f.Robot, f.Who.Name, conn)
	f.began = time.Now()
	f.open(conn, viewer)
	if err != nil {
		f.fail(err)
		return
	}
	// A closing socket waits for its peer, and one that was revoked must not go on seeing meanwhile.
	defer viewer.Cut()
	f.Audit("camera", "")
	for backoff.Sleep(ctx, detailEvery) == nil {
		if f.outOfReach() {
			return
		}
	}
}

func (f *mediaFeed) fail(err error) { _ = f.conn.Send(media.Event{Error: err.Error()}.JSON()) }

func (f *mediaFeed) obey(data []byte, _ bool) {
	if !f.takesOrder() {
		return
	}
	var order mediaOrder
	if err := decode(data, &order); err != nil {
		f.fail(Error{Message: "the message cannot be read: " + err.Error()})
	} else if err := f.carryOut(order); err != nil {
		f.fail(err)
	}
}

func (f *mediaFeed) carryOut(order mediaOrder) error {
	switch {
	case order.Offer != nil:
		return f.viewer.Connect(*order.Offer)
	case order.Listen != nil:
		if err := f.checkAllowance(); err != nil && *order.Listen {
			return err
		}
		f.record("listen", *order.Listen, f.viewer.Listen(*order.Listen))
		return nil
	case order.Talk != nil:
		if err := require(f.Who.Account, auth.RoleOperator); err != nil {
			return err
		}
		changed, err := f.viewer.Talk(*order.Talk)
		f.record("talk", *order.Talk, changed)
		return err
	}
	return errors.New("a message needs offer, listen or talk")
}

func (f *mediaFeed) record(action string, on, changed bool) {
	if !on {
		action += "_end"
	}
	if changed {
		f.Audit(action, "")
	}
}
