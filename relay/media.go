package relay

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/media"
)

// resolveEvery follows a name whose address changes, as a home's does.
const resolveEvery = time.Minute

// openMedia opens the media port until stop. A relay that cannot have it still serves its robots.
func (c *core) openMedia() (stop func()) {
	settings := c.cfg.Relay.Media
	var port *media.Port
	if settings.Port != 0 && c.cfg.Relay.Console.Listen != "" && c.cfg.Channels.Robot.Enabled {
		var err error
		if port, err = media.Listen(settings); err != nil {
			c.log.Warn("Viewers get only pictures and no sound; free the port or change relay.media.port", "err", err)
		}
	}
	c.media = media.NewHub(port, c.log)
	c.api.AddMedia(c.media)
	c.metrics.Registry.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "reachy_media_viewers", Help: "Pages that show a robot's camera."},
			func() float64 { return float64(c.media.Viewers()) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "reachy_media_received_bytes_total", Help: "Video, sound and pictures from robots."},
			func() float64 { return float64(c.media.Received()) }),
	)
	if port == nil {
		return func() {}
	}
	c.log.Info("Listening for video and sound", "udp+tcp", settings.Listen())
	stopResolving := inBackground(func(ctx context.Context) {
		for failing := false; ; {
			err := port.Resolve(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				c.log.Warn("Could not look up an address for video; see relay.media.addresses", "err", err)
			}
			if failing = err != nil; backoff.Sleep(ctx, resolveEvery) != nil {
				return
			}
		}
	})
	return func() {
		stopResolving()
		_ = port.Close() // its viewers have left
	}
}

func (c *core) receiveMedia(robot *fleet.Robot, frame protocol.Extension) {
	c.media.Receive(c.roster.Of(robot), frame)
}
