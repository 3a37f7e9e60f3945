package main

import (
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/door/api"
)

func enrolCommands() []*cobra.Command {
	add := &cobra.Command{
		Use:   "add NAME",
		Short: "Enrol a robot, and print its one-time join code",
		Args:  cobra.ExactArgs(1),
		RunE:  withAPI(addRobot),
	}
	add.Flags().StringSlice("group", nil, "a `group` that it is in; may be repeated")
	return []*cobra.Command{add, {
		Use:   "revoke ROBOT",
		Short: "Take an enrolled robot's credential away, which cuts it off at once",
		Args:  cobra.ExactArgs(1),
		RunE: withAPI(func(cmd *cobra.Command, client *api.Client, args []string) error {
			if err := client.Do(cmd.Context(), http.MethodDelete, robotPath(args[0])+"/credential", nil, new(api.None)); err != nil {
				return err
			}
			return report(cmd, api.None{}, "Revoked.")
		}),
	}}
}

// addRobot prints the code alone on standard output, for scripts.
func addRobot(cmd *cobra.Command, client *api.Client, args []string) error {
	request := relay.NewRobot{Name: args[0], Groups: cmd.Flag("group").Value.(pflag.SliceValue).GetSlice()}
	var invitation relay.Invitation
	if err := client.Do(cmd.Context(), http.MethodPost, "/api/robots", request, &invitation); err != nil {
		return err
	}
	if !wantsJSON(cmd) {
		if invitation.Caution != "" {
			cmd.PrintErrln(invitation.Caution)
		}
		if invitation.Install != "" {
			cmd.PrintErrf("To install the edge on a new robot, run this there:\n\n%s\n\n", invitation.Install)
		}
		cmd.PrintErrf("Give this code to make flash, or to reachy-edge join on the robot. It works once, until %s:\n", invitation.Expires.Local().Format(time.Kitchen))
	}
	return report(cmd, invitation, invitation.Code)
}
