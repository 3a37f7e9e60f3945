package cli_test

import (
	"context"
	"testing"

	"github.com/charmbracelet/log"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/edge/cli"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/internal/command/commandtest"
)

var program = cli.Program{
	Name: "reachy-edge", Short: "Runs a robot",
	Flags:   func(flags *pflag.FlagSet) { flags.String("backend", "", "") },
	Release: func(context.Context, *config.Config, *log.Logger) error { return nil },
}

func TestEveryCommandHasExamplesThatRun(t *testing.T) { commandtest.Examples(t, program.Command) }

func TestMistakesAndCompletions(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	commandtest.Answers(t, program.Command, map[string]string{
		"start":                            "did you mean run?",
		"run --voice false":                "such as --flag=value",
		"do":                               "the form is reachy-edge do ACTION",
		"status --config nope.json5":       "check --config",
		"__complete run --backend s":       "serial\nsim\n:4",
		"__complete do move_h":             "move_head\t",
		"__complete do Move-Head yaw=1 p":  "pitch=\t",
		"__complete do move_head y":        "\n:6",
		"__complete do dance dance_name=n": "dance_name=nod\n:4",
	})
}
