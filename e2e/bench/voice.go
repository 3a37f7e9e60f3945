package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/edge/voice/hearing"
	"github.com/reachylink/reachy-link/edge/voice/voicetest"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
)

const endOfTurn = 600 * time.Millisecond

// voiceTurns times the edge's own share of a turn. Its engines answer at once over
// HTTP, and its microphone and speaker are pipes to a simulated room.
func voiceTurns(t *trial) {
	room, ends := voicetest.NewRoom(), make(chan time.Time, 1)
	var goals goalWatch
	var restless atomic.Bool
	edge := startInRoom(t, room, func() {
		if _, changed := goals.reset(); !changed.IsZero() {
			restless.Store(true)
		}
		ends <- time.Now()
	})
	edge.bus.OnGoal(goals.see)
	edge.do("move_head", `{}`) // which waits until it is awake

	share, withoutVoice := restingShares(t, edge)

	var sent, thinking, audible, silent []time.Duration
	for turn := range t.size(8) + 1 {
		spoke := time.Now()
		room.Make(voicetest.Speech(120, 2*time.Second))
		time.Sleep(2400 * time.Millisecond)
		goals.reset() // the listening attitude has settled
		receive[protocol.Message](edge)
		now, ended := time.Now(), <-ends
		sent = append(sent, now.Sub(ended))
		if _, last := room.Sounded(spoke); turn > 0 {
			silent = append(silent, last.Sub(spoke))
		}

		time.Sleep(300 * time.Millisecond)
		_, moved := goals.reset()
		thinking = append(thinking, moved.Sub(ended))
		run := fmt.Sprint("run", turn)
		edge.send(protocol.StreamStart{RunID: run})
		edge.send(protocol.StreamDelta{RunID: run, Text: "Here is "})
		asked := time.Now()
		edge.send(protocol.StreamDelta{RunID: run, Text: "the answer."})
		edge.send(protocol.StreamEnd{RunID: run})
		time.Sleep(500*time.Millisecond + rand.N(20*time.Millisecond))
		first, _ := room.Sounded(asked)
		if audible = append(audible, first.Sub(asked)); first.IsZero() || thinking[turn] < 0 || restless.Load() {
			t.Fatalf("the edge did not speak, or did not move from rest")
		}
	}
	for _, row := range []struct {
		measure string
		times   []time.Duration
		atMost  float64
	}{
		{"End of turn detected to message sent", sent, 10},
		{"A phrase's last delta to its first audio written", audible, 10},
		{"End of turn to the thinking attitude on the bus", thinking, 50},
		{"Speech over the reply to silence, buffered audio included", silent, 150},
	} {
		t.report(milliseconds(quantile(row.times, 0.5)), figure{measure: row.measure + ", p50", unit: " ms", atMost: row.atMost})
	}
	t.report(share-withoutVoice, figure{measure: "Share of a core added by listening in a quiet room", unit: "%", atMost: 2})
	t.report(share, figure{measure: "Whole edge's share then, with the motors awake", unit: "%"})
	t.report(residentMiB(t, edge.Process), figure{
		measure: "Edge memory, moving, listening and speaking", unit: " MiB", baseline: "daemon alone 129 MiB", atMost: 20,
	})
}

// restingShares returns the percent of a core that an awake edge takes, and that one with no voice takes beside it.
func restingShares(t *trial, edge *commanded) (share, withoutVoice float64) {
	deaf := startCommanded(t)
	defer deaf.Kill()
	deaf.do("move_head", `{}`)
	start, cpu, deafCPU := time.Now(), cpuTime(t, edge.Process), cpuTime(t, deaf.Process)
	for range 4 {
		time.Sleep(4 * time.Second)
		edge.do("status", `{}`) // which also answers their pings
		deaf.do("status", `{}`)
	}
	percent := 100 / time.Since(start).Seconds()
	return percent * (cpuTime(t, edge.Process) - cpu).Seconds(), percent * (cpuTime(t, deaf.Process) - deafCPU).Seconds()
}

// instantEngine returns the address of a recogniser and a voice that answer at once.
func instantEngine(t *trial) string {
	answer := pcm.WAV(voicetest.Speech(210, 3*time.Second))
	return rig.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); strings.HasSuffix(r.URL.Path, speech.SynthesisPath) {
			_, _ = w.Write(answer)
		} else {
			_, _ = io.WriteString(w, `{"text":"Tell me more."}`)
		}
	}))
}

// startInRoom calls turnEnds just before the edge is given the frame that ends a turn.
func startInRoom(t *trial, room *voicetest.Room, turnEnds func()) *commanded {
	engine := map[string]string{"url": instantEngine(t)}
	dir := rig.TempDir(t)
	pipe := func(name string) *os.File {
		rig.Check(t, syscall.Mkfifo(filepath.Join(dir, name), 0o600))
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDWR, 0)
		rig.Check(t, err)
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	microphone, speaker := pipe("microphone"), pipe("speaker")
	settings, err := json.Marshal(map[string]any{"voice": map[string]any{
		"transcription": engine, "synthesis": engine, "echoCancellation": true, "endOfTurnMs": endOfTurn.Milliseconds(),
		"microphone": []string{"cat", microphone.Name()}, "speaker": []string{"cp", "/dev/stdin", speaker.Name()},
	}})
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(filepath.Join(dir, "edge.json5"), settings, 0o600))

	// Both end when their pipes are closed.
	go func() { _ = room.Play(speaker) }()
	go func() {
		_ = room.Record(context.Background(), turnWatch{microphone, hearing.NewDetector(endOfTurn), turnEnds})
	}()
	return startCommanded(t, "--voice", "--config", filepath.Join(dir, "edge.json5"))
}

// A turnWatch passes frames on, and knows from a detector like the edge's which one ends a turn.
type turnWatch struct {
	io.Writer
	detector *hearing.Detector
	turnEnds func()
}

func (w turnWatch) Write(frame []byte) (int, error) {
	samples := make([]int16, len(frame)/2)
	if _, err := binary.Decode(frame, binary.LittleEndian, samples); err != nil {
		return 0, err
	}
	if event, _ := w.detector.Hear(samples, false); event == hearing.Ended {
		w.turnEnds()
	}
	return w.Writer.Write(frame)
}
