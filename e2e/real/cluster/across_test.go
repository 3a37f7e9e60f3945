//go:build real

package cluster_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/roster"
)

var cues = model.Cues{
	"Remind me": {{model.Call("cron", `{"action":"add","text":"Tea is ready.","in":"2s"}`)}, {model.Say("I will.")}},
}

// obey answers a robot's next command while do runs.
func obey(t *testing.T, robot *rig.Robot, result protocol.Outcome, do func()) {
	t.Helper()
	var doing sync.WaitGroup
	defer doing.Wait()
	doing.Go(do)
	data, err := json.Marshal(result)
	rig.Check(t, err)
	robot.Send(protocol.RobotResult{CommandID: rig.Await[protocol.RobotCommand](robot).CommandID, Result: data})
}

func awaitClose(t *testing.T, robot *rig.Robot, want protocol.Closure) {
	t.Helper()
	for {
		if _, err := robot.Read(); err != nil {
			if !websocket.IsCloseError(err, want.Code) {
				t.Fatalf("the socket ended with %v, want %d", err, want.Code)
			}
			return
		}
	}
}

func TestAnOperatorReachesRobotsThroughAnyRelay(t *testing.T) {
	t.Parallel()
	s := startSite(t, 3, cues.Script)
	a, b, c := s.relays[0], s.relays[1], s.relays[2]
	hall, kitchen := rig.Connect(t, a.URL, "hall"), rig.Connect(t, b.URL, "kitchen")
	s.awaitOnline(c, "hall", "kitchen")

	// A picture of noise is several times what a tunnel has under way.
	noise := image.NewGray(image.Rect(0, 0, 1500, 1500))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var picture bytes.Buffer
	rig.Check(t, png.Encode(&picture, noise))
	obey(t, kitchen, protocol.Outcome{Status: protocol.StatusSuccess, Image: &protocol.Image{Data: picture.Bytes()}}, func() {
		got := ask[api.Outcome](s, c, "POST /api/robots/kitchen/commands", api.Command{Action: "capture_image"})
		if got.Image == nil || !bytes.Equal(got.Image.Data, picture.Bytes()) {
			t.Errorf("the picture did not arrive: %s %s", got.Status, got.Message)
		}
	})
	if log := ask[json.RawMessage](s, a, "GET /api/audit", nil); bytes.Count(log, []byte("capture_image")) != 1 || !bytes.Contains(log, []byte("boss")) {
		t.Errorf("the audit log is %s", log)
	}

	watch := c.Subcommand("robots", "watch", "kitchen")
	watch.Start()
	watch.Stdout.Await("online")
	kitchen.Say("Good morning")
	watch.Stdout.Await("Good morning")

	outcomes := ask[[]api.Outcome](s, a, "POST /api/groups/all/say", api.Words{Text: "Closing time."})
	if fmt.Sprint(outcomes[0].Robot, outcomes[0].Status, outcomes[1].Robot, outcomes[1].Status) != fmt.Sprint("hall", protocol.StatusSuccess, "kitchen", protocol.StatusSuccess) {
		t.Errorf("the group gave %+v", outcomes)
	}
	if said := hall.Reply().Text + kitchen.Reply().Text; said != "Closing time.Closing time." {
		t.Errorf("the robots said %q", said)
	}

	assistant, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: c.Console + "/mcp", HTTPClient: &http.Client{Transport: bearer(s.token)}}, nil)
	rig.Check(t, err)
	defer assistant.Close()
	call := func(want, tool string, args map[string]any) {
		result, err := assistant.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		if text, _ := json.Marshal(result); err != nil || result.IsError || !bytes.Contains(text, []byte(want)) {
			t.Errorf("%s gave %s, %v", tool, text, err)
		}
	}
	call("reachy_move_head", "list_robots", map[string]any{})
	obey(t, hall, protocol.Outcome{Status: protocol.StatusSuccess, Message: "turned"}, func() {
		call("turned", "reachy_move_head", map[string]any{"robot": "hall", "yaw": 10})
	})
	call("success", "say", map[string]any{"robot": "hall", "text": "Bye."})
	if said := hall.Reply().Text; said != "Bye." {
		t.Errorf("the robot said %q", said)
	}

	rig.Check(t, kitchen.Close())
	s.awaitOnline(c, "hall")
	c.Eventually("the transcript of a robot that was never here", func() bool {
		return bytes.Contains(ask[json.RawMessage](s, c, "GET /api/robots/kitchen/transcript", nil), []byte("Good morning"))
	})
	ask[api.None](s, c, "DELETE /api/robots/kitchen", nil)
	a.Eventually("it to forget the robot", func() bool { return len(ask[[]roster.Summary](s, a, "GET /api/robots", nil)) == 1 })
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestRightsHoldOnEveryRelay(t *testing.T) {
	t.Parallel()
	s := startSite(t, 2, cues.Script)
	a, b := s.relays[0], s.relays[1]
	edge := rig.NewEdge(t, rig.EdgeOptions{})
	edge.Join(a.AddRobot("kitchen", "--group", "shop"), "--relay", b.URL)
	edge.Start()
	s.awaitOnline(a, "kitchen")

	clerk := s.api(a)
	clerk.Token = b.AddOperator("clerk", "--role", "viewer", "--robots", "shop")
	status := func(method, path string) int {
		refusal, _ := errors.AsType[api.Error](clerk.Do(t.Context(), method, path, nil, new(json.RawMessage)))
		return refusal.Status
	}
	if look, stop := status("GET", "/api/robots/kitchen"), status("POST", "/api/robots/kitchen/stop"); look != 0 || stop != http.StatusForbidden {
		t.Errorf("a viewer's look gave %d, and their stop %d", look, stop)
	}
	follow := func() (ended <-chan struct{}) {
		opened, end := make(chan struct{}), make(chan struct{})
		open := sync.OnceFunc(func() { close(opened) })
		var err error
		go func() {
			defer close(end)
			err = clerk.Follow(t.Context(), "/api/robots/kitchen/feed", func([]byte) { open() })
		}()
		select {
		case <-opened:
		case <-end:
			t.Fatal(err)
		}
		return end
	}
	feed := follow()
	ask[api.None](s, a, "PUT /api/robots/kitchen/groups", map[string]any{"groups": []string{"attic"}})
	<-feed
	ask[api.None](s, b, "PUT /api/robots/kitchen/groups", map[string]any{"groups": []string{"shop"}})
	a.Eventually("the group to be back", func() bool { return status("GET", "/api/robots/kitchen") == 0 })
	feed = follow()
	ask[api.None](s, b, "DELETE /api/operators/clerk", nil)
	<-feed

	// The robot's relay hears nothing of this, and finds out when it is back.
	b.Signal(syscall.SIGSTOP)
	ask[api.None](s, a, "DELETE /api/robots/kitchen/credential", nil)
	s.redis.Stop()
	s.redis.Start()
	b.Signal(syscall.SIGCONT)
	edge.Stderr.Await("revoked")
}

func TestTheNewestConnectionWinsAndGetsItsReminderOnce(t *testing.T) {
	t.Parallel()
	s := startSite(t, 3, cues.Script)
	a, b, c := s.relays[0], s.relays[1], s.relays[2]
	remind := func(robot *rig.Robot, meanwhile func() *rig.Robot, times int) *rig.Robot {
		t.Helper()
		robot.Say("Remind me")
		robot = meanwhile()
		if said := robot.Reply().Text; !strings.HasSuffix(said, "Tea is ready.") {
			t.Fatalf("the robot said %q", said)
		}
		if said := robot.Say("Thanks").Text; said != "OK." {
			t.Fatalf("then it said %q", said)
		}
		requests := s.mind.Requests()
		if got := strings.Count(fmt.Sprint(requests[len(requests)-1].Messages), "a reminder is due"); got != times {
			t.Fatalf("the history has %d reminders, want %d", got, times)
		}
		return robot
	}
	first := rig.Connect(t, b.URL, "kitchen")
	robot := remind(first, func() *rig.Robot { return first }, 1)
	robot = remind(robot, func() *rig.Robot {
		second := rig.Connect(t, c.URL, "kitchen")
		awaitClose(t, first, protocol.CloseReplaced)
		return second
	}, 2)

	// A leader that stalls is replaced, and does no harm when it wakes.
	remind(robot, func() *rig.Robot { a.Signal(syscall.SIGSTOP); return robot }, 3)
	a.Signal(syscall.SIGCONT)
	s.awaitOnline(a, "kitchen")
	remind(robot, func() *rig.Robot { return robot }, 4)

	// So does one that was set while Redis was away.
	s.redis.Stop()
	remind(robot, func() *rig.Robot { s.redis.Start(); return robot }, 5)
	s.awaitOnline(b, "kitchen")

	c.Signal(syscall.SIGSTOP)
	err := s.api(b).Do(t.Context(), http.MethodPost, "/api/robots/kitchen/commands", api.Command{Action: "status"}, new(api.Outcome))
	if !strings.Contains(fmt.Sprint(err), "not connected") {
		t.Errorf("a command for the robot of a stalled relay gave %v", err)
	}
	s.awaitOnline(b)
	c.Kill()
}
