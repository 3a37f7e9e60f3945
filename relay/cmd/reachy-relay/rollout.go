package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/rollout"
)

const rolloutPath = "/api/rollout"

func rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Update robots to the release that the relay holds",
		Long: "Update robots to the signed release in the relay's releases folder. One robot goes first, and the first failure halts the rest.\n" +
			"The relay does the work, so Ctrl-C only stops showing it.",
		Example: `  reachy-relay rollout start @all
  reachy-relay rollout start workshop @classroom
  reachy-relay rollout status
  reachy-relay rollout cancel`,
	}
	apiFlags(cmd)
	add := func(use, short, method string, args cobra.PositionalArgs) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, RunE: withAPI(func(cmd *cobra.Command, client *api.Client, args []string) error {
			var in any
			if method == http.MethodPost {
				in = api.RolloutRequest{Robots: args}
			}
			var status rollout.Status
			if err := client.Do(cmd.Context(), method, rolloutPath, in, &status); err != nil {
				return err
			}
			return followRollout(cmd, client, status, method == http.MethodDelete)
		})})
	}
	add("start ROBOT|@GROUP...", "Start a rollout, and show it until it ends", http.MethodPost, cobra.MinimumNArgs(1))
	add("status", "Show the latest rollout until it ends", http.MethodGet, cobra.NoArgs)
	add("cancel", "Let no more robots restart", http.MethodDelete, cobra.NoArgs)
	return cmd
}

// followRollout prints each step of each robot. It fails unless the rollout ends as was wanted.
func followRollout(cmd *cobra.Command, client *api.Client, status rollout.Status, cancelling bool) error {
	shown := map[string]string{}
	for {
		for _, robot := range status.Robots {
			if step := describeStep(robot.UpdateProgress); !wantsJSON(cmd) && robot.Stage != rollout.Pending && step != shown[robot.ID] {
				shown[robot.ID] = step
				fmt.Fprintln(cmd.OutOrStdout(), oneLine(robot.Name+": "+step))
			}
		}
		if !status.Active {
			break
		}
		if backoff.Sleep(cmd.Context(), 250*time.Millisecond) != nil {
			return errors.New("the rollout goes on: reachy-relay rollout status shows it, and rollout cancel ends it")
		}
		status = rollout.Status{}
		if err := client.Do(cmd.Context(), http.MethodGet, rolloutPath, nil, &status); err != nil {
			return err
		}
	}
	var counts []string
	for _, stage := range slices.Sorted(maps.Keys(status.Counts)) {
		counts = append(counts, fmt.Sprint(status.Counts[stage], " ", stage))
	}
	err := report(cmd, status, fmt.Sprintf("The rollout of %s is %s: %s.", status.Version, status.State, strings.Join(counts, ", ")))
	switch skipped := status.Counts[rollout.Skipped]; {
	case err != nil || cancelling:
		return err
	case status.State != rollout.Finished:
		return fmt.Errorf("the rollout was %s; robots that were not updated keep their version", status.State)
	case skipped > 0:
		return fmt.Errorf("%d could not be asked; start the rollout again when they can", skipped)
	}
	return nil
}

func describeStep(progress protocol.UpdateProgress) string {
	step := string(progress.Stage)
	switch progress.Stage {
	case protocol.UpdateDownloading:
		step += fmt.Sprintf(", %d%%", progress.Percent/20*20)
	case protocol.UpdateWaiting:
		step += " for a quiet moment"
	case protocol.UpdateOnTrial:
		step = "running the new version on trial"
	case rollout.Current:
		step = "has this version already"
	}
	if progress.Problem != "" {
		step += ": " + progress.Problem
	}
	return step
}
