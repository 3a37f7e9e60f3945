package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/venue"
)

func venueCommands() []*cobra.Command {
	set := &cobra.Command{
		Use:   "settings ROBOT [key=value]...",
		Short: "Show or change the settings of a robot, @GROUP or @all",
		Long: "Show or change the settings of a robot, @GROUP or @all, with where each comes from.\n" +
			"A list has commas between its items. The value - is read from standard input, which suits a secret or a long text.",
		Example: `  reachy-relay robots settings @gallery persona=guide listen=face
  reachy-relay robots settings lobby notes=- < facts.txt
  reachy-relay robots settings lobby --unset notes --all`,
		Args: cobra.MinimumNArgs(1),
		RunE: withAPI(changeSettings),
	}
	set.Flags().StringSlice("unset", nil, "a `key` whose value to take away, so that it is inherited again")
	set.Flags().Bool("new-group", false, "accept a group that has no robots yet")
	set.Flags().Bool("all", false, "list the built-in values too")
	usage := &cobra.Command{
		Use:     "usage",
		Short:   "Count each robot's turns and visitors by the day",
		Example: "  reachy-relay robots usage --days 30",
		Args:    cobra.NoArgs,
		RunE:    withAPI(showUsage),
	}
	usage.Flags().Int("days", 7, "how many days, up to 62")
	return []*cobra.Command{set, usage, {
		Use:     "test-alert ROBOT",
		Short:   "Send a test message to the webhook of a robot, @GROUP or @all",
		Example: "  reachy-relay robots test-alert @all",
		Args:    cobra.ExactArgs(1),
		RunE: withAPI(func(cmd *cobra.Command, client *api.Client, args []string) error {
			if err := checkGroup(cmd, client, args[0]); err != nil {
				return err
			}
			if err := client.Do(cmd.Context(), http.MethodPost, scopePath(args[0])+"/test-alert", nil, new(api.None)); err != nil {
				return err
			}
			return report(cmd, api.None{}, "The webhook took the message.")
		}),
	}}
}

func scopePath(scope string) string {
	if group, ok := strings.CutPrefix(scope, "@"); ok {
		return "/api/groups/" + url.PathEscape(group)
	}
	return robotPath(scope)
}

// checkGroup refuses a group that has neither robots nor settings, since rules that went to a misspelt one would bind nobody.
func checkGroup(cmd *cobra.Command, client *api.Client, typed string) error {
	scope, _ := venue.ParseScope(typed) // the relay says what is wrong with it
	if !strings.HasPrefix(string(scope), "@") || scope == venue.All {
		return nil
	}
	var robots []roster.Summary
	if err := client.Do(cmd.Context(), http.MethodGet, "/api/robots", nil, &robots); err != nil {
		return err
	}
	known := []string{string(venue.All)}
	for _, group := range groupsOf(robots) {
		known = append(known, "@"+group)
	}
	if slices.Contains(known, string(scope)) {
		return nil
	}
	var overview api.Overview
	if err := client.Do(cmd.Context(), http.MethodGet, "/api/settings", nil, &overview); err != nil {
		return err
	}
	empty := fmt.Sprintf("%s has no robots; the nearest group that has is %s", oneLine(string(scope)), settings.Nearest(string(scope), known))
	if !slices.ContainsFunc(overview.Scopes, func(set api.ScopeKeys) bool { return set.Scope == scope }) {
		return fmt.Errorf("%s. To prepare a group before its robots, use robots settings with --new-group", empty)
	}
	cmd.PrintErrln(empty + ".")
	return nil
}

func readChanges(cmd *cobra.Command, pairs []string) (venue.Values, error) {
	changes := venue.Values{}
	unset, _ := cmd.Flags().GetStringSlice("unset")
	for _, key := range unset {
		changes[key] = nil
	}
	for i, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if _, twice := changes[key]; twice {
			return nil, fmt.Errorf("%s is given twice", key)
		} else if !ok { // it is not quoted, since it may be a secret
			return nil, fmt.Errorf("setting %d is not key=value; a value with spaces needs quotes", i+1)
		}
		if value == "-" {
			text, err := io.ReadAll(io.LimitReader(settings.Decoded(cmd.InOrStdin()), api.MaxBodyBytes))
			if err != nil {
				return nil, err
			}
			if value = string(text); strings.TrimSpace(value) == "" {
				return nil, fmt.Errorf("standard input has nothing for %s", key)
			}
		}
		changes[key] = value
	}
	return changes, nil
}

func changeSettings(cmd *cobra.Command, client *api.Client, args []string) error {
	changes, err := readChanges(cmd, args[1:])
	if err != nil {
		return err
	}
	if isNew, _ := cmd.Flags().GetBool("new-group"); !isNew {
		if err := checkGroup(cmd, client, args[0]); err != nil {
			return err
		}
	}
	method, body := http.MethodGet, any(nil)
	if len(changes) > 0 {
		method, body = http.MethodPatch, changes
	}
	var got api.Explanation
	if err := client.Do(cmd.Context(), method, scopePath(args[0])+"/settings", body, &got); err != nil {
		return err
	}
	if all, _ := cmd.Flags().GetBool("all"); !all && !wantsJSON(cmd) {
		got.Settings = slices.DeleteFunc(got.Settings, func(row venue.Row) bool { return row.From.In == venue.BuiltIn && row.Caveat == "" })
	}
	if wantsJSON(cmd) || len(got.Settings) == 0 {
		return report(cmd, got, "Every value is the built-in one; --all lists them.")
	}
	table := newTable(cmd, "KEY\tVALUE\tFROM")
	for _, row := range got.Settings {
		from := row.From.String()
		if row.Caveat != "" {
			from += ". " + row.Caveat
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", row.Key, brief(row.Value), oneLine(from))
	}
	return table.Flush()
}

// brief keeps a value to a column's width. --json has it whole.
func brief(value any) string {
	text, isText := value.(string)
	if !isText {
		data, _ := json.Marshal(value) // it came from JSON
		text = string(data)
	}
	if runes := []rune(text); len(runes) > 48 {
		text = string(runes[:47]) + "…"
	}
	return oneLine(text)
}

func showUsage(cmd *cobra.Command, client *api.Client, _ []string) error {
	var all []api.RobotUsage
	if err := client.Do(cmd.Context(), http.MethodGet, "/api/usage?limit="+cmd.Flag("days").Value.String(), nil, &all); err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return report(cmd, all, "")
	}
	table := newTable(cmd, "ROBOT\tDAY\tTURNS\tREFUSED\tVISITORS")
	for _, robot := range all {
		for _, day := range slices.Sorted(maps.Keys(robot.Days)) {
			counts := robot.Days[day]
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\n", oneLine(robot.Robot), day, counts.Turns, counts.Refused, counts.Visitors)
		}
	}
	return table.Flush()
}
