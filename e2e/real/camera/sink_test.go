//go:build real

package camera_test

import (
	"encoding/binary"
	"fmt"
	"image/color"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/hw/camera"
)

var native = binary.NativeEndian

// A shape is the form of a camera's frames.
type shape struct {
	format        string
	width, height int
	colorimetry   string
	padding       int // added to each row, which only a video meta then tells
}

func (s shape) caps() string {
	return fmt.Sprintf("video/x-raw,format=%s,width=%d,height=%d,colorimetry=%s", s.format, s.width, s.height, s.colorimetry)
}

// A sink is a unixfdsink. It takes only frames that live in a file, and conda-forge's GStreamer
// cannot allocate those. So GStreamer draws a frame into a file, and the test hands that back to
// it through a unixfdsrc.
type sink struct {
	*rig.Process
	camera.Socket
	t    *testing.T
	feed *net.UnixConn
	held atomic.Int64 // frames that GStreamer has not given back
}

func newSink(t *testing.T) *sink {
	process := rig.NewProcess(t, "GStreamer", rig.Tool(t, "gstreamer/bin/gst-launch-1.0"),
		"unixfdsrc", "socket-path=feed", "!", "unixfdsink", "sync=false", "socket-path=camera")
	// Finding the plugins takes seconds, so it is done once for all the tests.
	process.Env = append(process.Env, "GST_REGISTRY="+filepath.Join(rig.Tool(t, "gstreamer"), "registry.bin"))
	return &sink{Process: process, Socket: camera.Socket(filepath.Join(process.Home, "camera")), t: t}
}

// start opens the socket, which has no caps and no frames until show.
func (s *sink) start() {
	s.t.Helper()
	_ = os.Remove(string(s.Socket)) // that of an earlier run, as the daemon does
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(s.Home, "feed")})
	rig.Check(s.t, err)
	defer listener.Close()
	s.Start()
	rig.Check(s.t, listener.SetDeadline(time.Now().Add(rig.Patience)))
	s.feed, err = listener.AcceptUnix()
	rig.Check(s.t, err)
}

// draw returns a file that holds one frame, with one colour on the left and another on the right.
func (s *sink) draw(shape shape, left, right color.RGBA) frame {
	s.t.Helper()
	path := filepath.Join(rig.TempDir(s.t), "frame")
	pipeline := "compositor name=halves sink_1::xpos=32 ! video/x-raw,format=RGBx,width=64,height=36 ! videoscale method=nearest-neighbour add-borders=false" +
		" ! videoconvert ! " + shape.caps() + " ! filesink location=" + path
	for _, c := range []color.RGBA{left, right} {
		pipeline += fmt.Sprintf(" videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff%02x%02x%02x"+
			" ! video/x-raw,format=RGBx,width=32,height=36 ! halves.", c.R, c.G, c.B)
	}
	s.Beside("GStreamer's painter", append([]string{s.Command[0]}, strings.Fields(pipeline)...)...).Succeed()
	pixels, err := os.ReadFile(path)
	rig.Check(s.t, err)
	var padded []byte
	for row := range slices.Chunk(pixels, len(pixels)/shape.height) {
		padded = append(append(padded, row...), make([]byte, shape.padding)...)
	}
	rig.Check(s.t, os.WriteFile(path, padded, 0o600))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	rig.Check(s.t, err)
	s.t.Cleanup(func() { file.Close() })
	return frame{shape, file, len(padded)}
}

type frame struct {
	shape
	file *os.File
	size int
}

func (f frame) describe(id uint64) []byte {
	payload := native.AppendUint64(nil, id)
	for range 5 {
		payload = native.AppendUint64(payload, math.MaxUint64) // no times or offsets
	}
	payload = append(payload, 0, 0, 0, 0, 0, 1) // flags, memory type, one memory
	payload = native.AppendUint16(payload, uint16(min(f.padding, 1)))
	payload = native.AppendUint64(native.AppendUint64(payload, uint64(f.size)), 0)
	if f.padding == 0 {
		return payload
	}
	const name, yuy2 = "GstVideoMeta", 4
	meta := []byte(name + "\x00\x00")
	// Flags, format, size, planes, an offset in two halves, the stride, and five of alignment.
	for _, field := range []int{0, yuy2, f.width, f.height, 1, 0, 0, f.size / f.height, 0, 0, 0, 0, 0} {
		meta = native.AppendUint32(meta, uint32(field))
	}
	return append(native.AppendUint32(native.AppendUint32(payload, uint32(8+len(meta))), uint32(len(name))), meta...)
}

// show sends the frame twenty times a second, for as long as GStreamer runs.
func (s *sink) show(f frame) {
	feed := s.feed
	send := func(kind uint32, payload, rights []byte) error {
		_, _, err := feed.WriteMsgUnix(append(native.AppendUint32(native.AppendUint32(nil, kind), uint32(len(payload))), payload...), rights, nil)
		return err
	}
	const sendFrame, sendCaps = 0, 2
	rig.Check(s.t, send(sendCaps, []byte(f.caps()+",framerate=20/1\x00"), nil))
	rights := syscall.UnixRights(int(f.file.Fd()))
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for id := uint64(1); send(sendFrame, f.describe(id), rights) == nil; id++ {
			s.held.Add(1)
			time.Sleep(50 * time.Millisecond)
		}
	})
	feeding.Go(func() {
		for release := make([]byte, 16); ; s.held.Add(-1) {
			if _, err := io.ReadFull(feed, release); err != nil {
				return
			}
		}
	})
	s.t.Cleanup(func() { feed.Close(); feeding.Wait() })
}
