//go:build real

// Package camera_test takes pictures from a real GStreamer unixfdsink, the element behind the
// daemon's camera socket.
package camera_test

import (
	"bytes"
	"image/color"
	"image/jpeg"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/hw/camera"
)

var (
	orange = color.RGBA{R: 240, G: 120, B: 20}
	teal   = color.RGBA{R: 20, G: 160, B: 170}
	small  = shape{"BGR", 320, 180, "sRGB", 0}
)

func showing(t *testing.T, shape shape) *sink {
	t.Helper()
	s := newSink(t)
	frame := s.draw(shape, orange, teal)
	s.start()
	s.show(frame)
	return s
}

func wantPicture(t *testing.T, data []byte, err error, width, height int, left, right color.RGBA) {
	t.Helper()
	if err != nil {
		t.Error(err)
		return
	}
	picture, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		t.Error(err)
		return
	}
	if size := picture.Bounds().Size(); size.X != width || size.Y != height {
		t.Errorf("the picture is %v, want (%d,%d)", size, width, height)
	}
	// A wrong stride would slant the edge between the halves, and a wrong matrix shift a colour by 8 or more.
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 4 }
	for _, y := range []int{0, height / 3, height - 1} {
		for x, want := range map[int]color.RGBA{0: left, width/2 - 20: left, width/2 + 20: right, width - 1: right} {
			got := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
			if !near(got.R, want.R) || !near(got.G, want.G) || !near(got.B, want.B) {
				t.Errorf("(%d,%d) is %v, want %v", x, y, got, want)
			}
		}
	}
}

func TestFramesBecomePicturesInTrueColour(t *testing.T) {
	for name, c := range map[string]struct {
		shape  shape
		shrunk int
	}{
		"a Wireless's":         {shape{"YUY2", 1280, 720, "bt709", 0}, 1},
		"a Lite's":             {shape{"BGR", 1920, 1080, "sRGB", 0}, 2},
		"with rows rounded up": {shape{"BGR", 322, 180, "sRGB", 0}, 1},
		"with a stride":        {shape{"YUY2", 640, 480, "bt709", 256}, 1},
		"in BT.601":            {shape{"YUY2", 1280, 720, "bt601", 0}, 1},
		"in the full range":    {shape{"YUY2", 640, 480, "1:4:7:1", 0}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := showing(t, c.shape)
			data, err := s.Capture(t.Context())
			wantPicture(t, data, err, c.shape.width/c.shrunk, c.shape.height/c.shrunk, orange, teal)

			grey, err := camera.NewLive(s.Socket, nil).Eye().Glance(t.Context())
			rig.Check(t, err)
			width, last := grey.Rect.Dx(), grey.Rect.Dy()-1
			if left, right := grey.GrayAt(0, 0), grey.GrayAt(width-1, 0); width != min(c.shape.width, 512) || left == right ||
				grey.GrayAt(width/2-5, last) != left || grey.GrayAt(width/2+5, last) != right {
				t.Errorf("a glance is %v, and not in two halves of %v and %v", grey.Rect, left, right)
			}
		})
	}
}

func TestAnUnknownFormatIsNamed(t *testing.T) {
	s := showing(t, shape{"UYVY", 320, 180, "bt601", 0})
	if check := camera.Probe(t.Context(), s.Socket); check.OK || !strings.Contains(check.Detail, "UYVY") {
		t.Errorf("got %+v", check)
	}
}

func TestAPictureWaitsForACameraThatRestartsAndWarmsUp(t *testing.T) {
	s := showing(t, small)
	later := s.draw(small, teal, orange)
	data, err := s.Capture(t.Context())
	wantPicture(t, data, err, small.width, small.height, orange, teal)

	s.Kill() // which leaves a socket that refuses connections
	var capture sync.WaitGroup
	capture.Go(func() { data, err = s.Capture(t.Context()) })
	s.start()
	time.Sleep(800 * time.Millisecond)
	s.show(later)
	capture.Wait()
	wantPicture(t, data, err, small.width, small.height, teal, orange)
}

func TestManyPicturesLeaveNoFileOpenAndNoFrameHeld(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or finalizers would close what we forgot
	s := showing(t, small)
	files := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		rig.Check(t, err)
		return len(entries)
	}
	before := files()
	var takers sync.WaitGroup
	for range 4 {
		takers.Go(func() {
			for range 15 {
				data, err := s.Capture(t.Context())
				wantPicture(t, data, err, small.width, small.height, orange, teal)
			}
		})
	}
	takers.Wait()
	if now := files(); now > before {
		t.Errorf("%d files are open, and %d were", now, before)
	}
	// A real camera has only a few buffers, and stalls for everyone once they are all held.
	s.Eventually("the frames to come back", func() bool { return s.held.Load() <= 2 })
}
