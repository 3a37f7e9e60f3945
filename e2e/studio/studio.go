// Package studio is a relay, a simulated robot with ffmpeg for its camera and microphone, and
// a browser to watch it in. It needs scripts/peers/video.sh and chromium.sh.
package studio

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
)

const (
	// Name is the robot's.
	Name = "mini"
	// Hertz is the pitch of what its microphone hears.
	Hertz = 660
	// FFmpeg starts a command line.
	FFmpeg = "ffmpeg -nostdin -loglevel error "
	// X264 ends one, so that it writes what a robot's encoder would.
	X264 = " -pix_fmt yuv420p -c:v libx264 -preset ultrafast -tune zerolatency -profile:v baseline -threads 1 -f h264 -"
)

// A Studio has one robot, which is awake.
type Studio struct {
	Relay   *rig.Relay
	Edge    *rig.Edge
	Browser *browser.Browser
	// Speaker is the file of the samples that the robot has played.
	Speaker string

	t     rig.T
	token string
}

// Start starts it all. The settings and flags are the edge's.
func Start(t rig.T, settings rig.Settings, flags ...string) *Studio {
	t.Helper()
	relay := rig.StartRelay(t)
	return StartAcross(t, relay, relay, settings, flags...)
}

// StartAcross is Start with the robot on one relay of a cluster, and operators on the Studio's.
func StartAcross(t rig.T, robots, operators *rig.Relay, settings rig.Settings, flags ...string) *Studio {
	t.Helper()
	s := &Studio{Relay: operators, t: t}
	dir := rig.TempDir(t)
	file := filepath.Join(dir, "edge.json5")
	s.Speaker = filepath.Join(dir, "speaker")
	rig.WriteSettings(t, file, rig.Settings{
		"voice.microphone": strings.Fields(fmt.Sprintf("%s -re -f lavfi -i sine=%d:sample_rate=16000:samples_per_frame=320 -f s16le -", FFmpeg, Hertz)),
		"voice.speaker":    []string{"sh", "-c", "cat >>" + s.Speaker},
	}, settings)
	s.Edge = rig.NewEdge(t, rig.EdgeOptions{Relay: robots.URL, Args: append([]string{"--config", file}, flags...)})
	rig.Check(t, os.MkdirAll(s.Edge.StateDir, 0o700))
	rig.Check(t, os.WriteFile(filepath.Join(s.Edge.StateDir, "session-id"), []byte(Name), 0o600))
	s.Edge.Start()
	t.Cleanup(func() {
		if s.Edge.Running() {
			s.Edge.Stop() // which ends its encoder too
		}
	})
	s.Browser = browser.Start(t, chromedp.Flag("use-fake-ui-for-media-stream", true), chromedp.Flag("use-fake-device-for-media-stream", true))
	s.Edge.Stderr.Await("Connected")
	s.token = s.Relay.AddOperator("auditor", "--role", "admin")
	s.Relay.Eventually("it to list the robot", func() bool { return strings.Contains(s.Get("/api/robots"), `"online":true`) })
	s.Do("wake")
	return s
}

// Do runs an action through the relay, and returns its result as JSON.
func (s *Studio) Do(args ...string) string {
	s.t.Helper()
	return s.command(append([]string{"robots", "do", Name, "--json"}, args...)...)
}

func (s *Studio) command(args ...string) string {
	s.t.Helper()
	return s.Relay.Subcommand(args...).Succeed()
}

// SignIn opens the fleet's page as a new operator.
func (s *Studio) SignIn(name, role string) *browser.Page {
	s.t.Helper()
	s.Relay.AddOperator(name, "--role", role)
	page := s.Browser.Open(s.t, s.command("operators", "link", name))
	page.See("a", Name)
	return page
}

// Watch opens the robot's page as a new operator.
func (s *Studio) Watch(name, role string) *browser.Page {
	s.t.Helper()
	page := s.SignIn(name, role)
	page.Click("a", Name)
	return page
}

// Get asks the relay as an admin.
func (s *Studio) Get(path string) string {
	s.t.Helper()
	_, body := rig.Request(s.t, http.MethodGet, s.Relay.Console+path, s.token, "")
	return string(body)
}

// Uploaded returns how many bytes of media the relay has had from the robot.
func (s *Studio) Uploaded() float64 {
	s.t.Helper()
	match := regexp.MustCompile(`(?m)^reachy_media_received_bytes_total (.*)`).FindStringSubmatch(s.Get("/metrics"))
	if match == nil {
		s.t.Fatalf("the relay does not count media")
	}
	bytes, err := strconv.ParseFloat(match[1], 64)
	rig.Check(s.t, err)
	return bytes
}
