package operate_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

func callTool(ctx context.Context, relay *rig.Relay, token, params string) (*http.Response, error) {
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, relay.Console+"/mcp", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	return http.DefaultClient.Do(r)
}

func TestAMoveThroughMCPIsHaltedWhenItsTokenIsRevoked(t *testing.T) {
	relay := rig.StartRelay(t)
	token := relay.AddOperator("assistant")
	robot := rig.Dial(t, relay.URL)
	robot.Send(protocol.Hello{Features: []protocol.Feature{protocol.FeatureControl}, Robot: &protocol.Robot{Actions: []string{"move_head"}}})
	rig.Await[protocol.Welcome](robot)
	rig.Eventually(t, "the robot to be listed", func() bool {
		_, list := rig.Request(t, "GET", relay.Console+"/api/robots", token, "")
		return strings.Contains(string(list), `"online":true`)
	})
	go func() {
		// The call is open until the test ends, so only the revocation can halt it.
		if response, err := callTool(t.Context(), relay, token, `{"name":"reachy_move_head","arguments":{"duration":30}}`); err == nil {
			<-t.Context().Done()
			_ = response.Body.Close()
		}
	}()
	command := rig.Await[protocol.RobotCommand](robot)
	relay.Subcommand("operators", "revoke", "assistant").Run()
	if cancel := rig.Await[protocol.Cancel](robot); cancel.CommandID != command.CommandID || !command.Direct {
		t.Errorf("%+v was followed by %+v", command, cancel)
	}
	_, audit := rig.Request(t, "GET", relay.Console+"/api/audit", relay.AddOperator("root", "--role", "admin"), "")
	if !strings.Contains(string(audit), `(MCP)","action":"move_head"`) {
		t.Errorf("the audit log is %s", audit)
	}
}
