package doctor

import (
	"context"
	"errors"

	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
)

func checkSettings(_ context.Context, p patient) []finding {
	const subject = "settings"
	found := []finding{fine.about(subject, "they load; the runtime is %s", p.Relay.Runtime.Kind)}
	for _, warning := range p.Warnings {
		found = append(found, doubtful.about(subject, "%s", warning))
	}
	if p.stale {
		found = append(found, doubtful.about(subject, "%v, and it takes the turn below: restart it to use these", relay.ErrOtherSettings))
	}
	const at = "channels." + config.RobotChannel + ".auth."
	switch robots := p.Channels.Robot; {
	case !robots.Enabled || auth.IsLoopbackHost(robots.Serve.Bind):
	case robots.Auth.AllowAnonymous:
		found = append(found, doubtful.about(subject, "anyone who can reach the robots' port may talk to the model: turn off "+at+"allowAnonymous"))
	}
	return found
}

func checkStore(ctx context.Context, p patient) []finding {
	// Any operation will do: it opens the store, or has the running relay read it.
	if _, err := relay.ListPairings.Run(ctx, p.Storage(), config.RobotChannel); err != nil && p.Channels.Chat.UsesRedis() {
		return []finding{failed.about("store", "%v; check channels.websocket.redis.url and relay.stateDir", err)}
	} else if err != nil {
		return []finding{failed.about("store", "%v; check relay.stateDir and who owns it", err)}
	}
	return []finding{fine.about("store", "it opens, in %s", p.Relay.StateDir)}
}

func checkTurn(ctx context.Context, p patient) []finding {
	const subject = "turn"
	r, err := relay.Rehearse(ctx, p.Config)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return []finding{failed.about(subject, "no answer came within %v: try a smaller model, or turn its reasoning off", turnTimeout)}
	case err != nil:
		return []finding{failed.about(subject, "%v", err)}
	case r.Tool == "":
		return []finding{doubtful.about(subject, "the answer was %.80q, but the robot cannot move: add reachy_* to channels.%s.tools", r.Reply, config.RobotChannel)}
	case !r.Called:
		return []finding{failed.about(subject, "the answer was %.80q, with no call of %s: %v", r.Reply, r.Tool, whyNoCall(ctx, p))}
	}
	return []finding{fine.about(subject, "%s was called, and the answer was %.80q after %.1f s", r.Tool, r.Reply, r.Took.Seconds())}
}
