package limits_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/release"
	"github.com/reachylink/reachy-link/protocol"
)

var edgeLimits = []limit{
	{"the edge's settings", runs(rig.EdgeProgram, "", "run", "--backend", "sim", "--config", "/dev/zero"), "1048576 bytes"},
	{"the heartbeat", edgeSettings("heartbeatMs:4001"), "100 to 4000"},
	{"the video's rate", edgeSettings("videoKbps:10001"), "100 to 10000"},
	{"the end of a turn", edgeSettings("voice:{endOfTurnMs:5001}"), "300 to 5000"},
	{"the quiet before an update", edgeSettings("update:{quietMs:3600001}"), "to 3600000"},
	{"an update's trial", edgeSettings("update:{trialMs:600001}"), "at most 600000"},
	{"a join code", runs(rig.EdgeProgram, "", "join", text(4*kib)), "join code"},
	{"a gesture's file", dances(`{steps:[` + strings.Repeat(" ", mib) + `]}`), "1048576 bytes"},
	{"a gesture's length", dances(`{steps:[{repeat:100,steps:[{seconds:1,yaw:1}]}]}`), "longer than 30s"},
	{"a gesture's repeats", dances(`{steps:[{repeat:1e9,steps:[{seconds:1,yaw:1}]}]}`), "1 to 100"},
	{"a camera command's picture", photographs("cat /dev/zero"), "16 MiB"},
	{"a frame for the edge", overfeedsEdge, "close 1009"},
	{"the edge's commands", overworksEdge, "64 commands"},
	{"a typed line", overtypesEdge, "over 32768"},
	{"a camera command's pixels", photographs(`printf '\377\330\377\300\0\13\10\377\377\377\377\1\1\21\0\377\332\0\10'`), "5000 pixels"},
	{"the gestures of a kind", learnsTooMany, "over 256 dances"},
	{"a recorded move's file", replays(strings.Repeat(" ", 16*mib+1)), "16 MiB"},
	{"a recorded move's values", replays(`{"set_target_data":` + list("{}", 15*mib) + "}"), "500000 values"},
	{"an encoder's frame", encodesEndlessly, "2 MiB"},
	{"a rule's text", ruled(protocol.Rules{Greeting: text(301)}), "300 characters"},
	{"a rule's list", ruled(protocol.Rules{Actions: make([]string, 300_000)}), "the limit is 128"},
	{"an update", offersAGiant, "the limit is 67108864"},
	{"replies waiting to be spoken", overtalksEdge(65, 1999), "Dropped the oldest reply"},
	{"phrases waiting to be spoken", overtalksEdge(1, 90_000), "limit=2000"},
	{"a synthesizer's sound", speaksEndlessly, "longer than 2m"},
}

func edgeSettings(values string) attempt {
	return runs(rig.EdgeProgram, "{"+values+"}", "run", "--backend", "sim", "--config", "input")
}

func dances(file string) attempt {
	return func(t *testing.T, _ *world) string {
		p := capped(t, rig.EdgeProgram, "do", "dance", "dance_name=mine", "--backend", "sim")
		write(t, filepath.Join(p.Home, ".config/reachy-link/gestures/dances/mine.json5"), file)
		return fails(t, p)
	}
}

// photographs goes through the doctor, which does not wait for the robot to wake.
func photographs(command string) attempt {
	return func(t *testing.T, _ *world) string {
		return fails(t, capped(t, rig.EdgeProgram, "doctor", "--backend", "sim", "--relay", nowhere(t), "--camera-command", command))
	}
}

func nowhere(t *testing.T) string { return "ws://" + rig.Loopback(rig.FreePort(t)) }

func learnsTooMany(t *testing.T, _ *world) string {
	p := capped(t, rig.EdgeProgram, "doctor", "--backend", "sim", "--relay", nowhere(t))
	for i := range 257 {
		write(t, filepath.Join(p.Home, fmt.Sprintf(".config/reachy-link/gestures/dances/d%d.json5", i)), `{steps:[{seconds:1,yaw:1}]}`)
	}
	return fails(t, p)
}

func replays(file string) attempt {
	return func(t *testing.T, _ *world) string {
		p := capped(t, rig.EdgeProgram, "do", "dance", "dance_name=mine", "--backend", "sim")
		library := filepath.Join(p.Home, ".cache/huggingface/hub/datasets--pollen-robotics--reachy-mini-dances-library")
		write(t, filepath.Join(library, "refs/main"), "only")
		write(t, filepath.Join(library, "snapshots/only/mine.json"), file)
		return fails(t, p)
	}
}

// edgeOnTheLine starts an edge, and welcomes it as its relay. Afterwards it must still answer.
func edgeOnTheLine(t *testing.T, prepare ...func(*rig.Edge)) (*rig.Edge, *websocket.Conn) {
	url, answer := switchboard(t)
	edge := rig.NewEdge(t, rig.EdgeOptions{Relay: url})
	for _, change := range prepare {
		change(edge)
	}
	edge.CapMemory(memoryCap)
	edge.Start()
	conn := answer(edge.Process)
	t.Cleanup(func() {
		if output, status := edge.Subcommand("status").Run(); status != 0 {
			t.Errorf("afterwards the edge's status is %.400s", output)
		}
	})
	send(t, conn, protocol.Welcome{Features: []protocol.Feature{protocol.FeatureMedia, protocol.FeatureRules, protocol.FeatureUpdate}})
	return edge, conn
}

func with(args ...string) func(*rig.Edge) {
	return func(edge *rig.Edge) { edge.Command = append(edge.Command, args...) }
}

// faults waits for the edge's status to have some text in it, and returns what follows.
func faults(edge *rig.Edge, text string) (rest string) {
	edge.Eventually("a fault", func() (found bool) {
		status, _ := edge.Subcommand("status").Run()
		_, rest, found = strings.Cut(status, text)
		return found
	})
	return rest
}

func encodesEndlessly(t *testing.T, _ *world) string {
	_, conn := edgeOnTheLine(t, with("--idle-motion", "--video-command", `printf '\0\0\0\1'; yes`))
	return again(1000, "noVideo", func(int) string {
		time.Sleep(100 * time.Millisecond) // while it wakes
		send(t, conn, protocol.MediaWant{WebRTC: true, Video: true})
		return until(conn, "media_state")
	})
}

func ruled(rules protocol.Rules) attempt {
	return func(t *testing.T, _ *world) string {
		edge, conn := edgeOnTheLine(t)
		send(t, conn, rules)
		return faults(edge, "were refused")
	}
}

// offersAGiant runs a copy of the edge as the service, with a release key beside it.
func offersAGiant(t *testing.T, _ *world) string {
	key, signature := signed(t, "reachy-edge-linux-"+runtime.GOARCH)
	_, conn := edgeOnTheLine(t, with("--service"), func(edge *rig.Edge) {
		installed := filepath.Join(edge.Home, "reachy-edge")
		rig.Check(t, exec.Command("cp", edge.Command[0], installed).Run())
		write(t, filepath.Join(edge.Home, release.KeyFile), key)
		edge.Command[0] = installed
	})
	send(t, conn, protocol.Update{CommandID: "u", Attempt: "a", Builds: []protocol.Build{{Signature: signature, Size: 64*mib + 1}}})
	return until(conn, "robot_result")
}

// voiced gives an edge a synthesizer, and stand-ins for the microphone and speaker.
func voiced(t *testing.T, synthesizer http.HandlerFunc) func(*rig.Edge) {
	return func(edge *rig.Edge) {
		file := filepath.Join(edge.Home, "edge.json5")
		rig.WriteSettings(t, file, rig.Settings{
			"microphone": false, "voice.speaker": []string{"dd", "of=/dev/null"}, "voice.synthesis.url": rig.Serve(t, synthesizer),
		})
		with("--voice", "--config", file)(edge)
	}
}

// overtalksEdge sends replies that its synthesizer never gets through, and returns its log.
func overtalksEdge(replies, phrases int) attempt {
	return func(t *testing.T, _ *world) string {
		edge, conn := edgeOnTheLine(t, voiced(t, hangs))
		for i := range replies {
			send(t, conn, protocol.StreamEnd{RunID: fmt.Sprint(protocol.PushedRunPrefix, i), FullText: strings.Repeat("And so on. ", phrases)})
		}
		edge.Stderr.Await("be spoken")
		edge.Stderr.Await("\n")
		return edge.Stderr.String()
	}
}

func speaksEndlessly(t *testing.T, _ *world) string {
	edge, conn := edgeOnTheLine(t, voiced(t, endless("audio/wav", string(pcm.StreamHeader()))))
	send(t, conn, protocol.StreamEnd{RunID: "r", FullText: "Hello."})
	return faults(edge, "the sound is")
}

func overfeedsEdge(t *testing.T, _ *world) string {
	_, conn := edgeOnTheLine(t)
	return overfeed(t, conn, mib, false)
}

func overworksEdge(t *testing.T, _ *world) string {
	_, conn := edgeOnTheLine(t)
	send(t, conn, protocol.StreamStart{RunID: "r"})
	go repeat(conn, func(i int) protocol.Frame {
		return protocol.RobotCommand{CommandID: fmt.Sprint("c", i), Action: "move_head", Params: []byte(`{"yaw":10,"duration":30}`)}
	})
	_, refusal, _ := strings.Cut(until(conn, "error"), "error")
	return refusal
}

func overtypesEdge(t *testing.T, _ *world) string {
	edge, _ := edgeOnTheLine(t)
	edge.Type(text(mib))
	edge.Stdout.Await("not sent")
	return edge.Stdout.Await(")")
}
