package openclaw

import (
	"context"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
)

// Forget implements [agent.Forgetter]. The gateway keeps an archive of the session, which no later turn is given.
func (r *Runtime) Forget(ctx context.Context, conversation agent.Conversation, profile agent.Profile) error {
	untold, err := r.Store.Asides(ctx, conversation)
	if err == nil && len(untold) > 0 {
		err = r.Store.ForgetAsides(ctx, conversation, untold)
	}
	if err != nil {
		return err
	}
	l, err := r.state.await(ctx)
	if err != nil {
		return err
	}
	placed, err := r.place(ctx, l, agent.Turn{Conversation: conversation, Profile: profile})
	if err != nil {
		return err
	}
	key := sessionKey(placed.Profile.AgentID, conversation)
	if exists, err := l.hasSession(ctx, key); !exists {
		return err
	}
	return l.Call(ctx, "sessions.delete", rpc.Params{"key": key}, nil)
}
