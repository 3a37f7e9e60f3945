//go:build unix

package camera

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"os"
	"slices"
	"testing"
)

// Like the real ones, these stand-ins fail while another has the camera.
const (
	claimCamera = "#!/bin/sh\nif kill -0 \"$(cat holder)\"; then echo busy >&2; exit 1; fi; echo $$ >holder\n"
	rpicamVid   = claimCamera + `case "$*" in *yuv420*) while cat frame; do sleep 0.02; done;; esac; cat video; exec sleep 600`
)

func TestAnEyeOnRPiCamGivesWayToPicturesAndVideo(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	var picture bytes.Buffer
	const pixels = glanceWidth * rawHeight
	err := errors.Join(
		jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 36)), nil),
		os.WriteFile("picture", picture.Bytes(), 0o600),
		os.WriteFile("frame", append(bytes.Repeat([]byte{200}, pixels), make([]byte, pixels/2)...), 0o600),
		os.WriteFile("video", slices.Concat(sps, pps, keySlice), 0o600),
		os.WriteFile("rpicam-jpeg", []byte(claimCamera+"cat picture"), 0o700),
		os.WriteFile("rpicam-vid", []byte(rpicamVid), 0o700),
	)
	if err != nil {
		t.Fatal(err)
	}
	still, _ := RPiCam()
	live := NewLive(still, EncoderFor(still, 1000))
	eye := live.Eye()
	defer eye.Close()
	glance := func(want error) {
		t.Helper()
		eye.next = eye.next.Add(-rawPause)
		if grey, err := eye.Glance(t.Context()); !errors.Is(err, want) || err == nil && bytes.Count(grey.Pix, []byte{200}) != pixels {
			t.Fatalf("got %v, want %v and a whole frame", err, want)
		}
	}
	glance(nil)
	glance(nil)
	if _, err := live.Capture(t.Context()); err != nil {
		t.Fatal(err)
	}
	glance(ErrInUse)
	glance(nil)

	ctx, stop := context.WithCancel(t.Context())
	frames, ended := make(chan struct{}, 10), make(chan error, 1)
	go func() { ended <- live.Stream(ctx, func([]byte) { frames <- struct{}{} }) }()
	select {
	case <-frames:
	case err := <-ended:
		t.Fatal(err)
	}
	glance(ErrInUse)
	glance(ErrInUse)
	if stop(); !errors.Is(<-ended, context.Canceled) {
		t.Error("the video did not last until it was stopped")
	}
	glance(nil)
}
