package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/control"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/roster"
)

const tokenVariable = "REACHY_API_TOKEN"

func robotsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "robots",
		Short: "Enrol, see and command the robots of a running relay",
		Long:  "See and command the robots of a running relay. ROBOT is a name or an id. The group @all is every robot.",
		Example: `  reachy-relay robots add kitchen
  reachy-relay robots list
  reachy-relay robots groups kitchen downstairs
  reachy-relay robots settings kitchen prompt="You are a cook."
  reachy-relay robots say kitchen Dinner is ready.
  reachy-relay robots do kitchen move_head yaw=20
  reachy-relay robots stop @all
  reachy-relay robots clear-stop kitchen
  reachy-relay robots revoke kitchen
  ` + tokenVariable + `=rlt_… reachy-relay robots watch kitchen --url https://robots.example.com`,
	}
	apiFlags(cmd)
	add := func(use, short string, args cobra.PositionalArgs, run apiRun) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, RunE: withAPI(run)})
	}
	words := func(args []string) (any, error) { return api.Words{Text: strings.Join(args, " ")}, nil }
	nothing := func([]string) (any, error) { return nil, nil }
	add("list [SEARCH]", "List the robots, connected or not", cobra.MaximumNArgs(1), listRobots)
	add("watch ROBOT", "Follow a robot's conversation and state", cobra.ExactArgs(1), watchRobot)
	add("say ROBOT|@GROUP TEXT...", "Make a robot say something", cobra.MinimumNArgs(2), order("say", words))
	add("do ROBOT|@GROUP ACTION [key=value]...", "Run an action and print its result", cobra.MinimumNArgs(2), order("commands", func(args []string) (any, error) {
		params, err := skill.ParsePairs(args[1:])
		return api.Command{Action: args[0], Params: params}, err
	}))
	add("stop ROBOT|@GROUP", "Emergency stop: turn the motors off", cobra.ExactArgs(1), order("stop", nothing))
	add("clear-stop ROBOT|@GROUP", "Clear an emergency stop", cobra.ExactArgs(1), order("clear-stop", nothing))
	add("groups ROBOT [GROUP]...", "Replace a robot's groups", cobra.MinimumNArgs(1), func(cmd *cobra.Command, client *api.Client, args []string) error {
		body := map[string][]string{"groups": args[1:]}
		if err := client.Do(cmd.Context(), http.MethodPut, robotPath(args[0])+"/groups", body, new(api.None)); err != nil {
			return err
		}
		return report(cmd, body, "Done.")
	})
	cmd.AddCommand(enrolCommands()...)
	cmd.AddCommand(venueCommands()...)
	return cmd
}

// apiFlags adds the flags that withAPI reads.
func apiFlags(cmd *cobra.Command) {
	cmd.PersistentFlags().Bool("json", false, "print JSON")
	cmd.PersistentFlags().String("url", "", "the console's `address`, for a relay elsewhere; its token goes in "+tokenVariable)
}

type apiRun func(cmd *cobra.Command, client *api.Client, args []string) error

// withAPI adapts a command that calls the API: at --url, or else through the control socket.
func withAPI(run apiRun) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		if address, _ := cmd.Flags().GetString("url"); address != "" { // not every command has the flag
			if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
				return errors.New("--url must start with http:// or https://")
			}
			token := strings.TrimSpace(os.Getenv(tokenVariable))
			if token == "" {
				return errors.New("--url needs a token in " + tokenVariable + "; reachy-relay operators add makes one")
			}
			err := run(cmd, &api.Client{URL: strings.TrimRight(address, "/"), Token: token, Transport: http.DefaultTransport.(*http.Transport)}, args)
			if _, unreachable := errors.AsType[*net.OpError](err); unreachable {
				return fmt.Errorf("%w; check --url, which is the console's address, and that the relay runs", err)
			}
			return err
		}
		stateDir, err := config.StateDir(configFile(cmd), cmd.Flags())
		if err != nil {
			return err
		}
		if err = run(cmd, relay.LocalAPI(stateDir), args); errors.Is(err, control.ErrNotRunning) {
			return fmt.Errorf("no relay is running in %s: start it with reachy-relay serve, or name another with --url", stateDir)
		}
		return pointTo(err, roster.ErrNotFound, "robots list")
	}
}

// robotPath escapes dots too, since a robot may call itself "..".
func robotPath(robot string) string {
	return "/api/robots/" + strings.ReplaceAll(url.PathEscape(robot), ".", "%2E")
}

// order is a command for a robot or a group. It fails unless every robot succeeded.
func order(path string, body func(args []string) (any, error)) apiRun {
	return func(cmd *cobra.Command, client *api.Client, args []string) error {
		in, err := body(args[1:])
		if err != nil {
			return err
		}
		outcomes := make([]api.Outcome, 1)
		target, answer := robotPath(args[0]), any(&outcomes[0])
		if group, ok := strings.CutPrefix(args[0], "@"); ok {
			target, answer = "/api/groups/"+url.PathEscape(group), &outcomes
		}
		if err := client.Do(cmd.Context(), http.MethodPost, target+"/"+path, in, answer); err != nil {
			return err
		}
		failed, lines := 0, make([]string, len(outcomes))
		for i, o := range outcomes {
			if lines[i] = oneLine(o.Robot + ": " + cmp.Or(o.Message, string(o.Result), "done")); o.Status != protocol.StatusSuccess {
				failed++
			}
		}
		if err := report(cmd, answer, strings.Join(lines, "\n")); err != nil || failed == 0 {
			return err
		}
		return fmt.Errorf("%d of %d did not succeed", failed, len(outcomes))
	}
}

func listRobots(cmd *cobra.Command, client *api.Client, args []string) error {
	var robots []roster.Summary
	if err := client.Do(cmd.Context(), http.MethodGet, "/api/robots?search="+url.QueryEscape(strings.Join(args, "")), nil, &robots); err != nil {
		return err
	}
	if wantsJSON(cmd) || len(robots) == 0 {
		return report(cmd, robots, "No robots were found. To add one: reachy-relay robots add NAME")
	}
	table := newTable(cmd, "NAME\tID\tSTATE\tHEALTH\tVERSION\tGROUPS\tROUND TRIP\tLAST SEEN")
	for _, r := range robots {
		trip, seen := "-", r.LastSeen.Local().Format(time.DateTime)
		if r.Online {
			seen = "now"
		} else if r.LastSeen.IsZero() {
			seen = "never"
		}
		if r.RoundTrip > 0 {
			trip = fmt.Sprintf("%.1f ms", r.RoundTrip)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			oneLine(r.Name), r.ID, r.State, r.Health, cmp.Or(r.Version, "-"), cmp.Or(strings.Join(r.Groups, ","), "-"), trip, seen)
	}
	return table.Flush()
}
