// Package commandtest checks a program's command line.
package commandtest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/command"
)

var shellWord = regexp.MustCompile(`"[^"]*"|\S+`)

// Examples wants each command to have an example, and each example to be one that the program accepts.
func Examples(t *testing.T, newRoot func() *cobra.Command) {
	t.Helper()
	for _, cmd := range command.Tree(newRoot()) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			root := newRoot()
			_, typed, _ := strings.Cut(line, root.Name()+" ")
			meant, words, err := root.Find(shellWord.FindAllString(typed, -1))
			if err == nil {
				err = meant.ParseFlags(words)
			}
			if err == nil {
				err = meant.ValidateArgs(meant.Flags().Args())
			}
			if err != nil || meant.HasSubCommands() {
				t.Errorf("the example %q does not run: %v", line, err)
			}
		}
	}
}

// Answers runs each line, and wants its output or error to hold the text. A line that starts with __complete asks as a shell does.
func Answers(t *testing.T, newRoot func() *cobra.Command, lines map[string]string) {
	t.Helper()
	for line, want := range lines {
		var out strings.Builder
		root := newRoot()
		root.SetOut(&out)
		root.SetErr(new(strings.Builder))
		root.SetArgs(strings.Split(line, " "))
		if err := root.ExecuteContext(t.Context()); err != nil {
			out.WriteString("error: " + err.Error())
		}
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q gave %q, want %q", line, out.String(), want)
		}
	}
}
