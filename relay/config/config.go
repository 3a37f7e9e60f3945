// Package config holds the relay's settings. docs/configuration.md describes them.
//
// The channels block is that of OpenClaw's two plugins, so an openclaw.json loads
// as it is. Everything of our own is under relay.
package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/pflag"

	reachylink "github.com/reachylink/reachy-link"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/venue"
)

// Config is every setting, checked.
type Config struct {
	Channels Channels `json:"channels" env:"-"`
	Relay    Relay    `json:"relay" env:"-"`

	// Skills are the tools of Relay.SkillFile.
	Skills skill.Set `json:"-"`
	// Zone is Relay.TimeZone, loaded.
	Zone *time.Location `json:"-"`
	// Warnings are about settings that load but have no effect.
	Warnings []string `json:"-"`
	// File is the path that was read, or empty.
	File string `json:"-"`

	flags *pflag.FlagSet
}

// Channels are the doors that clients use.
type Channels struct {
	Robot Robot `json:"desktop-robot" env:"ROBOT"`
	Chat  *Chat `json:"websocket" env:"CHAT"` // nil when absent
}

// Relay is the settings that are our own.
type Relay struct {
	StateDir       settings.Path `json:"stateDir" flag:"state-dir"`
	Runtime        Runtime       `json:"runtime"`
	Console        Console       `json:"console"`
	Media          Media         `json:"media"`
	Public         Public        `json:"public"`
	Chat           ChatAgent     `json:"chat"`
	Speech         Speech        `json:"speech"`
	Venue          venue.Sheet   `json:"venue"`
	SkillFile      settings.Path `json:"skillFile"`
	Releases       settings.Path `json:"releases"` // empty for the folder beside the program
	AllowedOrigins []string      `json:"allowedOrigins"`
	LogLevel       string        `json:"logLevel" flag:"log-level"`
	LogFormat      string        `json:"logFormat" flag:"log-format"`
	TimeZone       string        `json:"timeZone"` // empty for this machine's
}

// Default returns the settings of a relay that was given none.
func Default() Config {
	return Config{
		Channels: Channels{Robot: defaultRobot()},
		Relay: Relay{
			StateDir:  "~/.local/state/reachy-link",
			Runtime:   defaultRuntime(),
			Console:   defaultConsole(),
			Media:     defaultMedia(),
			Chat:      defaultChatAgent(),
			Speech:    defaultSpeech(),
			LogLevel:  "info",
			LogFormat: "text",
		},
	}
}

// StatePath returns the path of a file in the state folder.
func (c *Config) StatePath(name string) string { return c.Storage().Path(name) }

// finish checks the settings and works out those that follow from others.
// Relative paths start at base.
func (c *Config) finish(base string) error {
	var f faults
	f.check(c.Relay.StateDir != "", "relay.stateDir is empty")
	f.resolve(&c.Relay.StateDir, base)
	f.resolve(&c.Relay.SkillFile, base)
	f.resolve(&c.Relay.Releases, base)
	oneOf(&f, "relay.logLevel", &c.Relay.LogLevel, "debug", "info", "warn", "error")
	oneOf(&f, "relay.logFormat", &c.Relay.LogFormat, "text", "json", "logfmt")
	for _, origin := range c.Relay.AllowedOrigins {
		u, err := url.Parse(origin)
		f.check(origin == "*" || origin == "null" || err == nil && u.Host != "" && strings.Trim(u.Path, "/") == "",
			"relay.allowedOrigins: %q is not an origin such as https://example.com", origin)
	}
	c.Zone = f.zone("relay.timeZone", c.Relay.TimeZone)
	c.Relay.Runtime.finish(&f, c)
	c.Relay.Speech.finish(&f)
	c.Relay.Console.finish(&f)
	c.finishChat(&f)
	c.finishPublic(&f, base)
	c.Relay.Media.finish(&f, c) // which offers the public address
	if err := c.readSkills(); err != nil {
		f = append(f, err)
	} else {
		c.Channels.Robot.finish(&f, c.Skills)
		c.finishVenue(&f)
	}
	return errors.Join(f...)
}

func (c *Config) readSkills() (err error) {
	text := reachylink.Skill
	if c.Relay.SkillFile != "" {
		if text, err = settings.ReadText(string(c.Relay.SkillFile)); err != nil {
			return fmt.Errorf("relay.skillFile: %w", err)
		}
	}
	if c.Skills, err = skill.Parse(text); err != nil {
		return fmt.Errorf("relay.skillFile %s: %w", c.Relay.SkillFile, err)
	}
	return nil
}
