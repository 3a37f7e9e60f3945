//go:build unix

package camera

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"net"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/backoff"
)

const (
	redialInterval = 100 * time.Millisecond
	// noCaps is what a sink sends until its camera has started.
	noCaps = "NULL\x00"
)

// Capture implements hw.Camera. It is connected only while it waits for a frame, since a client
// that holds frames can stall the camera for everyone.
func (s Socket) Capture(ctx context.Context) ([]byte, error) { return s.capture(ctx, maxSide) }

func (s Socket) capture(ctx context.Context, side int) ([]byte, error) {
	var frame source
	err := s.await(ctx, true, func(f format, memory []byte, l layout) { frame = f.source(bytes.Clone(memory), l) })
	if err != nil {
		return nil, err
	}
	return frame.jpeg(side)
}

func (s Socket) glance(ctx context.Context, into *image.Gray) error {
	return s.await(ctx, false, func(f format, memory []byte, l layout) { f.plane(memory, l).shrink(into) })
}

// A reader is given a frame's memory, which it must not keep.
type reader func(f format, memory []byte, l layout)

// await gives read the next frame or, with skip, the one after.
func (s Socket) await(ctx context.Context, skip bool, read reader) error {
	ctx, cancel := context.WithTimeout(ctx, hw.CaptureTimeout)
	defer cancel()
	for {
		err := s.grab(ctx, skip, read)
		// The socket is missing or closes while the daemon starts, or restarts its camera.
		_, broken := errors.AsType[*net.OpError](err)
		if !broken && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if backoff.Sleep(ctx, redialInterval) != nil {
			return fmt.Errorf("the daemon's camera gave no picture in time; is its media released? %w", err)
		}
	}
}

func (s Socket) grab(ctx context.Context, skip bool, read reader) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: string(s)})
	if err != nil {
		return err
	}
	defer conn.Close() // which releases the frame that we keep
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()

	var f format
	for done := false; ; {
		m, err := receive(conn)
		switch {
		case err != nil:
		case m.kind == messageCaps && string(m.payload) == noCaps:
		case m.kind == messageCaps:
			f, err = parseCaps(m.payload)
		case m.kind == messageEnd:
			err = io.EOF
		case m.kind != messageFrame:
		case f.name == "" || len(m.payload) < 8 || len(m.files) != 1:
			err = errMalformed
		case skip:
			// The first frame may have been exposed before we asked.
			skip = false
			_, err = conn.Write(append(native.AppendUint32(native.AppendUint32(nil, messageRelease), 8), m.payload[:8]...))
		default:
			done, err = true, readFrame(m, f, read)
		}
		for _, fd := range m.files {
			_ = unix.Close(fd) // only read from
		}
		if err != nil || done {
			return err
		}
	}
}

type message struct {
	kind    uint32
	payload []byte
	files   []int // for the receiver to close, even after an error
}

func receive(conn *net.UnixConn) (m message, err error) {
	var header [8]byte
	control := make([]byte, unix.CmsgSpace(16*4))
	n, controlSize, _, _, err := conn.ReadMsgUnix(header[:], control)
	if err != nil {
		return m, err
	}
	controls, err := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil {
		return m, err
	}
	for _, c := range controls {
		files, _ := unix.ParseUnixRights(&c) // other kinds hold no files
		m.files = append(m.files, files...)
	}
	if _, err := io.ReadFull(conn, header[n:]); err != nil {
		return m, err
	}
	size := native.Uint32(header[4:])
	if size > maxPayload {
		return m, errMalformed
	}
	m.kind, m.payload = native.Uint32(header[:]), make([]byte, size)
	_, err = io.ReadFull(conn, m.payload)
	return m, err
}

func readFrame(m message, f format, read reader) error {
	l, err := parseFrame(m.payload, f)
	if err != nil {
		return err
	}
	// Touching a mapping beyond the end of its file would kill the process.
	fd := m.files[0]
	if size, err := unix.Seek(fd, 0, io.SeekEnd); err == nil && size < int64(l.offset+l.size) {
		return errMalformed
	}
	memory, err := unix.Mmap(fd, 0, l.offset+l.size, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("map the camera's frame: %w", err)
	}
	if l.dma && runtime.GOOS == "linux" {
		const startRead, endRead = 1, 1 | 4
		syncDMA(fd, startRead)
		defer syncDMA(fd, endRead)
	}
	read(f, memory[l.offset:], l)
	return unix.Munmap(memory)
}

// syncDMA tells the kernel when the processor reads a buffer that the camera wrote behind its
// cache. If it refuses, the picture may have stale patches, which beats having none.
func syncDMA(fd int, flags uint64) {
	const dmaBufIoctlSync = 0x40086200
	_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), dmaBufIoctlSync, uintptr(unsafe.Pointer(&flags)))
}
