package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/protocol/enrol"
)

// maxPipedCode is several times the longest join code.
const maxPipedCode = 8 << 10

func (p Program) joinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "join CODE",
		Short:   "Trade a join code for this robot's own credential",
		Example: p.examples("join rlj_...", "join --relay wss://192.168.1.20:18443 rlj_..."),
		Long: "Trade a code from `reachy-relay robots add` for this robot's own credential. After that, run needs no relay or token. " +
			"With - for CODE it is read from standard input, which keeps it out of the process list.",
		Args: cobra.MinimumNArgs(1), // a code that was wrapped comes in pieces
		RunE: p.withOptions(func(cmd *cobra.Command, options edge.Options, args []string) error {
			text := strings.Join(args, "")
			if text == "-" {
				piped, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxPipedCode))
				if text = string(piped); err != nil {
					return err
				}
			}
			code, err := enrol.Parse(text)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("relay") {
				code.URL = options.Config.Relay
			}
			if err := join(cmd, options, code); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Joined as %s. Start %s run, or restart it if it is running.\n", code.Name, p.Name)
			return err
		}),
	}
	cmd.Flags().String("relay", "", "the relay's `URL`, if this robot reaches it at another than the one in the code")
	return cmd
}

func join(cmd *cobra.Command, options edge.Options, code enrol.Code) error {
	if err := edge.Join(cmd.Context(), options, code); err != nil {
		return err
	}
	if edge.NamesAnotherRelay(options.Config, code.URL) {
		options.Log.Warn("The settings file or REACHY_RELAY names another relay. Remove that, or run will go there")
	}
	return nil
}
