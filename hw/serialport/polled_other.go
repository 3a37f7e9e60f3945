//go:build !linux

package serialport

import "github.com/reachylink/reachy-link/hw/dynamixel"

// polled changes nothing: only on Linux can Go's poller be trusted with a terminal.
func polled(p lockedPort) (dynamixel.Port, error) { return p, nil }
