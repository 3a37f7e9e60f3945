//go:build real && linux

// Package media_test watches and hears a simulated robot in a real browser, through the built relay.
package media_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/e2e/studio"
	"github.com/reachylink/reachy-link/internal/pcm"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the panel")

func photograph(t *testing.T, page *browser.Page, name string) {
	t.Helper()
	if *screenshots == "" {
		return
	}
	for _, width := range []int64{390, 1360} {
		page.Do(chromedp.EmulateViewport(width, 860))
		rig.Check(t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, width)), browser.Run(page, chromedp.CaptureScreenshot()), 0o644))
	}
}

// filming has the robot film a moving pattern with an orange square in its corner. The rate is so
// low that the relay can keep minutes of it.
func filming(keyFrameEvery int) rig.Settings {
	return rig.Settings{"videoCommand": fmt.Sprintf("exec %s -re -f lavfi -i testsrc2=size=320x180:rate=5,drawbox=0:0:40:40:0xf07814:fill -b:v 80k -g %d -sc_threshold 0 %s",
		studio.FFmpeg, keyFrameEvery, studio.X264)}
}

// seeVideo waits until the page has decoded that many more frames of what the robot films.
func seeVideo(page *browser.Page, route string, frames int) {
	const video, decoded = `document.querySelector(".video.live video")`, `?.getVideoPlaybackQuality().totalVideoFrames`
	page.See(".route", route)
	page.Await(video + `?.videoWidth === 320`)
	before := browser.Eval[int](page, video+decoded+" ?? 0")
	page.Await(fmt.Sprintf("%s%s >= %d", video, decoded, before+frames))
	page.Await(`((video) => {
		const canvas = new OffscreenCanvas(320, 180).getContext("2d");
		if (video) canvas.drawImage(video, 0, 0);
		const [red, green, blue] = canvas.getImageData(20, 20, 1, 1).data;
		return Math.hypot(red - 0xf0, green - 0x78, blue - 0x14) < 25;
	})(` + video + ")")
}

// seePictures waits for the simulator's red ball, and then for another picture.
func seePictures(page *browser.Page) {
	const picture = `document.querySelector(".video img")`
	page.See(".route", "Pictures over WebSocket")
	page.Await(`((picture) => {
		if (picture.hidden || !picture.complete || !picture.naturalWidth) return false;
		const canvas = new OffscreenCanvas(16, 9).getContext("2d");
		canvas.drawImage(picture, 0, 0, 16, 9);
		return canvas.getImageData(0, 0, 16, 9).data.some((red, i, all) => i % 4 === 0 && red > 2 * all[i + 1]);
	})(` + picture + ")")
	page.Await(fmt.Sprintf("%s.src !== %q", picture, browser.Eval[string](page, picture+".src")))
}

// hear waits until the page plays the tone at the robot's microphone.
func hear(page *browser.Page) {
	page.Await(`((audio) => !audio.paused && !audio.muted)(document.querySelector(".video audio"))`)
	browser.Eval[bool](page, `{
		const context = new AudioContext({ sampleRate: 16000 });
		window.ear = new AnalyserNode(context, { fftSize: 1024 });
		context.createMediaStreamSource(document.querySelector(".video audio").srcObject).connect(ear);
		true
	}`)
	page.Await(fmt.Sprintf(`((levels) => {
		ear.getFloatFrequencyData(levels);
		const loudest = Math.max(...levels);
		return loudest > -45 && Math.abs(levels.indexOf(loudest) * 16000 / 1024 - %d) < 20;
	})(new Float32Array(512))`, studio.Hertz))
}

func status(s *studio.Studio) string {
	output, _ := s.Edge.Subcommand("do", "status").Run()
	return output
}

func TestTwoViewersSeeAndHearThroughTheRelay(t *testing.T) {
	s := studio.Start(t, filming(5))
	if s.Uploaded() != 0 {
		t.Error("the robot uploaded while nobody watched")
	}
	ada := s.Watch("ada", "operator")
	seeVideo(ada, "H.264 over", 10)
	ada.Click("button", "Listen")
	hear(ada)
	photograph(t, ada, "video")

	guest := s.SignIn("guest", "viewer")
	guest.Click("a", studio.Name)
	seeVideo(guest, "2 watching", 10)
	guest.Click("button", "Listen")
	hear(guest)
	guest.See("button:disabled", "Hold to talk")
	if refusal := browser.Eval[string](guest, `new Promise((done) => {
		const socket = new WebSocket("/api/robots/`+studio.Name+`/media");
		socket.onopen = () => socket.send('{"talk": true}');
		socket.onmessage = ({ data }) => /"error"|"talking"/.test(data) && (socket.close(), done(data));
	})`); !strings.Contains(refusal, "needs the role operator") {
		t.Errorf("a viewer who asks to talk is told %s", refusal)
	}
	if got := status(s); !strings.Contains(got, "an operator is watching; an operator is listening") {
		t.Errorf("the robot does not know that it is watched: %s", got)
	}
	if result := s.Do("capture_image"); !strings.Contains(result, "image/jpeg") {
		t.Errorf("no picture for the model: %.300s", result)
	}

	x, y := ada.Centre("button", "Hold to talk")
	ada.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	guest.See(".remark", "Ada is talking")
	rig.Eventually(t, "the browser's beep from the robot's speaker", func() (loud bool) {
		played, _ := os.ReadFile(s.Speaker) // missing until the first sound
		_ = pcm.DecodeAny(bytes.NewReader(played), func(samples []int16) error {
			loud = loud || pcm.Level(samples) > -40
			return nil
		})
		return loud
	})
	ada.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	ada.See(`button[aria-pressed="false"]`, "Hold to talk")

	ada.Close()
	guest.Close()
	rig.Eventually(t, "the robot to stop streaming", func() bool { return !strings.Contains(status(s), "an operator") })
	for _, want := range []entry{{"ada", "camera"}, {"ada", "listen"}, {"ada", "talk"}, {"ada", "talk_end"}, {"guest", "listen"}, {"guest", "camera_end"}} {
		rig.Eventually(t, fmt.Sprint(want, " in the audit log"), func() bool {
			var log []entry
			rig.Check(t, json.Unmarshal([]byte(s.Get("/api/audit")), &log))
			return slices.Contains(log, want)
		})
	}
}

type entry struct{ Operator, Action string }

// tcpOf matches what is sent to the relay's media port over TCP.
func tcpOf(s *studio.Studio) string { return fmt.Sprintf("tcp dport %d", s.Relay.MediaPort) }

func TestVideoFallsBackAndControlNeverStops(t *testing.T) {
	s := studio.Start(t, filming(5))
	drop(t, tcpOf(s)) // which could win on a machine that is slow enough
	page := s.Watch("ada", "operator")
	seeVideo(page, "H.264 over UDP", 5)

	drop(t, "meta l4proto udp")
	s.Do("move_head", "yaw=10")
	seeVideo(page, "H.264 over TCP", 10)
	page.Click("button", "Listen")
	hear(page)

	drop(t, "meta l4proto udp", tcpOf(s))
	s.Do("move_head", "yaw=0")
	seePictures(page)
	page.See(".remark", "has not reached the relay's media port")
	photograph(t, page, "pictures")
	s.Do("move_head", "yaw=-10")

	drop(t)
	seeVideo(page, "H.264 over", 5)
}

func TestAViewerSeesTheRobotOfAnotherRelay(t *testing.T) {
	redis := rig.NewRedis(t)
	redis.Start()
	node := []rig.Settings{redis.Store(), {rig.ChatChannel + "enabled": false}}
	robots := rig.StartRelay(t, node...)
	s := studio.StartAcross(t, robots, rig.StartRelay(t, node...), filming(5))
	page := s.Watch("ada", "operator")
	seeVideo(page, "H.264 over", 3)
	page.Click("button", "Listen")
	hear(page)

	// A browser with no WebRTC has no way to the robot's relay but through Redis.
	browser.Eval[bool](page, `window.RTCPeerConnection = undefined, location.hash = "#/", true`)
	page.Click("tr a", studio.Name)
	seePictures(page)
	page.Close()
	rig.Eventually(t, "the robot to stop streaming", func() bool { return !strings.Contains(status(s), "an operator") })
}

func TestALateViewerAndALossyPathNeedNoNewKeyFrame(t *testing.T) {
	s := studio.Start(t, filming(100_000))
	drop(t, tcpOf(s))
	page := s.Watch("ada", "viewer")
	seeVideo(page, "H.264 over UDP", 1)
	late := s.Watch("grace", "viewer")
	seeVideo(late, "2 watching", 1)
	late.Close()
	// Each frame has two packets and two legs to cross, so one frame in four loses one.
	drop(t, "meta l4proto udp numgen inc mod 15 == 0", tcpOf(s))
	seeVideo(page, "H.264 over UDP", 30)
}

func TestARobotWithNoEncoderSendsPicturesWhileAwake(t *testing.T) {
	s := studio.Start(t, nil)
	page := s.Watch("ada", "viewer")
	seePictures(page)
	page.See(".remark", "no H.264 encoder")

	s.Do("sleep")
	page.See(".notice", "The robot is asleep")
	page.Await(`document.querySelector(".video img").hidden`)
	photograph(t, page, "asleep")
	s.Do("wake")
	seePictures(page)

	s.Relay.Stop()
	s.Relay.Start()
	seePictures(page)
}

func TestForbiddenDevicesAreNeverOpened(t *testing.T) {
	opened := filepath.Join(t.TempDir(), "opened")
	s := studio.Start(t, rig.Settings{
		"camera": false, "microphone": false,
		"videoCommand": "touch " + opened, "cameraCommand": "touch " + opened, "voice.microphone": []string{"touch", opened},
	})
	page := s.Watch("ada", "admin")
	page.See(".notice", "settings forbid its camera")
	page.Click("button", "Listen")
	page.See(".remark", "settings forbid its microphone")
	if output, status := s.Edge.Subcommand("do", "capture_image").Run(); status == 0 {
		t.Errorf("a picture was taken: %.300s", output)
	}
	s.Edge.Subcommand("doctor").Run()
	if _, err := os.Stat(opened); err == nil || s.Uploaded() != 0 {
		t.Error("a forbidden device was used")
	}
}
