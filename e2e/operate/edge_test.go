package operate_test

import (
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
)

func TestARemoteStopOutlastsARestartOfTheEdge(t *testing.T) {
	const robotToken = "the-robots-secret"
	relay := rig.StartRelay(t, rig.Settings{rig.RobotChannel + "auth.token": robotToken})
	edge := rig.NewEdge(t, rig.EdgeOptions{Relay: relay.URL + "?token=" + robotToken, Args: []string{"--voice=false"}})
	edge.SetSessionID("kitchen")
	edge.Start()
	token := relay.AddOperator("ada")
	call := func(method, path, body string) string {
		_, answer := rig.Request(t, method, relay.Console+"/api/robots/kitchen"+path, token, body)
		return string(answer)
	}
	expect := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) || strings.Contains(got, robotToken) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	await := func(want string) {
		t.Helper()
		rig.Eventually(t, want, func() bool { return strings.Contains(call("GET", "", ""), want) })
	}
	const move, success = `{"action":"move_head","params":{"yaw":20}}`, `"robot":"kitchen","status":"success"`

	await(`"health":"ok"`)
	expect(call("POST", "/commands", move), success)
	expect(call("POST", "/stop", ""), success)
	edge.Stop()
	await(`"state":"offline"`)
	edge.Start()
	await(`"state":"stopped"`)
	expect(call("POST", "/commands", move), "pressed by ada")
	expect(call("POST", "/doctor", ""), `"name":"motors","ok":false`)
	expect(call("GET", "/diagnostics", ""), "Connected")
	expect(call("POST", "/clear-stop", ""), success)
	expect(call("POST", "/commands", move), success)

	// The command line's stop does not need the relay's variables.
	relay.Configure(rig.Settings{"relay.runtime.token": "${ONLY_THE_RELAY_HAS_THIS}"})
	output, _ := relay.Subcommand("robots", "stop", "@all").Run()
	expect(output, "kitchen: ")
	await(`"state":"stopped"`)
}
