package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/internal/control"
)

func (p Program) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show how the running edge and its robot are",
		Example: p.examples("status", "status --json"),
		Args:    cobra.NoArgs,
		RunE: p.withOptions(func(cmd *cobra.Command, options edge.Options, _ []string) error {
			status, err := edge.Status(cmd.Context(), options.Config)
			switch {
			case errors.Is(err, control.ErrNotRunning):
				return fmt.Errorf("no edge is running with the state folder %s; start one with %s run", options.Config.StateDir, p.Name)
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), status)
			}
			return printStatus(cmd.OutOrStdout(), status)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printStatus(out io.Writer, s action.Result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "robot\t%s, through %s\nmotors\t%s\n", s.Model, s.Backend, s.Motors)
	if s.Position != nil {
		fmt.Fprintf(table, "head\tyaw %g°, pitch %g°, roll %g°\n", s.Position.Yaw, s.Position.Pitch, s.Position.Roll)
		fmt.Fprintf(table, "body\tyaw %g°\nantennas\tleft %g°, right %g°\n", *s.BodyYaw, s.Antennas.Left, s.Antennas.Right)
	}
	if s.Hottest != nil {
		fmt.Fprintf(table, "hottest motor\t%.0f °C\n", *s.Hottest)
	}
	if s.Voltage != nil {
		fmt.Fprintf(table, "supply\t%.1f V\n", *s.Voltage)
	}
	if s.ConversationStopped {
		fmt.Fprintln(table, "speech\tstopped until the conversation is resumed")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Parts)) {
		fmt.Fprintf(table, "%s\t%s\n", name, s.Parts[name])
	}
	for _, fault := range s.Faults {
		fmt.Fprintf(table, "fault\t%s\n", fault)
	}
	return table.Flush()
}
