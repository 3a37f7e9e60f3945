package relay

import (
	"context"

	"github.com/reachylink/reachy-link/relay/alert"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/steward"
)

func (c *core) openVenue() {
	c.steward = steward.New(steward.Config{Runtime: c.runtime, Roster: c.roster, Engine: c.engine, Store: c.store, Log: c.log})
	c.api.AddVenue(api.Venue{Library: c.library, Steward: c.steward, Sender: c.sender(), StandIn: c.cast.standIn})
}

func (c *core) sender() alert.Sender { return alert.Sender{Dial: c.network.Dial} }

// keepVenue follows the settings, stores the counts and raises alerts until stop, which belongs after the last turn.
func (c *core) keepVenue() (stop func()) {
	watcher := alert.Watcher{Robots: c.steward.Watched, Store: c.store, Sender: c.sender(), Log: c.log}
	resettle := func() {
		if c.robotsDoor != nil {
			c.robotsDoor.Resettle()
		}
	}
	return inBackground(
		func(ctx context.Context) { c.library.Run(ctx, resettle) },
		func(ctx context.Context) { _ = c.steward.Run(ctx) }, // neither of these fails
		func(ctx context.Context) { _ = c.node.WhileLeading(ctx, watcher.Run) },
	)
}
