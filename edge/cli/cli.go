// Package cli is the command line that reachy-edge and reachy2-edge share.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/charmbracelet/log"
	"github.com/muesli/termenv"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/face"
	"github.com/reachylink/reachy-link/edge/remote"
	"github.com/reachylink/reachy-link/internal/command"
)

// A Program is an edge for one kind of robot.
type Program struct {
	Name, Short string
	Hardware    edge.Hardware
	// Flags adds the flags that say how to reach the hardware.
	Flags func(*pflag.FlagSet)
	// Release, if set, gives back hardware that a crashed edge had borrowed.
	Release func(context.Context, *config.Config, *log.Logger) error
}

// Main runs the program and exits.
func (p Program) Main() {
	// Ending any other way would leave the motors powered, so a second signal changes nothing.
	// Shutting down has a deadline of its own.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	keepRunning()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // what is live is so small that the usual 4 MiB heap would be mostly garbage
	}
	if err := p.Command().ExecuteContext(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", p.Name, err)
		os.Exit(1)
	}
}

// Command returns the program's root command.
func (p Program) Command() *cobra.Command {
	root := &cobra.Command{Use: p.Name, Short: p.Short, Example: p.examples("doctor", "do move_head yaw=20", "join rlj_...", "run")}
	defaults, flags := config.Default(), root.PersistentFlags()
	flags.String("config", "", "the JSON5 settings `file` (default "+string(config.DefaultFile)+")")
	flags.String("state-dir", string(defaults.StateDir), "the `folder` of the session id, the pictures and the control socket")
	flags.String("log-level", defaults.LogLevel, "the least `level` that is logged: debug, info, warn or error")
	p.Flags(flags)
	root.AddCommand(
		p.runCommand(),
		p.joinCommand(),
		p.doCommand(),
		p.statusCommand(),
		p.doctorCommand(),
		p.stopCommand(),
		p.clearStopCommand(),
	)
	if p.Release != nil { // which the service's unit calls
		root.AddCommand(p.releaseCommand(), p.installCommand(), p.uninstallCommand())
	}
	return command.Finish(root, completions)
}

// withOptions adapts a command that needs the settings.
func (p Program) withOptions(run func(cmd *cobra.Command, options edge.Options, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := config.Load(cmd.Flag("config").Value.String(), cmd.Flags())
		if err != nil {
			return err
		}
		level, _ := log.ParseLevel(c.LogLevel) // Load has checked it
		journal := &remote.Journal{Secret: string(c.Token)}
		logger := log.NewWithOptions(io.MultiWriter(journal, cmd.ErrOrStderr()), log.Options{Level: level, ReportTimestamp: true})
		logger.SetColorProfile(termenv.NewOutput(cmd.ErrOrStderr()).EnvColorProfile())
		return run(cmd, edge.Options{Config: c, Hardware: p.Hardware, Log: logger, Journal: journal, Faces: face.BuiltIn()}, args)
	}
}

func relayFlags(flags *pflag.FlagSet) {
	flags.String("relay", config.Default().Relay, "the relay's `URL`")
	flags.String("token", "", "the relay's `token`; REACHY_TOKEN keeps it out of the process list")
}
