package operate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
)

func expect(t *testing.T, p *rig.Process, wantStatus int, want string) {
	t.Helper()
	if output, status := p.Run(); status != wantStatus || !strings.Contains(output, want) {
		t.Errorf("%q gave %d and %q, want %d and %q", p.Command[1:], status, output, wantStatus, want)
	}
}

func TestARobotIsEnrolledTalksAndIsRevoked(t *testing.T) {
	relay, edge, other := rig.StartRelay(t), rig.NewEdge(t, rig.EdgeOptions{}), rig.NewEdge(t, rig.EdgeOptions{})
	robots := func(args ...string) *rig.Process { return relay.Subcommand(append([]string{"robots"}, args...)...) }
	expect(t, robots("add", "the kitchen"), 1, "a name has up to 32")
	code := relay.AddRobot("Kitchen", "--group", "downstairs")
	expect(t, robots("settings", "kitchen", "tools=reachy_dnace"), 1, `the nearest is "reachy_dance"`)
	expect(t, robots("settings", "kitchen", "tools=exec"), 1, "can only narrow")
	expect(t, robots("settings", "@downstairs", "prompt=You cook."), 0, "You cook.")
	expect(t, robots("settings", "@downstars", "maxVolume=10"), 1, "the nearest group that has is @downstairs")
	expect(t, robots("test-alert", "@downstars"), 1, "has no robots")
	expect(t, robots("settings", "@Attic", "maxVolume=10", "--new-group"), 0, "@attic, in the console")
	expect(t, robots("settings", "@attic", "--unset", "maxVolume"), 0, "@attic has no robots")
	expect(t, robots("list", "downstairs"), 0, "never")

	expect(t, edge.Subcommand("join", code[:len(code)-9]), 1, "cut short")
	edge.Join(code)
	edge.Join(code)
	expect(t, other.Subcommand("join", code), 1, "used, expired or revoked")
	expect(t, robots("add", "kitchen"), 1, "revoke it first")
	if file, err := os.Stat(filepath.Join(edge.StateDir, "enrolment.json")); err != nil || file.Mode().Perm() != 0o600 {
		t.Errorf("the credential's file is %v, %v", file, err)
	}
	expect(t, edge.Subcommand("doctor", "--backend", "sim"), 0, "welcomes this robot")

	edge.Start()
	edge.Stderr.Await("session=kitchen")
	expect(t, robots("settings", "kitchen", "model=small"), 0, "prompt  You cook.  @downstairs, in the console\nmodel   small      kitchen, in the console")
	relay.Stop()
	relay.Start()
	edge.Stderr.Await("session=kitchen")
	edge.Type("hello")
	edge.Stdout.Await("reachy: ")
	expect(t, robots("usage", "--json"), 0, `{"turns":1}`)

	expect(t, robots("revoke", "kitchen"), 0, "Revoked")
	expect(t, robots("list", "kitchen", "--json"), 0, `"online":false`)
	edge.Stderr.Await("revoked this robot's credential")
	edge.Stop()
	expect(t, edge.Subcommand("doctor", "--backend", "sim"), 1, "revoked")
	if logs := relay.Stderr.String() + edge.Stderr.String(); strings.Contains(logs, "rlr_") || strings.Contains(logs, "rlj_") {
		t.Errorf("a secret is in the logs:\n%s", logs)
	}
	expect(t, robots("add", "kitchen"), 0, "This name has been used before")
	if output, _ := robots("add", "hall").Run(); strings.Contains(output, "used before") {
		t.Errorf("a new name got %q", output)
	}
	other.Join(relay.AddRobot("kitchen"))
}
