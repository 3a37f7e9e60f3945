// Package serialport finds a Reachy Mini's servo bus and opens it for one writer.
package serialport

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.bug.st/serial"

	"github.com/reachylink/reachy-link/hw/dynamixel"
)

// ErrBusy means that another program has the port. Two writers would corrupt the bus.
var ErrBusy = errors.New("another program has the port open")

// Open opens and locks the port at path. With no path it finds the robot's, which a replugged
// adapter may have changed.
func Open(path string) (port dynamixel.Port, err error) {
	if path == "" {
		if path, err = Find(); err != nil {
			return nil, err
		}
	}
	port, err = open(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("open %s: %w; add this user to the port's group, usually dialout", path, err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("open %s: %w; check the robot's USB cable, and the port's name if you gave one", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return port, nil
}

func open(path string) (dynamixel.Port, error) {
	held, err := lock(path)
	if err != nil {
		return nil, err
	}
	port, err := serial.Open(path, &serial.Mode{BaudRate: dynamixel.BaudRate})
	if err != nil {
		_ = held.Close() // nothing was written through it
		if failure, ok := errors.AsType[*serial.PortError](err); ok && failure.Code() == serial.PortBusy {
			return nil, ErrBusy
		}
		return nil, err
	}
	keepFromChildren(path)
	return polled(lockedPort{port, held})
}

type lockedPort struct {
	serial.Port
	lock *os.File // a second opening of the port; nil where none is needed
}

func (p lockedPort) Close() error {
	defer p.lock.Close()
	return p.Port.Close()
}
