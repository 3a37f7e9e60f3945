package main

import (
	"bytes"
	"fmt"
	"net"
	"time"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/e2e/studio"
)

const (
	filmWidth, filmHeight, filmRate = 640, 360, 30
	// The top of each raw frame has the low bits of the clock's milliseconds, as black and white squares.
	clockBits, clockSquare = 16, filmWidth / 16
)

// filmClock starts a robot whose encoder is fed raw frames that show when they were made.
func filmClock(t *trial, settings rig.Settings, flags ...string) *studio.Studio {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			encoder, err := listener.Accept()
			if err != nil {
				return
			}
			go feedClock(encoder)
		}
	}()
	settings["videoCommand"] = fmt.Sprintf(
		"exec %s -probesize 32 -f rawvideo -pix_fmt yuv420p -s %dx%d -r %d -i tcp://%s -g %d -b:v 1M %s",
		studio.FFmpeg, filmWidth, filmHeight, filmRate, listener.Addr(), filmRate, studio.X264)
	return studio.Start(t, settings, flags...)
}

func feedClock(encoder net.Conn) {
	defer encoder.Close()
	frame := bytes.Repeat([]byte{128}, filmWidth*filmHeight*3/2)
	for n, tick := 0, time.Tick(time.Second/filmRate); ; n++ {
		for i := clockSquare * filmWidth; i < filmWidth*filmHeight; i++ { // a pattern that keeps the encoder busy
			x, y := i%filmWidth+3*n, i/filmWidth+n
			frame[i] = byte((x*x + y*y) >> 8)
		}
		now := time.Now().UnixMilli()
		for i := range clockSquare * filmWidth {
			frame[i] = 16 + 219*byte(now>>(i%filmWidth/clockSquare)&1)
		}
		if _, err := encoder.Write(frame); err != nil {
			return
		}
		<-tick
	}
}

// openRobot loads the robot's page anew, and returns the seconds until it shows video.
func openRobot(page *browser.Page) float64 {
	browser.Eval[bool](page, fmt.Sprintf(`window.old = true, history.replaceState(null, "", %s.href), location.reload(), true`, browser.Find("a", studio.Name)))
	time.Sleep(2 * time.Second) // asking the page would slow it
	const mark = `performance.getEntriesByName("first video frame")[0]`
	page.Await("!window.old && " + mark)
	return browser.Eval[float64](page, mark+".startTime") / 1000
}

func videoDelay(t *trial) {
	s := filmClock(t, rig.Settings{})
	page := s.SignIn("first", "viewer")
	t.report(openRobot(page), figure{
		measure: "Opening the page to the first video frame, encoder not running", unit: " s", baseline: "Formant: up to 3 s", atMost: 0.5,
	})
	delays := browser.Eval[[]float64](page, fmt.Sprintf(`new Promise((done) => {
		const video = document.querySelector(".video video"), delays = [], end = Date.now() + 5000, bits = %d, square = %d;
		const canvas = new OffscreenCanvas(bits * square, square).getContext("2d", { willReadFrequently: true });
		video.requestVideoFrameCallback(function measure() {
			const now = Date.now();
			canvas.drawImage(video, 0, 0);
			const row = canvas.getImageData(0, square / 2, bits * square, 1).data;
			let made = 0;
			for (let bit = 0; bit < bits; bit++) made |= (row[4 * (bit + 0.5) * square] > 128) << bit;
			delays.push((now - made) %% 2 ** bits);
			if (now < end) video.requestVideoFrameCallback(measure);
			else done(delays);
		});
	})`, clockBits, clockSquare))
	t.report(quantile(delays, 0.5), figure{
		measure: "Raw frame to the browser through the relay, p50", unit: " ms", baseline: "Transitive: about 130 ms with its camera", atMost: 60,
	})
	t.report(quantile(delays, 0.95), figure{measure: "Raw frame to the browser through the relay, p95", unit: " ms"})
	t.report(openRobot(s.SignIn("second", "viewer")), figure{measure: "Opening the page to the first video frame, second viewer", unit: " s", atMost: 0.5})
}

// videoWithVoice has the edge do all at once: film, send its sound, listen, speak and dance.
func videoWithVoice(t *trial) {
	engine := instantEngine(t)
	s := filmClock(t, rig.Settings{"voice.transcription.url": engine, "voice.synthesis.url": engine}, "--voice")
	page := s.SignIn("ada", "viewer")
	openRobot(page)
	page.Click("button", "Listen")
	for start := time.Now(); time.Since(start) < 10*time.Second; {
		s.Relay.Subcommand("robots", "say", studio.Name, "Here is a dance.").Succeed()
		s.Do("dance", "dance_name=wiggle")
	}
	t.report(residentMiB(t, s.Edge.Process), figure{measure: "Edge memory with video and sound, moving, listening and speaking", unit: " MiB", atMost: 32})
}

// videoViewers runs the console's own connection many times in one page, as a page for each would
// measure only how many of them this machine can draw.
func videoViewers(t *trial) {
	const viewers, span = 20, 5 * time.Second
	s := filmClock(t, rig.Settings{})
	page := s.SignIn("ada", "viewer")
	const decoded = `Promise.all(peers.map(async (peer) => [...(await peer.getStats()).values()].find((s) => s.framesDecoded)?.framesDecoded ?? 0))`
	browser.Eval[bool](page, `window.peers = [], window.RTCPeerConnection = class extends RTCPeerConnection {
		constructor(settings) { super(settings); peers.push(this); }
	}, true`)
	watch := func(more int) (kilobits float64, keepingUp int) {
		for range more {
			browser.Eval[bool](page, fmt.Sprintf(`import(new URL("media.js", document.scripts[0].src)).then(({ Media }) => new Promise((done) =>
				new Media(%q, { status: (s) => s?.picture === "video" && done(true), picture() {}, track() {}, error() {} }).open()))`, studio.Name))
		}
		time.Sleep(span)
		start, bytes, before := time.Now(), s.Uploaded(), browser.Eval[[]int](page, decoded)
		time.Sleep(span)
		for i, frames := range browser.Eval[[]int](page, decoded)[:len(before)] {
			if float64(frames-before[i]) >= 0.9*filmRate*span.Seconds() {
				keepingUp++
			}
		}
		return (s.Uploaded() - bytes) * 8 / 1000 / time.Since(start).Seconds(), keepingUp
	}
	alone, _ := watch(1)
	crowded, keepingUp := watch(viewers - 1)
	t.report(float64(keepingUp), figure{measure: "Viewers of one robot that decode its video at full rate", baseline: "official relay: 1", atLeast: viewers})
	t.report(alone, figure{measure: "The robot's upload with 1 viewer", unit: " kb/s"})
	t.report(crowded, figure{measure: "The robot's upload with 20 viewers", unit: " kb/s"})
}
