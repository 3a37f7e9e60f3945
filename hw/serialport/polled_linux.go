package serialport

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/reachylink/reachy-link/hw/dynamixel"
)

// A polledPort waits in Go's poller, and otherwise makes only calls that cannot block.
// An ordinary system call rouses the runtime's monitor, which then looks in every 20 µs,
// and in a loop that mostly sleeps that costs more than the loop's own work.
type polledPort struct {
	lockedPort
	raw     syscall.RawConn
	timeout time.Duration

	// The call in progress is kept here, since a closure would be allocated each time.
	tryRead  func(fd uintptr) (done bool)
	tryWrite func(fd uintptr)
	data     []byte
	n        int
	errno    syscall.Errno
}

func polled(locked lockedPort) (dynamixel.Port, error) {
	raw, err := locked.lock.SyscallConn()
	p := &polledPort{lockedPort: locked, raw: raw}
	p.tryRead = func(fd uintptr) bool {
		p.n, p.errno = transfer(unix.SYS_READ, fd, p.data)
		return p.errno != unix.EAGAIN
	}
	p.tryWrite = func(fd uintptr) { p.n, p.errno = transfer(unix.SYS_WRITE, fd, p.data) }
	return p, err
}

func transfer(call, fd uintptr, data []byte) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)))
	return max(int(n), 0), errno
}

func (p *polledPort) SetReadTimeout(timeout time.Duration) error {
	p.timeout = timeout
	return p.lockedPort.SetReadTimeout(timeout)
}

func (p *polledPort) Read(into []byte) (int, error) {
	if p.timeout <= 0 { // the poller does not look once its deadline has passed
		return p.lockedPort.Read(into)
	}
	_ = p.lock.SetReadDeadline(time.Now().Add(p.timeout)) // on a closed port, the read fails too
	p.data = into
	switch err := p.raw.Read(p.tryRead); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, nil
	case err != nil:
		return 0, err
	case p.errno != 0:
		return 0, p.errno
	case p.n == 0:
		return 0, io.EOF // it was unplugged
	}
	return p.n, nil
}

// Write leaves what does not go at once, and any failure, to the serial library.
func (p *polledPort) Write(data []byte) (int, error) {
	p.data, p.n = data, 0
	if _ = p.raw.Control(p.tryWrite); p.n == len(data) {
		return p.n, nil
	}
	n, err := p.lockedPort.Write(data[p.n:])
	return p.n + n, err
}
