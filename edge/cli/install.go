package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/install"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/release"
	"github.com/reachylink/reachy-link/internal/version"
	"github.com/reachylink/reachy-link/protocol/enrol"
)

// warmUp is how long a service that has just started gets to pass the doctor.
const warmUp = 15 * time.Second

// withService adapts a command that acts on the installed service.
func (p Program) withService(run func(*cobra.Command, *install.Service, edge.Options, []string) error) func(*cobra.Command, []string) error {
	return p.withOptions(func(cmd *cobra.Command, options edge.Options, args []string) (err error) {
		cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = fmt.Errorf("the service would not see --%s: put its settings in %s", flag.Name, config.DefaultFile)
			}
		})
		if err != nil {
			return err
		}
		service, err := install.Locate()
		if err != nil {
			return err
		}
		return run(cmd, service, options, args)
	})
}

func (p Program) installCommand() *cobra.Command {
	var keyText string
	cmd := &cobra.Command{
		Use:     "install [CODE]",
		Short:   "Install this program as the robot's service, join a relay and run the doctor",
		Example: p.examples("install rlj_..."),
		Long: "Install this program as a systemd service that runs as you, join the relay of a code from `reachy-relay robots add`, and run the doctor.\n" +
			"It is safe to run again, and then needs no code. make flash and the relay's installer both run it.",
		RunE: p.withService(func(cmd *cobra.Command, service *install.Service, options edge.Options, args []string) error {
			key, err := release.ParseKey(keyText)
			if keyText != "" && err != nil {
				return err
			}
			if err := joinIfNeeded(cmd, options, strings.Join(args, "")); err != nil {
				return err
			}
			if err := placeSelf(service); err != nil {
				return fmt.Errorf("copy the program: %w", err)
			}
			if keyText != "" {
				if err := service.Folder.Pin(key); err != nil {
					return err
				}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Installed %s in %s.\n", version.String(), service.Folder)
			if pinned, err := service.Folder.Key(); err != nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Note: %v.\n", err)
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "Updates must be signed with the key %X.\n", pinned.ID())
			}
			started := service.Start(cmd.Context())
			if started != nil && !errors.Is(started, install.ErrNotStarted) {
				return started
			}
			return examine(cmd, options, started)
		}),
	}
	cmd.Flags().StringVar(&keyText, "key", "", "the minisign public `key` with which updates must be signed (default: the one pinned before)")
	return cmd
}

func joinIfNeeded(cmd *cobra.Command, options edge.Options, text string) error {
	if text == "" && edge.KnowsRelay(options.Config) {
		return nil
	}
	if text == "" {
		fmt.Fprint(cmd.OutOrStdout(), "The join code, from reachy-relay robots add NAME: ")
		typed := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(io.LimitReader(cmd.InOrStdin(), maxPipedCode)).ReadString('\n') // Parse refuses what is missing
			typed <- line
		}()
		select {
		case text = <-typed:
		case <-cmd.Context().Done():
			return errors.New("interrupted; nothing was changed")
		}
	}
	code, err := enrol.Parse(text)
	if err == nil {
		err = join(cmd, options, code)
	}
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Joined as %s.\n", code.Name)
	}
	return err
}

func placeSelf(service *install.Service) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return service.Folder.Install(binary)
}

// examine prints the doctor's findings once the edge has had time to reach its motors and its relay.
func examine(cmd *cobra.Command, options edge.Options, started error) error {
	if started == nil {
		awaitHealth(cmd.Context(), options.Config)
	}
	checks, err := edge.Doctor(cmd.Context(), options)
	if err == nil {
		err = printChecks(cmd.OutOrStdout(), checks)
	}
	if err != nil || started != nil {
		return errors.Join(started, err)
	}
	if slices.ContainsFunc(checks, func(check hw.Check) bool { return !check.OK }) {
		return errors.New("the service is installed and running, but the doctor found faults: mend them, and run reachy-edge doctor on the robot")
	}
	fmt.Fprintln(cmd.OutOrStdout(), "The robot is ready, and starts by itself from now on.")
	return nil
}

func awaitHealth(ctx context.Context, c *config.Config) {
	ctx, cancel := context.WithTimeout(ctx, warmUp)
	defer cancel()
	for backoff.Sleep(ctx, 200*time.Millisecond) == nil {
		if status, err := edge.Status(ctx, c); err == nil && status.Report != nil && len(status.Faults) == 0 {
			return
		}
	}
}

func (p Program) uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the service, the program and the robot's credential",
		Example: p.examples("uninstall"),
		Args:    cobra.NoArgs,
		RunE: p.withService(func(cmd *cobra.Command, service *install.Service, options edge.Options, _ []string) error {
			if err := service.Stop(cmd.Context()); err != nil {
				return err
			}
			folders, state := []string{string(service.Folder)}, string(options.Config.StateDir)
			// A folder that the owner chose may hold more than we put there.
			if usual, _ := config.Default().StateDir.Expand(); state == usual {
				folders = append(folders, state)
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "The state folder %s, with the robot's credential, is left for you to delete.\n", state)
			}
			if err := edge.Exclusively(options.Config, func() error { return service.Erase(folders...) }); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Uninstalled. To strike the robot off its relay too, run reachy-relay robots revoke there.")
			return nil
		}),
	}
}
