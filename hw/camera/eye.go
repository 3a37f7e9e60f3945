package camera

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/subprocess"
)

const (
	// glanceWidth bounds an Eye's pictures. As a multiple of 128, it leaves rpicam's rows unpadded.
	glanceWidth, rawHeight = 512, 288
	// commandPause is the least time between two runs of a camera command for an Eye.
	commandPause = 500 * time.Millisecond
	// rawPause keeps rpicam from being started between two pictures in a row.
	rawPause = time.Second
)

// ErrInUse is the answer of an Eye whose device has gone to video or a picture.
var ErrInUse = errors.New("the camera serves one program at a time, and video or a picture has it")

// An Eye takes small grey pictures for the robot's own use, and saves none. It gives way to the
// camera's other users. It belongs to one goroutine, which must Close it.
type Eye struct {
	live    *Live
	picture image.Gray
	next    time.Time // before which no program is started
	raw     *rawStream
}

// Eye returns an eye that uses nothing until its first Glance.
func (l *Live) Eye() *Eye { return &Eye{live: l} }

// Glance returns what the camera sees now. The picture lasts until the next call.
func (e *Eye) Glance(ctx context.Context) (*image.Gray, error) {
	if err := backoff.Sleep(ctx, time.Until(e.next)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, hw.CaptureTimeout)
	defer cancel()
	if socket, ok := e.live.still.(Socket); ok {
		return &e.picture, socket.glance(ctx, &e.picture)
	} else if isRPiCam(e.live.still) {
		return &e.picture, e.fromRaw(ctx)
	}
	return &e.picture, e.fromJPEG(ctx)
}

// Close lets go of the device.
func (e *Eye) Close() {
	if e.raw != nil {
		e.raw.end()
		e.raw = nil
	}
}

func (e *Eye) fromJPEG(ctx context.Context) error {
	if _, isCommand := e.live.still.(*Command); isCommand {
		e.next = time.Now().Add(commandPause)
	}
	data, err := e.live.capture(ctx, true)
	if err != nil {
		return err
	}
	decoded, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	size := decoded.Bounds().Size()
	if colour, ok := decoded.(*image.YCbCr); ok {
		plane{colour.Y, size.X, size.Y, colour.YStride, 1}.shrink(&e.picture)
		return nil
	}
	grey := image.NewGray(decoded.Bounds())
	draw.Draw(grey, grey.Rect, decoded, image.Point{}, draw.Src)
	plane{grey.Pix, size.X, size.Y, grey.Stride, 1}.shrink(&e.picture)
	return nil
}

// A plane is the bytes of a picture that stand for its brightness.
type plane struct {
	bytes         []byte
	width, height int
	stride, step  int // between rows, and between pixels
}

// shrink draws the plane within glanceWidth. Each pixel is the mean of four, so that a large frame
// costs no more than a small one.
func (p plane) shrink(into *image.Gray) {
	factor := max(float64(max(p.width, p.height))/glanceWidth, 1)
	width, height, half := int(float64(p.width)/factor), int(float64(p.height)/factor), int(factor/2)
	*into = image.Gray{Pix: slices.Grow(into.Pix[:0], width*height)[:width*height], Stride: width, Rect: image.Rect(0, 0, width, height)}
	right, below := half*p.step, half*p.stride
	for y := range height {
		row, out := p.bytes[int(float64(y)*factor)*p.stride:], into.Pix[y*width:][:width]
		for x := range out {
			at := int(float64(x)*factor) * p.step
			out[x] = uint8((uint(row[at]) + uint(row[at+right]) + uint(row[at+below]) + uint(row[at+below+right])) / 4)
		}
	}
}

// plane returns a frame's luma, or else its green.
func (f format) plane(memory []byte, l layout) plane {
	if f.name == "BGR" {
		l.start++
	}
	return plane{memory[l.start:], f.width, f.height, l.stride, bytesPerPixel[f.name]}
}

// A rawStream is rpicam giving uncompressed frames, since starting it for each would take a second.
type rawStream struct {
	wanted chan *image.Gray
	filled chan struct{}
	stop   context.CancelCauseFunc
	ended  chan struct{}
	err    error // once ended
}

func (r *rawStream) end() {
	r.stop(ErrInUse)
	<-r.ended
}

func (e *Eye) fromRaw(ctx context.Context) (err error) {
	if e.raw == nil {
		if e.raw, err = e.live.startRaw(ctx); err != nil {
			return err
		}
	}
	select {
	case e.raw.wanted <- &e.picture:
		<-e.raw.filled
		return nil
	case <-e.raw.ended:
		err = e.raw.err
	case <-ctx.Done():
		err = fmt.Errorf("rpicam-vid gave no frame in time: %w", ctx.Err())
	}
	e.Close()
	e.next = time.Now().Add(rawPause)
	return err
}

func (l *Live) startRaw(ctx context.Context) (*rawStream, error) {
	if err := l.claim(ctx, true); err != nil {
		return nil, err
	}
	defer func() { <-l.device }()
	running, stop := context.WithCancelCause(context.Background())
	r := &rawStream{wanted: make(chan *image.Gray), filled: make(chan struct{}), stop: stop, ended: make(chan struct{})}
	command := subprocess.Command(strings.Fields(fmt.Sprintf(
		"rpicam-vid --verbose 0 --nopreview --timeout 0 --width %d --height %d --framerate 10 --codec yuv420 --flush --output -", glanceWidth, rawHeight)))
	go func() {
		defer close(r.ended)
		r.err = command.Run(running, nil, r.read)
	}()
	l.raw = r
	return r, nil
}

// read drops the frames that nobody waits for, so that none is ever old.
func (r *rawStream) read(frames io.Reader) error {
	for frame := make([]byte, glanceWidth*rawHeight*3/2); ; {
		if _, err := io.ReadFull(frames, frame); err != nil {
			return fmt.Errorf("its frames ended: %w", err)
		}
		select {
		case into := <-r.wanted:
			plane{frame, glanceWidth, rawHeight, glanceWidth, 1}.shrink(into)
			r.filled <- struct{}{}
		default:
		}
	}
}
