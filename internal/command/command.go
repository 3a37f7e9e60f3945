// Package command gives our programs' command lines the same manners: examples in
// each help, mistakes answered with the right form, and completions.
package command

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/version"
)

// Finish is called on a root once it has all its commands.
func Finish(root *cobra.Command, completions Completions) *cobra.Command {
	root.Version, root.SilenceUsage, root.SilenceErrors = version.String(), true, true
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  " + root.Name() + " version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), root.Name(), root.Version) },
	})
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		cause, _, _ := strings.Cut(err.Error(), ": strconv.")
		return fmt.Errorf("%s; see %s --help", cause, cmd.CommandPath())
	})
	for _, cmd := range Tree(root) {
		if cmd.Example == "" && cmd.HasParent() {
			cmd.Example = parentsExamples(cmd)
		}
		if cmd.Runnable() {
			explainArgs(cmd)
		} else {
			refuseUnknown(cmd)
		}
		completions.attach(cmd)
	}
	return root
}

// Tree returns a command and all those below it.
func Tree(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, Tree(child)...)
	}
	return all
}

func parentsExamples(cmd *cobra.Command) string {
	var own []string
	for line := range strings.SplitSeq(cmd.Parent().Example, "\n") {
		if strings.Contains(line+" ", cmd.CommandPath()+" ") {
			own = append(own, line)
		}
	}
	return strings.Join(own, "\n")
}

// explainArgs shows the right form, in place of cobra's count of arguments.
func explainArgs(cmd *cobra.Command) {
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		if err == nil {
			return nil
		}
		cause := err.Error()
		switch {
		case len(args) > 0 && !strings.Contains(cmd.Use, " "):
			cause = fmt.Sprintf("%s takes only flags, such as --flag=value, and %.40q is none", cmd.Name(), args[0])
		case strings.Contains(cause, "arg(s)"):
			cause = "the form is " + cmd.Parent().CommandPath() + " " + cmd.Use
		}
		return fmt.Errorf("%s\n\nExamples:\n%s", cause, cmd.Example)
	}
}

// refuseUnknown keeps a mistyped order from printing help and passing for a success.
func refuseUnknown(group *cobra.Command) {
	group.Args, group.SuggestionsMinimumDistance = cobra.ArbitraryArgs, 2
	group.RunE = func(group *cobra.Command, args []string) error {
		if len(args) == 0 {
			return group.Help()
		}
		next := "see " + group.CommandPath() + " --help"
		if near := group.SuggestionsFor(args[0]); len(near) > 0 {
			next = "did you mean " + strings.Join(near, " or ") + "?"
		}
		return fmt.Errorf("there is no command %.40q; %s", args[0], next)
	}
}
