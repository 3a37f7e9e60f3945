// Package mainjob is the conversation that the product exists for, written once so
// that it can be held on each runtime and with each build of the edge.
//
// It runs the built relay and the built edge, whose serial driver works simulated
// servos through a pseudo-terminal, and judges by what the servos and the model saw.
package mainjob

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/sim"
)

// What the user says.
const (
	lookAndDance = "look left and dance"
	askForSight  = "what is over there?"
	badNews      = "my plant has died"
	askForStory  = "tell me a long story"
	bargeIn      = "never mind the story"
	lookRight    = "now look right"
)

// Cues are the model's side of the conversation.
var Cues = model.Cues{
	lookAndDance: {
		{model.Call("reachy_move_head", `{"yaw":30}`)},
		{model.Call("reachy_dance", `{"dance_name":"nod"}`)},
		{model.Say("I looked left ", "and danced.")},
	},
	askForSight: {{model.Call("reachy_capture_image", `{}`)}, {model.Say("I see a green ball.")}},
	badNews:     {{model.Say("[emo", "tion:s", "ad] Oh no, ", "I am sorry.")}},
	askForStory: {{model.Say("Once upon a time. ", "There was a robot. "), model.Stall()}},
	bargeIn:     {{model.Say("All right, no story.")}},
	lookRight:   {{model.Call("reachy_move_head", `{"yaw":-30}`)}, {model.Say("My neck is stuck.")}},
}

// Run holds the conversation. The runtime settings must lead the relay to mind,
// which follows [Cues]. A launcher is as in [rig.EdgeOptions].
func Run(t *testing.T, mind *model.Server, runtime rig.Settings, launcher ...string) {
	RunOn(t, mind, rig.NewRelay(t, runtime), launcher...)
}

// RunOn is Run with a relay that is prepared, but not started.
func RunOn(t *testing.T, mind *model.Server, relay *rig.Relay, launcher ...string) {
	const token = "token-of-the-robot"
	relay.Configure(rig.Settings{rig.RobotChannel + "auth.token": token})
	relay.Start()
	c := conversation{T: t, mind: mind, bus: rig.StartBus(t), picture: filepath.Join(rig.TempDir(t), "picture.jpg")}
	c.edge = rig.StartEdge(t, rig.EdgeOptions{
		Relay: relay.URL, Bus: c.bus, Launcher: launcher,
		Args: []string{"--token", token, "--camera-command", "cat " + c.picture},
	})
	c.edge.Stderr.Await("Connected")

	c.movesAndDances()
	c.showsWhatItSees()
	c.speaksWithFeeling()
	c.yieldsToBargeIn()
	c.ownsUpToAJam()

	c.edge.Stop()
	if counts := c.bus.Counts(); c.bus.Torque() || counts.EEPROMWrites > 0 {
		t.Errorf("the edge left torque %v after %+v", c.bus.Torque(), counts)
	}
	relay.Stop()
}

// Each part of a conversation starts where the last one ended.
type conversation struct {
	*testing.T
	mind    *model.Server
	bus     *rig.Bus
	edge    *rig.Edge
	picture string // the file that the edge's camera reads
}

// say waits for the robot to answer with reply, and returns the model's latest request of that turn.
func (c conversation) say(text, reply string) *model.Request {
	c.Helper()
	c.edge.Type(text)
	c.edge.Stdout.Await(reply)
	for _, request := range slices.Backward(c.mind.Requests()) {
		if strings.Contains(request.UserText(), text) {
			return request
		}
	}
	c.Fatalf("the model never heard %q", text)
	return nil
}

func (c conversation) movesAndDances() {
	results := c.say(lookAndDance, "and danced.").Results()
	if len(results) != 2 || !strings.Contains(results[0], "success") || !strings.Contains(results[1], "success") {
		c.Fatalf("the model was told %q, want two successes", results)
	}
	c.edge.Eventually("the head to face left", func() bool { return (c.bus.Pose().Yaw - 30*hw.Degree).Abs() < 3*hw.Degree })
}

func (c conversation) showsWhatItSees() {
	view, err := c.bus.Capture(c.Context())
	rig.Check(c, err)
	rig.Check(c, os.WriteFile(c.picture, view, 0o600))
	images := c.say(askForSight, "green ball.").Images()
	if want := "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(view); !slices.Equal(images, []string{want}) {
		c.Errorf("the model got the pictures %.60q, want the camera's one", images)
	}
}

func (c conversation) speaksWithFeeling() {
	// Of all that happens here, only sadness lets the antennas hang this low.
	wilted := make(chan struct{}, 1)
	c.bus.OnGoal(func(hw.Joints) {
		if len(wilted) == 0 && c.bus.Pose().LeftAntenna > 70*hw.Degree {
			wilted <- struct{}{}
		}
	})
	defer c.bus.OnGoal(nil)
	c.say(badNews, "I am sorry.")
	c.edge.Eventually("the antennas to wilt", func() bool { return len(wilted) > 0 })
	if said := c.edge.Stdout.String(); strings.Contains(said, "[emo") || strings.Contains(said, "tion:s") {
		c.Errorf("the emotion's tag was spoken: %q", said)
	}
}

func (c conversation) yieldsToBargeIn() {
	story := c.say(askForStory, "Once upon a time.")
	c.say(bargeIn, "no story.")
	c.edge.Eventually("the story's request to be cancelled", func() bool {
		select {
		case <-story.Cancelled():
			return true
		default:
			return false
		}
	})
}

func (c conversation) ownsUpToAJam() {
	c.bus.Inject(mini.Leg1, sim.Jam)
	defer c.bus.Inject(mini.Leg1, sim.Healthy)
	results := c.say(lookRight, "is stuck.").Results()
	if len(results) != 1 || !strings.Contains(results[0], "error") || strings.Contains(results[0], "success") {
		c.Errorf("the model was told %q of a move with a jammed leg", results)
	}
	c.Logf("with a jammed leg the model was told %s", results)
}
