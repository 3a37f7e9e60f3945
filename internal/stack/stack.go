// Package stack spares short-lived goroutines the cost of growing bit by bit.
package stack

import "runtime"

// Grow makes room for deep calls in one step, while there is little to move. A new
// goroutine would otherwise be copied three times, which was a tenth of a turn's cost.
//
//go:noinline
func Grow() {
	var room [12 << 10]byte
	runtime.KeepAlive(&room)
}
