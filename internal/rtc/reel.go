package rtc

import (
	"sync"

	"github.com/pion/rtp/codecs"
)

const (
	// maxPayload leaves a packet room for its headers in a tunnel.
	maxPayload = 1150
	// MaxReelBytes is how much video a Reel keeps: 20 s at the usual rate, where a key frame comes each second.
	MaxReelBytes = 3 << 20
	// maxReelFrames bounds a reel of tiny frames.
	maxReelFrames = 1000
)

// A Frame is one picture of H.264, as the payloads of its packets. It never changes.
type Frame [][]byte

// Packetize cuts up a picture in Annex B form. A key frame must start with its parameter sets.
func Packetize(picture []byte) Frame { return new(codecs.H264Payloader).Payload(maxPayload, picture) }

// startsKey reports whether a payload starts with a sequence parameter set, alone or in an aggregate.
func startsKey(payload []byte) bool {
	const sps, aggregate = 7, 24
	if len(payload) > 3 && payload[0]&0x1f == aggregate {
		payload = payload[3:]
	}
	return len(payload) > 0 && payload[0]&0x1f == sps
}

// Size is in bytes.
func (f Frame) Size() (bytes int) {
	for _, payload := range f {
		bytes += len(payload)
	}
	return bytes
}

// weight is about the memory that a frame holds, since the smallest packet arrives in a buffer for the largest.
func (f Frame) weight() (bytes int) {
	for _, payload := range f {
		bytes += max(len(payload), maxPayload)
	}
	return bytes
}

// A Reel keeps the frames since the last key frame. An encoder behind a pipe cannot be
// asked for one, so this is how a new viewer gets a picture at once. The zero value is ready.
type Reel struct {
	mu     sync.Mutex
	frames []Frame
	first  uint64 // the number of frames[0]
	bytes  int
	keyed  bool          // a key frame has come since the last Clear
	grown  chan struct{} // closed by the next Add
}

// Add appends a frame, and never waits for those who play the reel. It reports whether the reel
// has had the key frame that this one builds on, which a Clear can take from a stream that goes on.
func (r *Reel) Add(frame Frame) (keyed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(frame) == 0 {
		return r.keyed
	}
	if startsKey(frame[0]) {
		r.drop(len(r.frames))
		r.keyed = true
	}
	r.frames, r.bytes = append(r.frames, frame), r.bytes+frame.weight()
	for r.bytes > MaxReelBytes || len(r.frames) > maxReelFrames {
		r.drop(1)
	}
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
	return r.keyed
}

// Clear forgets every frame, so that nobody is shown the past.
func (r *Reel) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(len(r.frames))
	r.keyed = false
}

func (r *Reel) drop(n int) {
	for i, frame := range r.frames[:n] {
		r.bytes, r.frames[i] = r.bytes-frame.weight(), nil
	}
	r.frames, r.first = r.frames[n:], r.first+uint64(n)
}

// A cursor is a place in a Reel. The zero value is at its key frame.
type cursor struct {
	next    uint64
	decodes bool // has had every frame since a key frame
}

// read returns the cursor's next frame and whether another follows. If there is none yet, it
// returns what to wait for. A cursor that was left behind goes on from the next key frame.
func (r *Reel) read(c *cursor) (frame Frame, more bool, wait <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.next < r.first || !c.decodes {
		c.next, c.decodes = r.first, len(r.frames) > 0 && startsKey(r.frames[0][0])
	}
	if i := int(c.next - r.first); c.decodes && i < len(r.frames) {
		c.next++
		return r.frames[i], i+1 < len(r.frames), nil
	}
	if r.grown == nil {
		r.grown = make(chan struct{})
	}
	return nil, false, r.grown
}
