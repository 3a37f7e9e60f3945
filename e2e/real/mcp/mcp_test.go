//go:build real

// Package mcp_test drives /mcp with the official TypeScript client.
package mcp_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

type answer struct {
	Tools   []struct{ Name string }
	IsError bool
	Content []struct {
		Text     string
		MIMEType string
		Data     []byte
	}
}

func (a answer) offers(name string) bool {
	return slices.ContainsFunc(a.Tools, func(tool struct{ Name string }) bool { return tool.Name == name })
}

type client struct {
	t                 *testing.T
	major, url, token string
}

// start begins a request: a tool's name and arguments, or nothing to list the tools.
func (c client) start(request ...string) *rig.Process {
	script, err := filepath.Abs("client.mjs")
	rig.Check(c.t, err)
	node := rig.NewProcess(c.t, "client", append([]string{"node", script, c.major, c.url, c.token}, request...)...)
	rig.Check(c.t, os.Symlink(rig.Tool(c.t, "mcp-client/node_modules"), filepath.Join(node.Home, "node_modules")))
	node.Start()
	return node
}

func (c client) finish(node *rig.Process) (a answer) {
	c.t.Helper()
	if node.Wait() != 0 {
		c.t.Fatal("the client failed")
	}
	rig.Check(c.t, json.Unmarshal([]byte(node.Stdout.String()), &a))
	return a
}

func (c client) ask(request ...string) answer {
	c.t.Helper()
	return c.finish(c.start(request...))
}

func TestBothMajorVersionsSeeThroughARobot(t *testing.T) {
	relay := rig.StartRelay(t)
	token := relay.AddOperator("assistant")
	robot := rig.Connect(t, relay.URL, "kitchen")
	var picture bytes.Buffer
	rig.Check(t, jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)), nil))
	result, err := json.Marshal(protocol.Outcome{Status: protocol.StatusSuccess, Image: &protocol.Image{Data: picture.Bytes()}})
	rig.Check(t, err)

	for _, major := range []string{"1", "2"} {
		c := client{t, major, relay.Console + "/mcp", token}
		if tools := c.ask(); !tools.offers("reachy_dance") || !tools.offers("say") {
			t.Errorf("version %s is offered %v", major, tools.Tools)
		}
		call := c.start("reachy_capture_image", `{}`)
		robot.Send(protocol.RobotResult{CommandID: rig.Await[protocol.RobotCommand](robot).CommandID, Result: result})
		got := c.finish(call)
		if got.IsError || len(got.Content) != 2 || got.Content[1].MIMEType != "image/jpeg" || !bytes.Equal(got.Content[1].Data, picture.Bytes()) {
			t.Errorf("version %s got %+v", major, got)
		}
	}
}

func TestATokenReachesOnlyItsRobots(t *testing.T) {
	relay := rig.StartRelay(t)
	kitchen := rig.Connect(t, relay.URL, "kitchen")
	rig.Connect(t, relay.URL, "bedroom")
	c := client{t, "2", relay.Console + "/mcp", relay.AddOperator("cook", "--robots", "kitchen")}

	if list := c.ask("list_robots", `{}`).Content[0].Text; !strings.Contains(list, "kitchen") || strings.Contains(list, "bedroom") {
		t.Errorf("the list is %s", list)
	}
	if got := c.ask("say", `{"robot":"bedroom","text":"Hello."}`); !got.IsError {
		t.Errorf("another's robot spoke: %+v", got)
	}
	if got := c.ask("reachy_move_head", `{"yaw":"left"}`); !got.IsError || !strings.Contains(got.Content[0].Text, "yaw") {
		t.Errorf("a bad argument gave %+v", got)
	}
	if got := c.ask("say", `{"text":"[emotion:happy] Dinner is ready."}`); got.IsError {
		t.Fatalf("say gave %+v", got)
	}
	run := kitchen.Reply()
	if run.Text != "Dinner is ready." || len(rig.All[protocol.Emotion](run)) != 1 || len(rig.All[protocol.RobotCommand](run)) != 0 {
		t.Errorf("the robot got %+v", run)
	}

	relay.Subcommand("operators", "revoke", "cook").Succeed()
	if refused := c.start(); refused.Wait() == 0 || !strings.Contains(refused.Stderr.String(), "401") {
		t.Errorf("a revoked token got %s", refused.Stdout)
	}
}

func TestAViewerOnlyLists(t *testing.T) {
	relay := rig.StartRelay(t)
	c := client{t, "2", relay.Console + "/mcp", relay.AddOperator("guest", "--role", "viewer")}
	if got := c.ask(); len(got.Tools) != 1 || !got.offers("list_robots") {
		t.Errorf("a viewer is offered %v", got.Tools)
	}
}
