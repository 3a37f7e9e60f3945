package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/store"
)

func operatorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "operators",
		Short: "Manage who may use the console, the API and MCP",
		Example: `  reachy-relay operators add assistant --robots kitchen
  reachy-relay operators add front-desk --role viewer
  reachy-relay operators link front-desk
  reachy-relay operators list
  reachy-relay operators revoke assistant`,
	}
	cmd.PersistentFlags().Bool("json", false, "print JSON")
	cmd.AddCommand(addOperatorCommand(), linkCommand(), &cobra.Command{
		Use:   "list",
		Short: "List the operators",
		Args:  cobra.NoArgs,
		RunE:  withStorage(listOperators),
	}, &cobra.Command{
		Use:   "revoke OPERATOR",
		Short: "Remove an operator, which ends their token and sessions at once",
		Args:  cobra.ExactArgs(1),
		RunE: withStorage(func(cmd *cobra.Command, storage config.Storage, args []string) error {
			if _, err := relay.RevokeOperator.Run(cmd.Context(), storage, args[0]); err != nil {
				return pointTo(err, store.ErrNoSuchOperator, "operators list")
			}
			return report(cmd, map[string]string{"revoked": args[0]}, "Revoked "+args[0]+".")
		}),
	})
	return cmd
}

func addOperatorCommand() *cobra.Command {
	var account auth.Account
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Add an operator and print their token",
		Args:  cobra.ExactArgs(1),
		RunE: withStorage(func(cmd *cobra.Command, storage config.Storage, args []string) error {
			account.Name = args[0]
			token, err := relay.AddOperator.Run(cmd.Context(), storage, account)
			if err != nil {
				return err
			}
			// Only the token goes to standard output, for a script to capture.
			if !wantsJSON(cmd) {
				place := "the console"
				if console, err := config.LoadConsole(configFile(cmd), cmd.Flags()); err == nil {
					place = console.URL()
				}
				fmt.Fprintf(cmd.ErrOrStderr(), "This token is shown only once. It signs in at %s, and is the bearer token for /api and /mcp there.\n", place)
			}
			return report(cmd, map[string]string{"token": token}, token)
		}),
	}
	cmd.Flags().StringVar((*string)(&account.Role), "role", string(auth.RoleOperator), "the `role`: viewer, operator or admin")
	cmd.Flags().StringSliceVar(&account.Robots, "robots", nil, "the `names` of the only robots and groups that they reach (default all)")
	return cmd
}

func linkCommand() *cobra.Command {
	var robot string
	cmd := &cobra.Command{
		Use:   "link [OPERATOR]",
		Short: "Print a link that signs an operator in once (default " + auth.FirstAdmin + ")",
		Args:  cobra.MaximumNArgs(1),
		RunE: withStorage(func(cmd *cobra.Command, storage config.Storage, args []string) error {
			console, err := config.LoadConsole(configFile(cmd), cmd.Flags())
			if err != nil {
				return err
			} else if console.Listen == "" {
				return errors.New("the console is off, since relay.console.listen is empty")
			}
			secret, err := relay.LinkOperator.Run(cmd.Context(), storage, cmp.Or(strings.Join(args, ""), auth.FirstAdmin))
			if err != nil {
				return pointTo(err, store.ErrNoSuchOperator, "operators list")
			}
			link := console.SignInURL(secret)
			if robot != "" {
				link += "&robot=" + url.QueryEscape(robot)
			}
			return report(cmd, map[string]string{"link": link}, link)
		}),
	}
	cmd.Flags().StringVar(&robot, "robot", "", "the `name` of the robot whose page the link opens")
	return cmd
}

func listOperators(cmd *cobra.Command, storage config.Storage, _ []string) error {
	accounts, err := relay.ListOperators.Run(cmd.Context(), storage, struct{}{})
	if err != nil {
		return err
	}
	if wantsJSON(cmd) || len(accounts) == 0 {
		return report(cmd, accounts, "There are no operators. Add one with: reachy-relay operators add NAME")
	}
	table := newTable(cmd, "NAME\tROLE\tROBOTS\tSINCE")
	for _, a := range accounts {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", a.Name, a.Role, cmp.Or(strings.Join(a.Robots, ","), "all"), a.Since.Local().Format(time.DateTime))
	}
	return table.Flush()
}
