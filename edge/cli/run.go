package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/config"
)

func (p Program) runCommand() *cobra.Command {
	var draw, service bool
	cmd := &cobra.Command{
		Use:        "run",
		Short:      "Run the robot",
		SuggestFor: []string{"start", "serve"},
		Long:       "Run the robot and keep it connected to its relay. Each line typed is said to it, and its replies are printed.",
		Example:    "  REACHY_TOKEN=... " + p.Name + " run --relay wss://relay.example.com",
		Args:       cobra.NoArgs,
		RunE: p.withOptions(func(cmd *cobra.Command, options edge.Options, _ []string) error {
			if service {
				return edge.RunService(cmd.Context(), options, p.Name, os.Args[1:])
			}
			options.Input, options.Output, options.Draw = cmd.InOrStdin(), cmd.OutOrStdout(), draw
			return edge.Run(cmd.Context(), options)
		}),
	}
	defaults, flags := config.Default(), cmd.Flags()
	relayFlags(flags)
	flags.Bool("voice", defaults.Voice.Enabled, "listen and speak")
	flags.Bool("camera", defaults.Camera, "allow the camera; false forbids it to the model and to operators")
	flags.Bool("microphone", defaults.Microphone, "allow the microphone; false forbids it to the voice and to operators")
	flags.String("video-command", "", "a shell `command` that writes raw H.264, in place of the robot's encoder")
	flags.Bool("idle-motion", defaults.IdleMotion, "wake at the start, breathe, glance about and turn toward a voice")
	flags.BoolVar(&draw, "draw", false, "show the robot moving at the foot of the terminal")
	flags.BoolVar(&service, "service", false, "run as the installed service: take updates, and exit to be started again")
	return cmd
}

func (p Program) releaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "release",
		Short:   "Give the servo bus back to the daemon after a crash",
		Example: p.examples("release"),
		Long:    "Give the servo bus back to the daemon if an edge died while it had borrowed it. Otherwise do nothing, so that it suits a service's stop step.",
		Args:    cobra.NoArgs,
		RunE: p.withOptions(func(cmd *cobra.Command, options edge.Options, _ []string) error {
			return edge.Exclusively(options.Config, func() error { return p.Release(cmd.Context(), options.Config, options.Log) })
		}),
	}
}
