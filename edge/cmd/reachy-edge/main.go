// Command reachy-edge runs a Reachy Mini and connects it to a relay.
package main

import (
	"context"

	"github.com/charmbracelet/log"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/cli"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/backend"
	"github.com/reachylink/reachy-link/hw/daemon"
)

func main() {
	cli.Program{
		Name:  "reachy-edge",
		Short: "Runs a Reachy Mini and connects it to a relay",
		Flags: func(flags *pflag.FlagSet) {
			flags.String("backend", backend.Auto, "the `way` to the motors: auto, daemon, serial or sim")
			flags.String("serial-port", "", "the servo bus's `device` (default: found by itself)")
			flags.String("daemon-url", daemon.DefaultURL, "the SDK daemon's `URL`")
			flags.String("camera-command", "", "a shell `command` that writes one JPEG, in place of the robot's camera")
		},
		Hardware: edge.Hardware{
			Open: func(ctx context.Context, c *config.Config, logger *log.Logger) (hw.Robot, error) {
				return backend.Open(ctx, mini(c, logger))
			},
			OpenToStop: func(ctx context.Context, c *config.Config, logger *log.Logger) (hw.Robot, error) {
				return backend.OpenToStop(ctx, mini(c, logger))
			},
			Probe: func(ctx context.Context, c *config.Config) []hw.Check { return backend.Probe(ctx, mini(c, nil)) },
		},
		Release: func(ctx context.Context, c *config.Config, logger *log.Logger) error {
			return backend.GiveBack(ctx, mini(c, logger))
		},
	}.Main()
}

func mini(c *config.Config, logger *log.Logger) backend.Config {
	return backend.Config{
		Kind: c.Backend, SerialPort: c.SerialPort, DaemonURL: c.DaemonURL,
		StateDir: string(c.StateDir), CameraCommand: c.CameraCommand, CameraForbidden: !c.Camera, Stopped: edge.Stopped(c), Log: logger,
	}
}
