// Command reachy-relay connects Reachy robots to an agent runtime.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/internal/command"
	"github.com/reachylink/reachy-link/relay/config"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "reachy-relay:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reachy-relay",
		Short: "Connects Reachy robots to an agent runtime",
		Example: `  reachy-relay setup
  reachy-relay serve
  reachy-relay robots add kitchen`,
	}
	root.PersistentFlags().String("config", "", "the JSON5 settings `file`, which may be an openclaw.json (default "+string(config.DefaultFile)+")")
	root.PersistentFlags().String("state-dir", "", "the `folder` of the store and the control socket (default "+string(config.Default().Relay.StateDir)+")")
	root.AddCommand(
		serveCommand(),
		setupCommand(),
		doctorCommand(),
		pairingCommand(),
		chatCommand(),
		operatorsCommand(),
		robotsCommand(),
		rolloutCommand(),
		backupCommand(),
		restoreCommand(),
	)
	return command.Finish(root, completions)
}

func configFile(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

type runFunc = func(*cobra.Command, []string) error

// withConfig adapts a command that needs all of the settings.
func withConfig(run func(*cobra.Command, *config.Config, []string) error) runFunc {
	return with(config.Load, run)
}

// withStorage adapts a command that needs only the store.
func withStorage(run func(*cobra.Command, config.Storage, []string) error) runFunc {
	return with(config.LoadStorage, run)
}

func with[T any](load func(string, *pflag.FlagSet) (T, error), run func(*cobra.Command, T, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := load(configFile(cmd), cmd.Flags())
		if err != nil {
			return err
		}
		return run(cmd, settings, args)
	}
}

// pointTo adds the command that helps with one kind of error. It goes by the text, which is all that the control socket carries.
func pointTo(err, kind error, helper string) error {
	if err != nil && strings.Contains(err.Error(), kind.Error()) {
		return fmt.Errorf("%w; see reachy-relay %s", err, helper)
	}
	return err
}
