package relay

import (
	"context"
	"encoding/json"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/fleet"
)

// enrolmentChanged names a robot that was revoked.
const enrolmentChanged cluster.Topic[string] = "enrolment"

// joinCluster makes a relay on Redis one of all that are. With a file, c.node stays nil.
func (c *core) joinCluster(ctx context.Context) {
	if shared := c.store.Shared(); shared != nil {
		c.node = cluster.Join(ctx, shared, c.log)
		c.engine.Share(c.node)
	}
}

// keepCluster works with the other relays until stop, which belongs after the roster's last save.
func (c *core) keepCluster() (stop func()) {
	if c.node == nil {
		return func() {}
	}
	enrolmentChanged.Hear(c.node, func(_, name string) { c.recheck(name) })
	shareRoster := c.roster.Share(func(conversation agent.Conversation, moved func() bool) {
		if c.robotsDoor != nil {
			c.robotsDoor.Evict(conversation, moved)
		}
	})
	return inBackground(c.node.Run, shareRoster, func(ctx context.Context) { _ = c.node.AtEachChange(ctx, c.catchUp) })
}

// catchUp looks in the store for what the other relays may have said unheard. It never fails.
func (c *core) catchUp(ctx context.Context) error {
	if c.robotsDoor != nil {
		c.robotsDoor.RecheckAll(ctx)
	}
	c.engine.CheckOutboxes(ctx)
	return nil
}

// anyRelay is the robots of all the relays. A gateway calls tools outside turns, at whichever relay leads.
type anyRelay struct{ *core }

// CallTool implements [agent.Robots].
func (a anyRelay) CallTool(ctx context.Context, conversation agent.Conversation, name string, args json.RawMessage) agent.Result {
	if a.fleet.Find(conversation) == nil {
		if member := a.roster.Holding(conversation); member != nil {
			return member.Command(ctx, fleet.Command{Source: fleet.FromAgent, Tool: name, Args: args})
		}
	}
	return a.fleet.CallTool(ctx, conversation, name, args)
}
