package relay

import (
	"errors"
	"net"
	"slices"
	"strconv"

	"github.com/reachylink/reachy-link/relay/door/robot"
)

// doors returns the doors that the settings turn on.
func (c *core) doors() ([]door, error) {
	var doors []door
	if c.cfg.Channels.Robot.Enabled {
		doors = append(doors, c.robotDoor())
	}
	if c.cfg.Channels.Chat.On() {
		doors = append(doors, c.chatDoor())
	}
	if len(doors) == 0 {
		return nil, errors.New("every channel is turned off, so there is nothing to serve")
	}
	if c.cfg.Relay.Console.Listen != "" {
		doors = append(doors, c.consoleDoor())
	}
	if c.cfg.Relay.Public.On() {
		public, err := c.publicDoor(slices.Clone(doors))
		if err != nil {
			return nil, err
		}
		doors = append(doors, public)
	}
	for i, d := range doors {
		doors[i].handler = c.cfg.Relay.Public.Proxies.Resolve(d.handler)
	}
	return doors, nil
}

func (c *core) robotDoor() door {
	settings := c.cfg.Channels.Robot
	robots := robot.New(c.cfg, robot.Core{
		Runtime: c.steward, Settings: c.roster.SettingsOf, Engine: c.engine, Fleet: c.fleet, Store: c.store, Log: c.log, Extensions: c.extensions(),
	})
	c.robotsDoor = robots
	address := net.JoinHostPort(settings.Serve.Bind, strconv.Itoa(settings.Serve.Port))
	return door{
		name: "robots", address: address, url: "ws://" + address + settings.Serve.Path, path: settings.Serve.Path,
		setting: "channels.desktop-robot.serve.port", handler: c.withDownloads(robots, c.withSpeech(robots)), hangUp: robots.Close,
	}
}
