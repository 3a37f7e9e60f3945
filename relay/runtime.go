package relay

import (
	"fmt"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/offline"
	"github.com/reachylink/reachy-link/relay/agent/openai"
	"github.com/reachylink/reachy-link/relay/config"
)

func (c *core) newRuntime(host agent.Host) (agent.Runtime, error) {
	switch kind := c.cfg.Relay.Runtime.Kind; kind {
	case config.Offline:
		c.log.Info("Answering with the offline runtime, which is not a language model; relay.runtime chooses another")
		return offline.New(host), nil
	case config.OpenClaw:
		return c.newOpenClaw(host)
	case config.OpenAI:
		return openai.New(openai.Options{Settings: c.cfg.Relay.Runtime, Zone: c.cfg.Zone, Store: c.store, Host: host, Log: c.log, Node: c.node, Dial: c.network.Dial})
	default:
		return nil, fmt.Errorf("this relay has no runtime %q", kind)
	}
}
