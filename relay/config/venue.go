package config

import (
	"fmt"
	"strings"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/venue"
)

// Channel returns what every robot has before relay.venue and the console have their say.
func (c *Config) Channel() venue.Channel {
	r := c.Channels.Robot
	channel := venue.Channel{AgentID: r.AgentID, Prompt: r.ResponseSystemPrompt, Model: r.ResponseModel, Tools: r.Tools, Skills: c.Skills, Zone: c.Zone}
	if c.Relay.TimeZone != "Local" {
		channel.TimeZone = c.Relay.TimeZone
	}
	return channel
}

func (c *Config) finishVenue(f *faults) {
	for scope, values := range c.Relay.Venue.Settings {
		f.substitute(fmt.Sprint("relay.venue.settings.", scope), values)
	}
	for name, values := range c.Relay.Venue.Personas {
		f.substitute("relay.venue.personas."+name, values)
	}
	var err error
	if c.Relay.Venue, err = c.Channel().Tidy(c.Relay.Venue); err != nil {
		f.check(false, "relay.venue.%s", strings.ReplaceAll(err.Error(), "\n", "\nrelay.venue."))
	}
}

func (f *faults) substitute(at string, values venue.Values) {
	var substitute func(key string, value any) any
	substitute = func(key string, value any) any {
		switch value := value.(type) {
		case string:
			text, err := settings.Substitute(value)
			f.check(err == nil, "%s.%s %w", at, key, err)
			return text
		case []any:
			for i, item := range value {
				value[i] = substitute(key, item)
			}
		}
		return value
	}
	for _, key := range values.Keys() {
		values[key] = substitute(key, values[key])
	}
}
