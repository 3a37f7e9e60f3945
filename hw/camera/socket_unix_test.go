//go:build unix

package camera

import (
	"bytes"
	"context"
	"errors"
	"image"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	bgrCaps  = "video/x-raw, format=(string)BGR, width=(int)6, height=(int)4, framerate=(fraction)10/1\x00"
	yuy2Caps = "video/x-raw, format=(string)YUY2, width=(int)6, height=(int)4, colorimetry=(string)bt709\x00"
)

// frameHeader describes a frame of one memory, with a video meta unless stride is zero.
func frameHeader(size uint64, stride uint32) []byte {
	header := make([]byte, 72)
	header[0], header[53] = 7, 1
	native.PutUint64(header[56:], size)
	if stride == 0 {
		return header
	}
	native.PutUint16(header[54:], 1)
	meta := native.AppendUint32(slices.Concat([]byte("GstVideoMeta\x00"), make([]byte, 29)), stride)
	return append(native.AppendUint32(native.AppendUint32(header, uint32(8+len(meta))), 12), meta...)
}

// A sink is the daemon's end of one connection.
type sink struct {
	t    *testing.T
	conn *net.UnixConn
}

func (s sink) send(kind uint32, payload, pixels []byte) {
	var rights []byte
	if pixels != nil {
		file, err := os.CreateTemp(s.t.TempDir(), "")
		if err != nil {
			s.t.Error(err)
			return
		}
		defer file.Close()
		_, _ = file.Write(pixels)
		rights = unix.UnixRights(int(file.Fd()))
	}
	// The client may rightly have hung up.
	_, _, _ = s.conn.WriteMsgUnix(native.AppendUint32(native.AppendUint32(nil, kind), uint32(len(payload))), rights, nil)
	_, _ = s.conn.Write(payload)
}

// stream sends the caps and a black frame, and once that is released, the pixels.
func (s sink) stream(caps string, header, pixels []byte) {
	s.send(messageCaps, []byte(caps), nil)
	s.send(messageFrame, header, make([]byte, len(pixels)))
	if release, err := receive(s.conn); err == nil && release.kind == messageRelease && release.payload[0] == 7 {
		s.send(messageFrame, header, pixels)
	}
}

// capture takes a picture from a socket that appears late and gives each connection to the next of serve.
func capture(ctx context.Context, t *testing.T, serve ...func(sink)) ([]byte, error) {
	t.Helper()
	t.Chdir(t.TempDir()) // a socket's path must be short
	path, done := filepath.Join(".", "camera"), make(chan struct{})
	go func() {
		defer close(done)
		time.Sleep(10 * time.Millisecond)
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			t.Error(err)
			return
		}
		defer listener.Close()
		defer context.AfterFunc(ctx, func() { listener.Close() })()
		for _, next := range serve {
			if conn, err := listener.AcceptUnix(); err == nil {
				next(sink{t, conn})
				conn.Close()
			}
		}
	}()
	defer func() { <-done }()
	return Socket(path).Capture(ctx)
}

func TestSocketGivesAFreshFrameInTrueColour(t *testing.T) {
	padded := func(pixel []byte, count, stride int) []byte {
		row := make([]byte, stride)
		copy(row, bytes.Repeat(pixel, count))
		return bytes.Repeat(row, 4)
	}
	restarting := func(s sink) { s.send(messageCaps, []byte(bgrCaps), nil); s.send(messageEnd, nil, nil) }
	for name, serve := range map[string]func(sink){
		"after a warm-up": func(s sink) {
			s.send(messageCaps, []byte(noCaps), nil)
			s.stream(bgrCaps, frameHeader(80, 0), padded([]byte{20, 120, 240}, 6, 20))
		},
		"BGR":                 func(s sink) { s.stream(bgrCaps, frameHeader(80, 0), padded([]byte{20, 120, 240}, 6, 20)) },
		"YUY2 with long rows": func(s sink) { s.stream(yuy2Caps, frameHeader(256, 64), padded([]byte{135, 71, 135, 185}, 3, 64)) },
	} {
		t.Run(name, func(t *testing.T) {
			data, err := capture(t.Context(), t, restarting, serve)
			wantOrange(t, data, err, 6, 4)
		})
	}
}

func TestSocketRefusesWhatItCannotRead(t *testing.T) {
	for name, c := range map[string]struct {
		serve func(sink)
		want  string
	}{
		"another format":        {func(s sink) { s.stream(strings.Replace(bgrCaps, "BGR", "NV12", 1), nil, nil) }, `"NV12"`},
		"too small a memory":    {func(s sink) { s.stream(bgrCaps, frameHeader(79, 0), make([]byte, 80)) }, "malformed"},
		"too small a file":      {func(s sink) { s.stream(bgrCaps, frameHeader(1<<20, 0), make([]byte, 80)) }, "malformed"},
		"a frame with no caps":  {func(s sink) { s.send(messageFrame, frameHeader(80, 0), make([]byte, 80)) }, "malformed"},
		"an enormous message":   {func(s sink) { s.send(messageCaps, make([]byte, maxPayload+1), nil) }, "malformed"},
		"an enormous dimension": {func(s sink) { s.stream(strings.Replace(bgrCaps, ")6", ")60000", 1), nil, nil) }, "60000×4"},
	} {
		t.Run(name, func(t *testing.T) {
			if data, err := capture(t.Context(), t, c.serve); data != nil || err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%d bytes and %v, want %q", len(data), err, c.want)
			}
		})
	}
}

func TestSocketGivesUpOnAFrameThatNeverComes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	data, err := capture(ctx, t, func(s sink) {
		s.send(messageCaps, []byte(bgrCaps), nil)
		cancel()
		_, _ = receive(s.conn) // until the client hangs up
	})
	if data != nil || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("%d bytes and %v", len(data), err)
	}
}

func FuzzFrame(f *testing.F) {
	f.Add([]byte(bgrCaps), frameHeader(80, 0))
	f.Add([]byte(yuy2Caps), frameHeader(256, 64))
	f.Add([]byte(`format=(string)YUY2, width=(int)5, height=(int)2, colorimetry=(string)"1:4:0:0"`), frameHeader(24, 12))
	f.Fuzz(func(t *testing.T, caps, payload []byte) {
		format, err := parseCaps(caps)
		if err != nil {
			return
		}
		if l, err := parseFrame(payload, format); err == nil && l.size < 1<<16 {
			format.plane(make([]byte, l.size), l).shrink(new(image.Gray))
			if _, err := format.source(make([]byte, l.size), l).jpeg(maxSide); err != nil {
				t.Error(err)
			}
		}
	})
}

func BenchmarkFrameToJPEG(b *testing.B) {
	for _, f := range []format{{name: "YUY2", width: 1280, height: 720, bt709: true}, {name: "BGR", width: 1920, height: 1080}} {
		b.Run(f.name, func(b *testing.B) {
			l := layout{stride: f.width * bytesPerPixel[f.name]}
			memory := make([]byte, l.stride*f.height)
			for i := range memory {
				memory[i] = byte(i / 24)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := f.source(memory, l).jpeg(maxSide); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
