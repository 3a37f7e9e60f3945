package cli

import (
	"github.com/spf13/cobra"

	reachylink "github.com/reachylink/reachy-link"
	"github.com/reachylink/reachy-link/internal/command"
	"github.com/reachylink/reachy-link/protocol/skill"
)

var completions = command.Completions{
	"ACTION":      actionWords,
	"key=value":   actionWords,
	"--backend":   command.Words("auto", "daemon", "serial", "sim"),
	"--log-level": command.LogLevels,
}

func actionWords(_ *cobra.Command, args []string, typed string) []string {
	tools, _ := skill.Parse(reachylink.Skill) // the built-in file is tested
	return tools.Suggest(args, typed)
}

// examples puts the program's name before each line.
func (p Program) examples(lines ...string) (text string) {
	for _, line := range lines {
		text += "\n  " + p.Name + " " + line
	}
	return text[1:]
}
