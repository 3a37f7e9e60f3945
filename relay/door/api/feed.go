package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/roster"
)

const (
	// fleetEvery is how often the fleet's feed looks for changes.
	fleetEvery = 500 * time.Millisecond
	// A robot's detail is sent when it changes, but no oftener than detailPause, and at least each detailEvery.
	detailPause, detailEvery = 40 * time.Millisecond, time.Second
	// ordersPerSecond is several times what a page sends while the head is dragged.
	ordersPerSecond = 200
)

var feedLimits = socket.Limits{
	Frame: 1 << 10, Backlog: 16 << 20,
	Heartbeat: socket.Heartbeat{Every: 5 * time.Second, Silence: 20 * time.Second},
}

// A FleetEvent is one message of the fleet's feed. The first has every robot.
type FleetEvent struct {
	Robots []roster.Summary `json:"robots" jsonschema:"Those that are new or have changed."`
	Gone   []string         `json:"gone,omitempty" jsonschema:"The ids of those to remove."`
}

// A feedOrder is what an operator sends on a robot's feed.
type feedOrder struct {
	Type string         `json:"type" jsonschema:"steer takes or keeps the controls, and must be repeated several times a second. release gives them back."`
	Seen int64          `json:"seen,omitempty" jsonschema:"The at of the latest pose."`
	Head *protocol.Head `json:"head,omitempty"`
}

func (a *API) addFeeds() {
	a.HandleRaw(Route{
		Pattern: "GET /api/feed", Role: auth.RoleViewer, Summary: "Follow the list of robots",
		Produces: Socket, Receives: reflect.TypeFor[FleetEvent](),
	}, func(w http.ResponseWriter, c *Call) error {
		return c.ServeSocket(w, feedLimits, func(ctx context.Context, conn *socket.Conn) { a.followFleet(ctx, conn, c.Who.Account) }, func([]byte, bool) {})
	})
	a.HandleRaw(Route{
		Pattern: "GET /api/robots/{robot}/feed", Role: auth.RoleViewer, Summary: "Follow a robot and, as an operator, steer it",
		Produces: Socket, Sends: reflect.TypeFor[feedOrder](), Receives: reflect.TypeFor[roster.Event](),
	}, func(w http.ResponseWriter, c *Call) error {
		f := &robotFeed{newFeed[roster.Viewer](c, ordersPerSecond, ordersPerSecond)}
		return c.ServeSocket(w, feedLimits, f.follow, f.obey)
	})
}

// ServeSocket opens a WebSocket, runs send beside it, and passes receive what
// comes. It returns when the client, the call or send has ended, and the others with it.
func (c *Call) ServeSocket(w http.ResponseWriter, limits socket.Limits, send func(context.Context, *socket.Conn), receive func(data []byte, binary bool)) error {
	if !websocket.IsWebSocketUpgrade(c.Request) {
		return Error{http.StatusUpgradeRequired, "this route is a WebSocket"}
	}
	conn, err := socket.Accept(w, c.Request, limits)
	if err != nil {
		return nil // Accept has answered
	}
	ctx, cancel := context.WithCancel(c.Context())
	var sending sync.WaitGroup
	sending.Go(func() {
		send(ctx, conn)
		if errors.Is(context.Cause(ctx), auth.ErrBadSecret) {
			conn.Close(protocol.CloseUnauthorized.Code, protocol.CloseUnauthorized.Reason)
		}
		conn.Close(websocket.CloseTryAgainLater, "the feed has ended")
	})
	_ = conn.Serve(receive) // why a browser left is of no use to anyone
	cancel()
	sending.Wait()
	return nil
}

func (a *API) followFleet(ctx context.Context, conn *socket.Conn, who auth.Account) {
	type sent struct {
		roster.Summary
		round int
	}
	shown := map[string]*sent{}
	for round := 0; ; round++ {
		event := FleetEvent{Robots: []roster.Summary{}}
		for _, member := range a.Roster.Members(who) {
			now := member.Summary()
			if before := shown[now.ID]; before != nil && before.Same(now) {
				before.round = round
				continue
			}
			shown[now.ID], event.Robots = &sent{now, round}, append(event.Robots, now)
		}
		for id, s := range shown {
			if s.round != round {
				delete(shown, id)
				event.Gone = append(event.Gone, id)
			}
		}
		if round == 0 || len(event.Robots)+len(event.Gone) > 0 {
			data, _ := json.Marshal(event) // strings, times and finite numbers
			_ = conn.Send(data)
		}
		if backoff.Sleep(ctx, fleetEvery) != nil {
			return
		}
	}
}

// A feed is what the sockets share on which somebody views one robot through a V, and gives orders.
type feed[V any] struct {
	*Call
	orders *rate.Limiter

	ready  chan struct{} // closed once the fields below are set
	conn   *socket.Conn
	viewer *V // nil if it was refused
}

func newFeed[V any](c *Call, ordersPerSecond rate.Limit, burst int) feed[V] {
	return feed[V]{Call: c, orders: rate.NewLimiter(ordersPerSecond, burst), ready: make(chan struct{})}
}

func (f *feed[V]) open(conn *socket.Conn, viewer *V) {
	f.conn, f.viewer = conn, viewer
	close(f.ready)
}

// takesOrder waits for open, and hangs up on a flood.
func (f *feed[V]) takesOrder() bool {
	if <-f.ready; f.viewer == nil {
		return false
	}
	if !f.orders.Allow() {
		f.conn.Close(protocol.CloseFlooding.Code, protocol.CloseFlooding.Reason)
		return false
	}
	return true
}

// outOfReach reports whether the robot has been forgotten, or has left the caller's group.
func (f *feed[V]) outOfReach() bool {
	found, _ := f.api.Roster.Find(f.Who.Account, f.Robot.ID())
	return found != f.Robot
}

// A robotFeed is one socket's view of one robot.
type robotFeed struct{ feed[roster.Viewer] }

func (f *robotFeed) follow(ctx context.Context, conn *socket.Conn) {
	f.Audit("watch", "")
	viewer, err := f.Robot.Watch(ctx, f.Who.Name, conn)
	f.open(conn, viewer)
	if err != nil {
		f.fail(err)
		return
	}
	defer viewer.Close()
	for tick := time.Tick(detailEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-viewer.Changed:
		case <-tick:
			if robot, err := f.Robot.Robot(); err == nil {
				robot.Client.Ping()
			}
		}
		if f.outOfReach() {
			return
		}
		detail := f.Robot.Detail()
		_ = conn.Send(roster.Event{Type: "robot", Robot: &detail, Steering: viewer.Steering()}.JSON())
		_ = backoff.Sleep(ctx, detailPause)
	}
}

func (f *robotFeed) fail(err error) {
	_ = f.conn.Send(roster.Event{Type: "error", Error: f.api.explain(err).Message}.JSON())
}

func (f *robotFeed) obey(data []byte, _ bool) {
	if !f.takesOrder() {
		return
	}
	var order feedOrder
	if err := require(f.Who.Account, auth.RoleOperator); err != nil {
		f.fail(err)
	} else if err := decode(data, &order); err != nil {
		f.fail(Error{Message: "the message cannot be read: " + err.Error()})
	} else if err := f.carryOut(order); err != nil {
		f.fail(err)
	}
}

func (f *robotFeed) carryOut(order feedOrder) error {
	switch order.Type {
	case "steer":
		took, err := f.viewer.Steer(protocol.Steer{Seen: order.Seen, Head: order.Head})
		if took {
			f.Audit("take_controls", "")
		}
		return err
	case "release":
		f.viewer.Release()
		return nil
	}
	return Error{Message: "type must be steer or release"}
}
