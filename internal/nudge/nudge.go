// Package nudge wakes a goroutine without waiting for it.
package nudge

// Send wakes whoever waits on c, which has room for one value. Nudges that come before it looks count as one.
func Send(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
