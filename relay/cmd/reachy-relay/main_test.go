package main

import (
	"testing"

	"github.com/reachylink/reachy-link/internal/command/commandtest"
)

func TestEveryCommandHasExamplesThatRun(t *testing.T) { commandtest.Examples(t, rootCommand) }

func TestMistakesAreToldTheNextStep(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv(tokenVariable, "token")
	commandtest.Answers(t, rootCommand, map[string]string{
		"start":                                "error: there is no command \"start\"; did you mean serve?",
		"robots stopp @all":                    "error: there is no command \"stopp\"; did you mean stop?",
		"robots add living room":               "the form is reachy-relay robots add NAME\n\nExamples:\n  reachy-relay robots add kitchen",
		"serve relay.json5":                    "serve takes only flags",
		"serve --port abc":                     `"--port" flag; see reachy-relay serve --help`,
		"serve --config nope.json5":            "check --config",
		"pairing list chat":                    "there are desktop-robot and websocket",
		"pairing revoke websocket bob":         "see reachy-relay pairing list websocket",
		"operators revoke bob":                 "see reachy-relay operators list",
		"robots list --url http://127.0.0.1:1": "check --url",
	})
}

func TestCompletions(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	commandtest.Answers(t, rootCommand, map[string]string{
		"__complete serve --runtime open":             "openai\nopenclaw\n:4",
		"__complete pairing approve w":                "websocket\n:4",
		"__complete robots do kitchen dan":            "dance\t",
		"__complete robots do a dance dance_name=wig": "dance_name=wiggle\n:4",
		"__complete robots stop ":                     "@all\n:4",
		"__complete restore ":                         ":0",
	})
}
