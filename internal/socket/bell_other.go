//go:build !linux

package socket

import "net"

// Only on Linux is there a bell. Elsewhere a reader waits in a goroutine with a new, small stack.
type bell struct{}

func hangBell(net.Conn, *sleeper) bell { return bell{} }
func (bell) set() bool                 { return false }
func (bell) remove()                   {}
