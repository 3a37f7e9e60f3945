package relay

import (
	"context"
	"sync"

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
	ctx, cancel := context.WithCancel(context.Background())
	watcher := alert.Watcher{Robots: c.steward.Watched, Store: c.store, Sender: c.sender(), Log: c.log}
	var running sync.WaitGroup
	running.Go(func() {
		c.library.Run(ctx, func() {
			if c.robotsDoor != nil {
				c.robotsDoor.Resettle()
			}
		})
	})
	running.Go(func() { _ = c.steward.Run(ctx) }) // neither of these fails
	running.Go(func() { _ = c.node.WhileLeading(ctx, watcher.Run) })
	return func() {
		cancel()
		running.Wait()
	}
}
