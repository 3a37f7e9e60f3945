package relay

import (
	"context"
	"net/http"
	"time"

	"github.com/reachylink/reachy-link/internal/version"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/audit"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/door/console"
	"github.com/reachylink/reachy-link/relay/door/mcp"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/metrics"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/steward"
)

// openRoster makes the roster and the API. The command line uses them even when the console is off.
func (c *core) openRoster(ctx context.Context) (err error) {
	settings, robots := c.cfg.Relay.Console, c.cfg.Channels.Robot
	c.metrics = metrics.New()
	if c.library, err = steward.OpenLibrary(ctx, c.cfg, c.store, c.node, c.log); err != nil {
		return err
	}
	c.roster, err = roster.Open(ctx, roster.Config{
		Store: c.store, Engine: c.engine, Log: c.log, Meter: c.metrics, Node: c.node, Library: c.library,
		Retention: time.Duration(settings.TranscriptDays) * 24 * time.Hour,
	})
	if err != nil {
		return err
	}
	c.fleet.Observer = c.roster
	about := api.About{
		Version: version.String(), Runtime: string(c.cfg.Relay.Runtime.Kind),
		EnrolledOnly: c.cfg.EnrolledOnly(),
		RobotToken:   robots.Auth.Token != "", TranscriptDays: settings.TranscriptDays,
	}
	if robots.Enabled {
		about.RobotURL = c.robotURL()
	}
	c.api = api.New(api.Core{
		Settings: settings, Store: c.store, Roster: c.roster, Log: c.log, Node: c.node, Metrics: c.metrics.Handler(c.roster),
		Releases: c.shelf(), Relay: about, Channels: []string{config.RobotChannel, config.ChatChannel},
	})
	c.addEnrolmentRoutes()
	return nil
}

// extensions are the features that robots are offered, with what takes their frames.
func (c *core) extensions() map[protocol.Feature]func(*fleet.Robot, protocol.Extension) {
	return map[protocol.Feature]func(*fleet.Robot, protocol.Extension){
		protocol.FeatureTelemetry: c.roster.Receive,
		protocol.FeatureMedia:     c.receiveMedia,
		protocol.FeatureUpdate:    c.roster.Receive,
		protocol.FeatureRules:     c.steward.Receive,
		protocol.FeatureControl:   c.roster.Receive,
	}
}

// consoleDoor serves everything that is for operators.
func (c *core) consoleDoor() door {
	operators, settings := auth.Operators{Store: c.store}, c.cfg.Relay.Console
	allowed := func(t skill.Tool) bool { return c.cfg.Channels.Robot.Tools.Allows(t.Name) }
	mux := http.NewServeMux()
	mux.Handle("/", console.Page())
	for _, path := range []string{"/api/", "/metrics", "/healthz", "/readyz"} {
		mux.Handle(path, c.api)
	}
	mux.Handle("/mcp", mcp.New(mcp.Core{
		Operators: operators, Roster: c.roster,
		Audit: &audit.Log{Store: c.store, Log: c.log}, Tools: c.cfg.Skills.Filter(allowed),
	}))
	if link, err := operators.FirstLink(context.Background()); err != nil {
		c.log.Error("Could not look for an admin", "err", err)
	} else if link != "" {
		c.log.Print("Open this link to sign in to the console. It works once: " + settings.SignInURL(link))
	}
	return door{
		name: "operators", address: settings.Listen, url: settings.URL(),
		setting: "relay.console.listen", handler: console.Guard(mux), hangUp: c.api.Close,
	}
}

// keepRoster stores the roster until stop, which belongs after the last robot has left.
func (c *core) keepRoster() (stop func()) {
	stopRoster := inBackground(c.roster.Run)
	return func() {
		c.api.Close()
		stopRoster()
	}
}
