//go:build real

// Package voice tests the built programs with the real ALSA tools and speech programs.
package voice

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/edge/voice/voicetest"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
)

// asoundrc gives files the names that the robot's daemon gives its sound card.
const asoundrc = `
pcm.reachymini_audio_src { type file slave.pcm null file /dev/null infile %q format raw }
pcm.reachymini_audio_sink { type file slave.pcm null file %q format raw }
`

// A robot is an edge whose arecord hears a room, and whose aplay writes to a file.
type robot struct {
	*rig.Edge
	t      *testing.T
	room   *voicetest.Room
	played string
	relay  string
}

func startRobot(t *testing.T, relay *rig.Relay, args ...string) *robot {
	edge := rig.NewEdge(t, rig.EdgeOptions{Relay: relay.URL, Args: append(args, "--voice")})
	r := &robot{Edge: edge, t: t, relay: relay.URL, room: voicetest.NewRoom(), played: filepath.Join(edge.Home, "played.raw")}
	heard := filepath.Join(edge.Home, "heard.raw")
	rig.Check(t, syscall.Mkfifo(heard, 0o600))
	rig.Check(t, os.WriteFile(filepath.Join(edge.Home, ".asoundrc"), fmt.Appendf(nil, asoundrc, heard, r.played), 0o600))
	air, err := os.OpenFile(heard, os.O_RDWR, 0)
	rig.Check(t, err)
	context.AfterFunc(t.Context(), func() { _ = air.Close() })
	go func() { _ = r.room.Record(t.Context(), air) }()
	edge.Start()
	edge.Stderr.Await("Connected")
	return r
}

func spoken(t *testing.T, voice, text string) []int16 {
	t.Helper()
	settings := speech.Config{Synthesis: speech.Synthesis{Engine: speech.Engine{Program: speech.Flite}, Voice: voice}}
	sound, err := speech.Collect(t.Context(), settings.Synthesizer(), text, settings.Languages.Of(text))
	rig.Check(t, err)
	return sound
}

// awaitSpeech waits until every sample that flite makes of text has come out of aplay.
func (r *robot) awaitSpeech(text string) {
	r.t.Helper()
	sounding := func(sound []int16) string {
		return string(pcm.AppendBytes(nil, slices.DeleteFunc(sound, func(s int16) bool { return s == 0 })))
	}
	want := sounding(spoken(r.t, "rms", text))
	r.Eventually(fmt.Sprintf("aplay to play %q", text), func() bool { return strings.Contains(sounding(r.sound()), want) })
}

// sound is all that has come out of aplay.
func (r *robot) sound() (all []int16) {
	data, _ := os.ReadFile(r.played) // it may not exist yet
	rig.Check(r.t, pcm.DecodeAny(strings.NewReader(string(data)), func(samples []int16) error {
		all = append(all, samples...)
		return nil
	}))
	return all
}

type report struct {
	Position struct{ Yaw float64 }
	Parts    map[string]string
	Faults   []string
}

func (r *robot) status() (status report) {
	output, _ := r.Subcommand("status", "--json").Run()
	if err := json.Unmarshal([]byte(output), &status); err != nil {
		r.t.Fatalf("%v in %s", err, output)
	}
	return status
}

func (r *robot) looksLeftWhenAsked(wantStatus string) {
	r.t.Helper()
	r.Stderr.Await(wantStatus)
	// Without the wake word, neither of these may move it.
	r.room.Make(slices.Concat(spoken(r.t, "slt", "look right"), make([]int16, pcm.Rate),
		spoken(r.t, "slt", "what is the weather like today"), make([]int16, pcm.Rate), spoken(r.t, "rms", "hey reachy, look left")))
	if before := r.Stdout.Await("I looked left."); strings.Count(before, "reachy:") != 1 {
		r.t.Errorf("it answered more than the one command: %q", before)
	}
	r.awaitSpeech("I looked left.")
	if status := r.status(); status.Position.Yaw < 25 || len(status.Faults) > 0 || !strings.Contains(status.Parts["voice"], "full duplex") {
		r.t.Errorf("the status is %+v", status)
	}
}

func TestWithNothingConfiguredItHearsMovesAndAnswers(t *testing.T) {
	t.Parallel()
	r := startRobot(t, rig.StartRelay(t))
	r.looksLeftWhenAsked(`through pocketsphinx; speaks through flite`)
}

func TestARobotInheritsTheRelaysEnginesAndSaysWhenTheyAreGone(t *testing.T) {
	t.Parallel()
	relay := rig.StartRelay(t, rig.Settings{
		rig.RobotChannel + "auth.token":      "a token for the robots",
		"relay.speech.transcription.program": "pocketsphinx",
		"relay.speech.synthesis.program":     "flite",
	})
	r := startRobot(t, relay, "--token", "a token for the robots")
	r.looksLeftWhenAsked(`through the relay; speaks through the relay`)
	relay.Kill()
	r.awaitSpeech("I can't reach my server. I'll keep trying.")
}

func TestTheEdgesDoctorTriesTheRealDevices(t *testing.T) {
	t.Parallel()
	r := startRobot(t, rig.StartRelay(t))
	r.Stop()
	doctor := r.Subcommand("doctor", "--backend", "serial", "--serial-port", rig.StartBus(t).Port, "--relay", r.relay)
	if output, _ := doctor.Run(); !strings.Contains(output, "hears the room at") || !strings.Contains(output, "takes sound") {
		t.Errorf("the doctor found:\n%s", output)
	}
}
