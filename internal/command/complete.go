package command

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A Completer lists what may come next, after a command's earlier arguments. A tab
// in an entry starts its description. It has no error, since a shell could not show one.
type Completer func(cmd *cobra.Command, args []string, typed string) []string

// Completions are keyed by a flag, such as "--role", or by a placeholder in a
// command's Use, such as "ROBOT". Files and folders need no entry.
type Completions map[string]Completer

// Words completes with a fixed list.
func Words[W ~string](words ...W) Completer {
	return func(*cobra.Command, []string, string) (all []string) {
		for _, word := range words {
			all = append(all, string(word))
		}
		return all
	}
}

// LogLevels completes --log-level.
var LogLevels = Words("debug", "info", "warn", "error")

func (c Completions) attach(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		kind, _ := pflag.UnquoteUsage(flag)
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, c.of("--"+flag.Name, kind)) // a flag that has its own keeps it
	})
	places := strings.Fields(cmd.Use)[1:]
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		place := ""
		if len(args) < len(places) || strings.HasSuffix(cmd.Use, "...") {
			place = strings.Trim(places[min(len(args), len(places)-1)], "[].")
		}
		return c.of(place, strings.ToLower(place))(cmd, args, typed)
	}
}

func (c Completions) of(key, kind string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (fitting []string, then cobra.ShellCompDirective) {
		switch {
		case kind == "file", kind == "device":
			return nil, cobra.ShellCompDirectiveDefault
		case kind == "folder":
			return nil, cobra.ShellCompDirectiveFilterDirs
		case c[key] == nil:
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		for _, entry := range c[key](cmd, args, typed) {
			if word, _, _ := strings.Cut(entry, "\t"); strings.HasPrefix(word, typed) {
				if fitting = append(fitting, entry); strings.HasSuffix(word, "=") {
					then = cobra.ShellCompDirectiveNoSpace
				}
			}
		}
		return fitting, then | cobra.ShellCompDirectiveNoFileComp
	}
}
