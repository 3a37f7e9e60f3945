package camera

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/backoff"
)

const (
	// previewSide bounds the pictures that stand in for video.
	previewSide = 640
	// previewPause is the least video between two previews that each interrupt it.
	previewPause = 5 * time.Second
)

var errInterrupted = errors.New("interrupted for a picture")

// Live is a camera that also gives video. Where the device serves one program at a time, the
// video pauses for each picture. It is safe for concurrent use.
type Live struct {
	still   hw.Camera
	encoder Encoder

	// device is held while a picture is taken, and keeps the encoder from starting.
	device    chan struct{}
	exclusive bool       // guarded by device
	raw       *rawStream // an Eye's; likewise
	streaming atomic.Bool

	mu        sync.Mutex
	interrupt func() // ends the running encoder, and waits for it
	pausedAt  time.Time
}

// NewLive joins a camera to its encoder. Either may be nil.
func NewLive(still hw.Camera, encoder Encoder) *Live {
	return &Live{still: still, encoder: encoder, device: make(chan struct{}, 1), exclusive: isRPiCam(still)}
}

// HasEncoder reports whether Stream can work.
func (l *Live) HasEncoder() bool { return l.encoder != nil }

// Stream gives take each picture of H.264, in Annex B form and starting with a key frame, until
// ctx ends or the encoder fails. Take must not keep the picture. Run one Stream at a time.
func (l *Live) Stream(ctx context.Context, take func(picture []byte)) error {
	if l.encoder == nil {
		return ErrNoEncoder
	}
	l.streaming.Store(true)
	defer l.streaming.Store(false)
	for {
		if err := l.claim(ctx, false); err != nil {
			return err
		}
		running, stop := context.WithCancelCause(ctx)
		ended := make(chan struct{})
		l.setInterrupt(func() { stop(errInterrupted); <-ended })
		<-l.device
		err := l.encoder.run(running, take)
		l.setInterrupt(nil)
		stop(nil)
		close(ended)
		if !errors.Is(err, errInterrupted) {
			return err
		}
	}
}

// claim takes the device, from an Eye if need be. A meek claim never costs the video a pause.
func (l *Live) claim(ctx context.Context, meek bool) error {
	select {
	case l.device <- struct{}{}:
		if meek && l.exclusive && l.streaming.Load() {
			<-l.device
			return ErrInUse
		}
		if l.raw != nil {
			l.raw.end()
			l.raw = nil
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the camera is busy: %w", ctx.Err())
	}
}

func (l *Live) setInterrupt(interrupt func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.interrupt = interrupt
}

// pause ends the encoder, and reports whether one was running. The caller holds the device.
func (l *Live) pause() bool {
	l.mu.Lock()
	interrupt := l.interrupt
	if interrupt != nil {
		l.pausedAt = time.Now()
	}
	l.mu.Unlock()
	if interrupt != nil {
		interrupt()
	}
	return interrupt != nil
}

// Capture implements hw.Camera.
func (l *Live) Capture(ctx context.Context) ([]byte, error) { return l.capture(ctx, false) }

func (l *Live) capture(ctx context.Context, meek bool) ([]byte, error) {
	command, isCommand := l.still.(*Command)
	if l.still == nil {
		return nil, errors.New("this robot has no camera for pictures")
	} else if !isCommand {
		return l.still.Capture(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, hw.CaptureTimeout)
	defer cancel()
	if err := l.claim(ctx, meek); err != nil {
		return nil, err
	}
	defer func() { <-l.device }()
	if l.exclusive {
		l.pause()
	}
	picture, err := command.Capture(ctx)
	// Only trying can tell whether the owner's two commands share a device.
	if err != nil && ctx.Err() == nil && l.pause() {
		picture, err = command.Capture(ctx)
		l.exclusive = err == nil
	}
	return picture, err
}

// Preview is Capture for a small picture that can wait.
func (l *Live) Preview(ctx context.Context) ([]byte, error) {
	if socket, ok := l.still.(Socket); ok {
		return socket.capture(ctx, previewSide)
	}
	l.mu.Lock()
	wait := previewPause - time.Since(l.pausedAt)
	l.mu.Unlock()
	if err := backoff.Sleep(ctx, wait); err != nil {
		return nil, err
	}
	picture, err := l.Capture(ctx)
	if err != nil {
		return nil, err
	}
	if size, err := jpeg.DecodeConfig(bytes.NewReader(picture)); err == nil && max(size.Width, size.Height) <= previewSide {
		return picture, nil
	}
	return fit(picture, previewSide)
}
