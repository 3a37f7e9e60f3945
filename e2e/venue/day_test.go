package venue_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/edge"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/face"
	"github.com/reachylink/reachy-link/edge/voice/voicetest"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/sim"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/internal/speech"
)

var sentence = voicetest.Speech(120, time.Second)

// A gallery is a real edge on a simulated body. Its camera, cascade and speech engines are stand-ins.
type gallery struct {
	*site
	state     string
	body      *sim.Sim
	room      *voicetest.Room
	switchOff func()

	picture []byte
	visitor atomic.Bool
	words   atomic.Pointer[string]
	spoken  []string // under the site's lock
}

func (g *gallery) Capture(context.Context) ([]byte, error) { return g.picture, nil }

func (g *gallery) find(*image.Gray, face.Face) []face.Face {
	if g.visitor.Load() {
		return []face.Face{{Size: 0.1}}
	}
	return nil
}

func (g *gallery) transcribe(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	_ = json.NewEncoder(w).Encode(speech.Transcript{Text: g.words.Load()})
}

func (g *gallery) synthesize(w http.ResponseWriter, r *http.Request) {
	var request speech.SynthesisRequest
	_ = json.NewDecoder(r.Body).Decode(&request) // an empty one fails the test
	g.mu.Lock()
	if !strings.Contains(request.Input, "reach my server") { // which the edge has made in advance, and only keeps
		g.spoken = append(g.spoken, request.Voice+": "+request.Input)
	}
	g.mu.Unlock()
	_, _ = w.Write(pcm.WAV(sentence))
}

func (g *gallery) switchOn() {
	c := config.Default()
	c.Relay, c.Token = "ws://"+robotsAddress+"/desktop-robot", "shared"
	c.StateDir, c.Gestures, c.RecordedMoves = settings.Path(g.state), settings.Path(g.TempDir()), ""
	c.Voice.EchoCancellation = new(true)
	g.body, g.room = sim.New(), voicetest.NewRoom()
	ctx, cancel := context.WithCancel(context.Background())
	e, err := edge.Open(ctx, edge.Options{
		Config: &c, Log: g.logger(), Faces: g.find, Dialer: websocket.Dialer{NetDialContext: g.to(robotsAddress)},
		Hardware: edge.Hardware{
			Recorder: g.room.Microphone(), Player: g.room.Speaker(),
			Open: func(context.Context, *config.Config, *log.Logger) (hw.Robot, error) {
				robot := g.body.Robot()
				robot.Camera = g
				return robot, nil
			},
		},
	})
	rig.Check(g, err)
	served := make(chan error)
	go func() { served <- e.Serve(ctx) }()
	g.switchOff = sync.OnceFunc(func() {
		cancel()
		rig.Check(g, <-served)
		rig.Check(g, e.Robot.Body.Close())
	})
	time.Sleep(5 * time.Second)
}

// say has somebody speak, and waits for any answer.
func (g *gallery) say(words string) {
	g.words.Store(&words)
	g.room.Make(sentence)
	time.Sleep(6 * time.Second)
}

func (g *gallery) visit(questions ...string) {
	g.visitor.Store(true)
	time.Sleep(4 * time.Second)
	for _, question := range questions {
		g.say(question)
	}
	g.visitor.Store(false)
	time.Sleep(7 * time.Second)
}

// said checks all that the robot has spoken since it was last asked.
func (g *gallery) said(want ...string) {
	g.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Equal(g.spoken, want) {
		g.Errorf("at %s it has said %q, want %q", time.Now().In(tokyo).Format(time.TimeOnly), g.spoken, want)
	}
	g.spoken = nil
}

var (
	tokyo = time.FixedZone("Tokyo", 9*60*60)
	// The edge's loops cost real time for each fake minute in which it is switched on, so the hours are short unless asked for.
	openFor = flag.Duration("open", 11*time.Minute, "how long the simulated day's opening hours last")
)

func TestADayInAGallery(t *testing.T) {
	opening := time.Date(2000, 1, 1, 10, 0, 0, 0, tokyo)
	closing := opening.Add(*openFor)
	until := func(moment time.Time) { time.Sleep(time.Until(moment)) }
	rules := fmt.Sprintf(`{"@gallery": {
		openingHours: "10:00-%[1]s", quietHours: "%[1]s-10:00", webhook: %[2]q, persona: "guide", voice: "nova", tools: ["*"],
		listen: "face", greeting: "Welcome!", forgetVisitors: true, leaveAfterMs: 4000, remindersAndTasks: false, actions: ["move_head"],
	}}`, closing.Format("15:04"), webhook)
	script := model.Cues{
		"":       {{model.Say("Indeed.")}},
		"remind": {{model.Call("cron", `{}`)}, {model.Say("I cannot.")}},
		"dance":  {{model.Call("reachy_dance", `{"dance_name":"lobster"}`)}, {model.Say("Not here.")}},
	}.Script

	t.Setenv("PATH", "") // or this computer's own speech engines would be found
	withSite(t, rules, script, func(s *site) {
		var picture bytes.Buffer
		rig.Check(s, jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)), nil))
		g := &gallery{site: s, state: s.TempDir(), picture: picture.Bytes()}
		s.world.HandleFunc("speech.test/v1"+speech.TranscriptionPath, g.transcribe)
		s.world.HandleFunc("speech.test/v1"+speech.SynthesisPath, g.synthesize)
		http.DefaultClient.Transport = &http.Transport{DialContext: s.to("outside"), DisableKeepAlives: true}
		defer func() { http.DefaultClient.Transport = nil }()

		// It is set up at nine, and then is off until just before opening, which is no trouble.
		g.switchOn()
		defer func() { g.switchOff() }()
		var robots []struct{ ID, Name string }
		rig.Check(s, json.Unmarshal([]byte(s.call("GET", "/robots", "")), &robots))
		s.call("PUT", "/robots/"+robots[0].ID+"/groups", `{"groups":["gallery"]}`)
		time.Sleep(2 * time.Second)
		g.switchOff()
		until(opening.Add(-30 * time.Second))
		g.switchOn()
		g.visit("is anybody there")
		g.said()

		until(opening.Add(10 * time.Second))
		g.say("a voice from the next room")
		g.said()
		g.visit("my name is Ada", "remind me of lunch")
		g.said("nova: Welcome!", "nova: Indeed.", "nova: I cannot.")
		if s.has(s.asked().Results()[0], "no tool"); !s.asked().Mentions("Ada") {
			s.Error("it forgot Ada while she was there")
		}
		g.visit("please dance")
		g.said("nova: Welcome!", "nova: Not here.")
		if s.has(s.asked().Results()[0], "no tool"); s.asked().Mentions("Ada") {
			s.Error("it remembered Ada for the next visitor")
		}

		// The fault: its plug is pulled, and the relay restarts meanwhile.
		g.switchOff()
		time.Sleep(150 * time.Second)
		s.restart()
		until(opening.Add(5 * time.Minute))
		g.switchOn()
		g.visit("what did I miss")
		g.said("nova: Welcome!", "nova: Indeed.")

		until(closing.Add(10 * time.Second))
		if g.visit("are you still open"); g.body.Torque() {
			s.Error("it is awake after closing")
		}
		g.switchOff()
		until(opening.Add(23 * time.Hour))
		g.said()
		s.alerted(robots[0].Name+" is offline in opening hours.", robots[0].Name+" is back online.")
		s.has(s.call("GET", "/usage", ""), `{"2000-01-01":{"turns":4,"visitors":3}}`)
	})
}
