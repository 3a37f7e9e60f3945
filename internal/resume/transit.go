package resume

import "time"

// maxDrift is how far two clocks may run apart: one part in this many, which is
// ten times worse than a cheap crystal.
const maxDrift = 1000

// maxLateMillis is past any deadline, and keeps a wild stamp from wrapping round to early.
const maxLateMillis = 1 << 40

// transit tells how late a frame is without either end knowing the time of day.
// The gap between the two clocks' readings is their unknown offset plus the time
// on the way, so the smallest gap seen stands for a frame that was on time.
type transit struct {
	known    bool
	least    int64 // the smallest gap, in milliseconds
	measured int64 // when it was seen, on this end's clock
}

func (t *transit) lateness(now, sentAt int64) time.Duration {
	gap := now - sentAt
	late := gap - t.least - (now-t.measured)/maxDrift
	if t.known && late > 0 {
		return time.Duration(min(late, maxLateMillis)) * time.Millisecond
	}
	*t = transit{known: true, least: gap, measured: now}
	return 0
}
