//go:build unix

package serialport

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// lock claims the port before its settings are touched. The serial library sets TIOCEXCL, but root
// opens straight past that, so we both look for it and take the flock that newer daemons take.
func lock(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EBUSY) {
		return nil, ErrBusy
	}
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	if errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) || exclusive(fd) {
		return nil, errors.Join(ErrBusy, file.Close())
	}
	return file, nil
}

// keepFromChildren marks our descriptors of the port close-on-exec, which the serial library does
// not. A camera or audio program that outlived a crash would otherwise keep the daemon off the bus.
func keepFromChildren(path string) {
	var port, other unix.Stat_t
	if unix.Stat(path, &port) != nil {
		return
	}
	entries, _ := os.ReadDir("/dev/fd") // without it there is nothing to be done
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err == nil && unix.Fstat(fd, &other) == nil && other.Mode&unix.S_IFMT == unix.S_IFCHR && other.Rdev == port.Rdev {
			unix.CloseOnExec(fd)
		}
	}
}
