package api_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/venue"
)

const (
	kitchenAt   = "/api/robots/kitchen"
	kitchenFeed = kitchenAt + "/feed"
	moveHead    = `{"action":"move_head","params":{"yaw":20}}`
)

var steer = []byte(`{"type":"steer","seen":7,"head":{"yaw":10}}`)

func refusals(feed *peer) (all []string) {
	for _, event := range decodeAll[roster.Event](feed) {
		if event.Error != "" {
			all = append(all, event.Error)
		}
	}
	return all
}

func TestOneOperatorHoldsTheControlsUntilTheyFallSilent(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		kitchen, ada, bob := r.edge("kitchen"), r.operator("ada", auth.RoleOperator), r.operator("bob", auth.RoleOperator)
		hers, his := ada.feed(kitchenFeed), bob.feed(kitchenFeed)
		hers.send(steer)
		hers.take()
		his.send(steer)
		if got := refusals(his); !slices.Equal(got, []string{"ada has the controls"}) {
			t.Errorf("the second operator was told %q", got)
		}
		if got := frames[protocol.Steer](kitchen); len(got) != 1 || got[0].Seen != 7 || got[0].Head.Yaw != 10 {
			t.Errorf("the robot was sent %+v", got)
		}
		bob.expect(409, "POST", kitchenAt+"/commands", moveHead)
		bob.expect(200, "POST", kitchenAt+"/commands", `{"action":"status"}`)
		ada.expect(200, "POST", kitchenAt+"/commands", moveHead)
		bob.expect(200, "POST", kitchenAt+"/stop", "")
		if got := frames[protocol.EmergencyStop](kitchen); len(got) != 1 || got[0].Reason != "pressed by bob" {
			t.Errorf("the robot was sent %+v", got)
		}

		time.Sleep(roster.HoldTimeout)
		if len(frames[protocol.Release](kitchen)) != 1 {
			t.Error("the robot was not released")
		}
		bob.expect(200, "POST", kitchenAt+"/commands", moveHead)
	})
}

func TestAViewerCannotSteer(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		kitchen, feed := r.edge("kitchen"), r.operator("guest", auth.RoleViewer).feed(kitchenFeed)
		feed.send(steer)
		if got := refusals(feed); len(got) != 1 || len(frames[protocol.Steer](kitchen)) != 0 {
			t.Errorf("a viewer steered, and was told %q", got)
		}
	})
}

func TestAnOperatorIsToldWhyTheRulesForbidSteering(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		must(t, r.library.Change(t.Context(), func(channel venue.Channel, sheet *venue.Sheet) error {
			return channel.Set(sheet, venue.All, venue.Values{"actions": "dance"})
		}))
		kitchen, feed := r.edge("kitchen"), r.operator("ada", auth.RoleOperator).feed(kitchenFeed)
		feed.send(steer)
		if got := refusals(feed); !slices.Equal(got, []string{"the rules of this place do not allow move_head"}) || len(frames[protocol.Steer](kitchen)) != 0 {
			t.Errorf("the operator was told %q", got)
		}
	})
}

func TestTheAgentYieldsToAnOperator(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		kitchen, feed := r.edge("kitchen"), r.operator("ada", auth.RoleOperator).feed(kitchenFeed)
		kitchen.say("dance")
		dance := frames[protocol.RobotCommand](kitchen)[0]
		feed.send(steer)
		if got := frames[protocol.Cancel](kitchen); len(got) != 1 || got[0].CommandID != dance.CommandID || dance.Direct {
			t.Errorf("after %+v the robot was sent %+v", dance, got)
		}
		kitchen.say("look left")
		if got := frames[protocol.StreamEnd](kitchen); len(got) != 1 || !strings.Contains(got[0].FullText, "operator has the controls") {
			t.Errorf("the agent answered %+v", got)
		}
		feed.send([]byte(`{"type":"release"}`))
		feed.take()
		kitchen.say("look left")
		if len(frames[protocol.RobotCommand](kitchen)) != 1 {
			t.Error("the agent could not move the robot afterwards")
		}
	})
}

func TestACommandIsHaltedWhenItsCallerHangsUp(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		kitchen, ada := r.edge("kitchen"), r.operator("ada", auth.RoleOperator)
		ctx, hangUp := context.WithCancel(t.Context())
		go func() {
			_ = ada.Do(ctx, "POST", kitchenAt+"/commands", api.Command{Action: "dance", Params: []byte(`{"dance_name":"nod"}`)}, new(any))
		}()
		dance := frames[protocol.RobotCommand](kitchen)[0]
		hangUp()
		if got := frames[protocol.Cancel](kitchen); len(got) != 1 || got[0].CommandID != dance.CommandID || !dance.Direct {
			t.Errorf("after %+v the robot was sent %+v", dance, got)
		}
	})
}

func TestAGroupStopSaysWhichRobotsDidNotStop(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		r.edge("a")
		plain := r.robot("b")
		must(t, r.edge("c").ws.Close())
		plain.say("dance")
		plain.take()
		var got []api.Outcome
		must(t, r.operator("ada", auth.RoleOperator).Do(t.Context(), "POST", "/api/groups/all/stop", nil, &got))
		if len(got) != 3 || got[0].Status != "success" || !strings.Contains(got[1].Message, "cannot turn its motors off") || !strings.Contains(got[2].Message, "not connected") {
			t.Errorf("got %+v", got)
		}
		if sent := plain.take(); len(sent) != 1 || !strings.Contains(string(sent[0]), "stream_abort") {
			t.Errorf("the plain client was sent %s", sent)
		}
	})
}

func TestARobotIsToldOnlyWhileItIsWatched(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		kitchen, guest := r.edge("kitchen"), r.operator("guest", auth.RoleViewer)
		first, second := guest.feed(kitchenFeed), guest.feed(kitchenFeed)
		first.take()
		kitchen.send(protocol.Encode(protocol.Pose{Yaw: 12}))
		kitchen.send(protocol.Encode(protocol.Vitals{Mode: "faulted", Faults: []protocol.Fault{{Problem: "leg 3 is blocked"}}, Halted: true}))
		events := decodeAll[roster.Event](first)
		if len(events) != 2 || events[0].Pose.Yaw != 12 || events[1].Robot.Health != "fault" {
			t.Errorf("the feed had %+v", events)
		}
		must(t, first.ws.Close())
		if got := frames[protocol.Watch](kitchen); !slices.Equal(got, []protocol.Watch{{On: true}}) {
			t.Errorf("with one viewer left the robot was sent %+v", got)
		}
		must(t, second.ws.Close())
		if got := frames[protocol.Watch](kitchen); !slices.Equal(got, []protocol.Watch{{On: false}}) {
			t.Errorf("with none left the robot was sent %+v", got)
		}
	})
}
