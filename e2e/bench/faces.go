package main

import (
	"image"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/edge/face/facetest"
)

// faceTracking measures the edge on a stand-in for rpicam-vid, in a scene that is full of detail.
func faceTracking(t *trial) {
	_, portrait, err := facetest.Load()
	rig.Check(t, err)
	var frame atomic.Pointer[[]byte]
	frame.Store(clutter(portrait, false))
	serveRawFrames(t, &frame)
	edge := startCommanded(t)
	edge.do("wake", `{}`)
	share := func() float64 {
		start, cpu := time.Now(), cpuTime(t, edge.Process)
		for range 2 {
			time.Sleep(4 * time.Second)
			edge.do("status", `{}`) // which also answers its pings
		}
		return 100 * (cpuTime(t, edge.Process) - cpu).Seconds() / time.Since(start).Seconds()
	}
	off := share()
	edge.do("follow_faces", `{"enabled":true}`)
	t.report(share()-off, figure{measure: "Share of a core added by looking for a face", unit: "%", atMost: 10})
	if yaw := edge.bus.Pose().Yaw.Degrees(); math.Abs(yaw) > 2 {
		t.Fatalf("the head turned %.0f° to nobody", yaw)
	}
	frame.Store(clutter(portrait, true))
	t.report(share()-off, figure{measure: "Share of a core added by following one", unit: "%", atMost: 10})
	if edge.bus.Pose().Yaw.Degrees() < 10 {
		t.Fatalf("the head did not turn to the face")
	}
	t.report(residentMiB(t, edge.Process), figure{measure: "Edge memory while following, voice off", unit: " MiB"})
}

// clutter returns a YUV frame that is tiled with a portrait lying on its side, and may have it
// upright a little to the left of the middle.
func clutter(portrait image.Image, withFace bool) *[]byte {
	const width, height, shrink = 512, 288, 5
	frame, size := make([]byte, width*height*3/2), portrait.Bounds().Size()
	upright := image.Rectangle{Max: size.Div(shrink)}.Add(image.Pt(200, 104))
	for y := range height {
		for x := range width {
			from := image.Pt(3*y%size.X, 3*x%size.Y)
			if at := image.Pt(x, y); withFace && at.In(upright) {
				from = at.Sub(upright.Min).Mul(shrink)
			}
			_, green, _, _ := portrait.At(from.X, from.Y).RGBA()
			frame[y*width+x] = byte(green >> 8)
		}
	}
	return &frame
}

// serveRawFrames has the programs started from now on find an rpicam-vid that gives ten frames a second.
func serveRawFrames(t *trial, frame *atomic.Pointer[[]byte]) {
	dir, path := rig.TempDir(t), os.Getenv("PATH")
	rig.Check(t, syscall.Mkfifo(filepath.Join(dir, "frames"), 0o600))
	pipe, err := os.OpenFile(filepath.Join(dir, "frames"), os.O_RDWR, 0)
	rig.Check(t, err)
	for _, name := range []string{"rpicam-vid", "rpicam-jpeg"} {
		rig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nexec cat \"${0%/*}/frames\"\n"), 0o700))
	}
	rig.Check(t, os.Setenv("PATH", dir+":"+path))
	t.Cleanup(func() { _, _ = pipe.Close(), os.Setenv("PATH", path) })
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			if _, err := pipe.Write(*frame.Load()); err != nil {
				return
			}
		}
	}()
}
