package cli

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
)

func (p Program) doCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "do ACTION [key=value]...",
		Short: "Run one action, with no relay",
		Long: "Run one action of SKILL.md and print its result as JSON. It goes through the running edge if there is one.\n" +
			"Otherwise the robot is opened for this action alone, and laid down again afterwards.",
		Example: p.examples("do move_head yaw=20", "do dance dance_name=wiggle", "do set_volume level=+10"),
		Args:    cobra.MinimumNArgs(1),
		RunE: p.withOptions(func(cmd *cobra.Command, options edge.Options, args []string) error {
			params, err := skill.ParsePairs(args[1:])
			if err != nil {
				return err
			}
			var failure error
			err = edge.Do(cmd.Context(), options, skill.ActionOf(args[0]), params, func(result action.Result) {
				result.Image = nil // filepath says where it is
				if failure = printJSON(cmd.OutOrStdout(), result); result.Status != protocol.StatusSuccess {
					failure = errors.New(result.Message)
				}
			})
			return errors.Join(failure, err)
		}),
	}
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
