package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/config"
)

func (p Program) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stop [REASON]",
		Short:   "Emergency stop: turn the motors off until clear-stop",
		Example: p.examples("stop", "stop a finger is caught"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := p.stop(cmd, cmp.Or(strings.Join(args, " "), "from the command line")); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The motors are off, and stay off until %s clear-stop.\n", p.Name)
			return nil
		},
	}
}

// stop reaches a running edge even if the settings have been spoilt since it started.
func (p Program) stop(cmd *cobra.Command, reason string) error {
	c, fault := config.Load(cmd.Flag("config").Value.String(), cmd.Flags())
	if fault == nil {
		return p.withOptions(func(cmd *cobra.Command, options edge.Options, _ []string) error {
			return edge.Stop(cmd.Context(), options, reason)
		})(cmd, nil)
	}
	if err := edge.StopRunning(cmd.Context(), c, reason); err != nil {
		return errors.Join(errors.New("the motors may still be on: cut the robot's power"), fault, err)
	}
	return nil
}

func (p Program) clearStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clear-stop",
		Short:   "Let the robot move again after an emergency stop or repeated faults",
		Example: p.examples("clear-stop"),
		Args:    cobra.NoArgs,
		RunE: p.withOptions(func(cmd *cobra.Command, options edge.Options, _ []string) error {
			if err := edge.ClearStop(cmd.Context(), options.Config); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "The robot may move again. It wakes when it is next asked to.")
			return nil
		}),
	}
}
