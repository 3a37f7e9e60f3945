package main

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/command"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/roster"
)

// completionTimeout keeps a relay that is away from holding up the shell.
const completionTimeout = 2 * time.Second

var completions = command.Completions{
	"ROBOT":        robotNames,
	"ROBOT|@GROUP": robotsAndGroups,
	"GROUP":        groupNames,
	"OPERATOR":     operatorNames,
	"CHANNEL":      command.Words(channels...),
	"ACTION":       actionWords,
	"key=value":    actionWords,
	"--role":       command.Words(auth.Roles...),
	"--runtime":    command.Words(config.Offline, config.OpenAI, config.OpenClaw),
	"--tls":        command.Words("auto", "files", "pinned", "proxy"),
	"--log-format": command.Words("text", "json", "logfmt"),
	"--log-level":  command.LogLevels,
	"--robot":      robotNames,
	"--robots":     robotNames,
}

// ask returns a list from the relay, or none if it does not answer.
func ask[T any](cmd *cobra.Command, path string) (list []T) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	_ = withAPI(func(_ *cobra.Command, client *api.Client, _ []string) error {
		return client.Do(ctx, http.MethodGet, path, nil, &list)
	})(cmd, nil)
	return list
}

// inert is a word that a shell takes as it is. Robots choose their own names, and bash expands a completion.
var inert = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./-]*$`)

func robotNames(cmd *cobra.Command, _ []string, _ string) (names []string) {
	for _, robot := range ask[roster.Summary](cmd, "/api/robots") {
		if !inert.MatchString(robot.Name) {
			robot.Name = robot.ID
		}
		names = append(names, robot.Name)
	}
	return names
}

func groupsOf(robots []roster.Summary) (names []string) {
	for _, robot := range robots {
		names = append(names, robot.Groups...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func groupNames(cmd *cobra.Command, _ []string, _ string) []string {
	return slices.DeleteFunc(groupsOf(ask[roster.Summary](cmd, "/api/robots")), func(name string) bool { return !inert.MatchString(name) })
}

func robotsAndGroups(cmd *cobra.Command, args []string, typed string) []string {
	names := robotNames(cmd, args, typed)
	for _, group := range append(groupNames(cmd, args, typed), "all") {
		names = append(names, "@"+group)
	}
	return names
}

func operatorNames(cmd *cobra.Command, _ []string, _ string) (names []string) {
	for _, account := range ask[auth.Account](cmd, "/api/operators") {
		names = append(names, account.Name)
	}
	return names
}

// actionWords completes what follows the robot in "robots do".
func actionWords(cmd *cobra.Command, args []string, typed string) (words []string) {
	_ = withConfig(func(_ *cobra.Command, cfg *config.Config, _ []string) error {
		words = cfg.Skills.Suggest(args[1:], typed)
		return nil
	})(cmd, nil)
	return words
}
