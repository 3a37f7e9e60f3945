// Package operate_test uses the built relay as operators do: through its API and its command line.
package operate_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestTheOpenAPIFileIsTheRelaysOwn(t *testing.T) {
	const file = "../../docs/openapi.json"
	_, served := rig.Request(t, "GET", rig.StartRelay(t).Console+"/api/openapi.json", "", "")
	var want bytes.Buffer
	rig.Check(t, json.Indent(&want, served, "", " "))
	if *update {
		rig.Check(t, os.WriteFile(file, want.Bytes(), 0o644))
	}
	if kept, _ := os.ReadFile(file); !bytes.Equal(kept, want.Bytes()) {
		t.Error("docs/openapi.json is out of date: run go test ./e2e/operate -update")
	}
}

func TestOnlyTheFirstStartPrintsALink(t *testing.T) {
	relay := rig.StartRelay(t)
	relay.Stderr.Await("#signin=")
	secret := strings.TrimSpace(relay.Stderr.Await("\n"))
	for _, want := range []int{200, 401} {
		if status, answer := rig.Request(t, "POST", relay.Console+"/api/session", "", `{"secret":"`+secret+`"}`); status != want {
			t.Fatalf("signing in gave %d %s, want %d", status, answer, want)
		}
	}
	relay.Stop()
	relay.Start()
	if log := relay.Stderr.Await("Listening for operators"); strings.Count(relay.Stderr.String(), "#signin=") != 1 {
		t.Errorf("another link was printed:\n%s", log)
	}
}

func TestTheLogCanBeJSON(t *testing.T) {
	relay := rig.StartRelay(t, rig.Settings{"relay.logFormat": "json"})
	rig.Connect(t, relay.URL, "kitchen")
	relay.Stderr.Await(`"robot":"kitchen"`)
	relay.Stop()
	for line := range strings.Lines(relay.Stderr.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this line is not JSON: %s", line)
		}
	}
}

func TestTheCommandLine(t *testing.T) {
	relay := rig.StartRelay(t)
	robot := rig.Connect(t, relay.URL, "hall/2")
	run := func(wantStatus int, want string, args ...string) {
		t.Helper()
		if output, status := relay.Subcommand(append([]string{"robots"}, args...)...).Run(); status != wantStatus || !strings.Contains(output, want) {
			t.Errorf("robots %q gave %d and %q, want %d and %q", args, status, output, wantStatus, want)
		}
	}
	run(0, "hall/2", "list")
	run(0, `"online":true`, "list", "HALL", "--json")
	run(1, "see reachy-relay robots list", "say", "attic", "Hello")
	run(1, "cannot turn its motors off", "stop", "hall/2")
	run(1, "yaw", "do", "hall/2", "move_head", "yaw=left")
	run(0, "Done", "groups", "hall/2", "upstairs")
	rig.Connect(t, relay.URL, "$(reboot)")
	offered, _ := relay.Beside("completion", relay.Command[0], "__complete", "robots", "stop", "--config", relay.ConfigFile, "").Run()
	if !strings.Contains(offered, "hall/2\n") || !strings.Contains(offered, "@upstairs\n") || strings.Contains(offered, "reboot") {
		t.Errorf("a shell is offered %q", offered)
	}

	watch := relay.Subcommand("robots", "watch", "hall/2", "--url", relay.Console)
	token := relay.AddOperator("guest", "--role", "viewer")
	watch.Env = append(watch.Env, "REACHY_API_TOKEN="+token)
	watch.Start()
	watch.Stdout.Await("online")
	run(0, "hall/2: done", "say", "@upstairs", "Mind", "the", "\x1b[2Jstep.")
	robot.Reply()
	if shown := watch.Stdout.Await("step."); strings.Contains(shown, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", shown)
	}

	do := relay.Subcommand("robots", "do", "hall/2", "move_head", "yaw=20", "--json")
	do.Start()
	command := rig.Await[protocol.RobotCommand](robot)
	robot.Send(protocol.RobotResult{CommandID: command.CommandID, Result: []byte(`{"yaw":19.6}`)})
	if do.Wait() != 0 || string(command.Params) != `{"yaw":20}` || !strings.Contains(do.Stdout.String(), `"result":{"yaw":19.6}`) {
		t.Errorf("the robot got %s, and the command printed %s", command.Params, do.Stdout)
	}
	watch.Stdout.Await("19.6")
	watch.Stop()

	robot.Say("hello")
	_, metrics := rig.Request(t, "GET", relay.Console+"/metrics", token, "")
	for _, want := range []string{`reachy_robots{state="speaking"} 1`, `reachy_commands_total{failed="false",source="operator"} 1`, `reachy_turns_total{outcome="completed"} 1`} {
		if !bytes.Contains(metrics, []byte(want)) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	relay.Stop()
	run(1, "no relay is running", "list")
}
