package rtc

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/pion/rtp"
)

const keyUnit, deltaUnit = 7, 1

// frame returns a frame of one packet that has a number in it.
func frame(unit, number byte, padding int) Frame {
	return Frame{append([]byte{unit, number}, make([]byte, padding)...)}
}

func drain(r *Reel, c *cursor) (numbers []byte) {
	for {
		f, _, _ := r.read(c)
		if f == nil {
			return numbers
		}
		numbers = append(numbers, f[0][1])
	}
}

func TestAReelIsPlayedFromAKeyFrame(t *testing.T) {
	var (
		r          Reel
		keen, slow cursor
	)
	want := func(who string, c *cursor, numbers ...byte) {
		t.Helper()
		if got := drain(&r, c); !bytes.Equal(got, numbers) {
			t.Errorf("%s got %v, want %v", who, got, numbers)
		}
	}
	r.Add(frame(deltaUnit, 0, 0))
	want("one who is early", &keen)
	r.Add(frame(keyUnit, 1, 0))
	want("a slow one", &slow, 1)
	r.Add(frame(deltaUnit, 2, 0))
	want("a keen one", &keen, 1, 2)
	r.Add(frame(keyUnit, 3, 0))
	r.Add(frame(deltaUnit, 4, MaxReelBytes/2))
	want("a slow one", &slow, 3, 4)
	want("a keen one", &keen, 3, 4)
	want("a newcomer", new(cursor), 3, 4)

	r.Add(frame(deltaUnit, 5, MaxReelBytes/2))
	want("a keen one, past the limit", &keen, 5)
	want("a newcomer, past the limit", new(cursor))
	if r.bytes > MaxReelBytes {
		t.Errorf("it holds %d bytes", r.bytes)
	}
	r.Add(frame(keyUnit, 6, 0))
	for range maxReelFrames {
		r.Add(frame(deltaUnit, 6, 0))
	}
	want("a newcomer, after too many small frames", new(cursor))
	r.Add(frame(keyUnit, 6, 0))
	r.Add(slices.Repeat(frame(deltaUnit, 6, 0), MaxReelBytes/maxPayload))
	want("a newcomer, after too many small packets", new(cursor))
	r.Add(frame(keyUnit, 6, 0))
	r.Clear()
	r.Add(frame(deltaUnit, 7, 0))
	want("anyone, after Clear", &keen)
}

func TestPacketizeMarksAKeyFrame(t *testing.T) {
	delta := append([]byte{0, 0, 1, 0x41}, bytes.Repeat([]byte{9}, 3*maxPayload)...)
	key := Packetize(slices.Concat([]byte{0, 0, 1, 0x67, 1, 2, 0, 0, 1, 0x68, 3, 0, 0, 1, 0x65}, delta[4:]))
	if !startsKey(key[0]) || slices.ContainsFunc(key[1:], startsKey) || slices.ContainsFunc(Packetize(delta), startsKey) {
		t.Error("only the first packet of a key frame starts one")
	}
}

// packet returns packet n of a stream in which a frame has two, and every fifth is a key frame.
// Its sequence numbers wrap.
func packet(n int) *rtp.Packet {
	unit := byte(deltaUnit)
	if n%10 == 0 {
		unit = keyUnit
	}
	return &rtp.Packet{Header: rtp.Header{SequenceNumber: uint16(n + 65533), Marker: n%2 == 1}, Payload: []byte{unit, byte(n / 2), byte(n % 2)}}
}

func TestPacketsBecomeWholeFramesInOrder(t *testing.T) {
	const pause = -1
	for name, c := range map[string]struct {
		packets []int
		frames  []byte
	}{
		"in order":                   {[]int{0, 1, 2, 3, 4, 5}, []byte{0, 1, 2}},
		"sent again, and twice":      {[]int{0, 1, 3, 4, 5, 2, 2, 0, 1, 6, 7}, []byte{0, 1, 2, 3}},
		"with the first one late":    {[]int{1, 2, 3, 0}, []byte{0, 1}},
		"joined in the middle":       {[]int{7, 8, 9, 10, 11}, []byte{5}},
		"overtaken by a key frame":   {[]int{0, 1, 2, 4, 5, 11, 10, 3, 12, 13}, []byte{0, 5, 6}},
		"lost for longer than waits": {[]int{0, 1, 3, pause, 4, 2, 5, 10, 11}, []byte{0, 5}},
	} {
		var got []byte
		a, now := assembler{take: func(f Frame) { got = append(got, f[0][1]) }}, time.Now()
		for _, n := range c.packets {
			if n == pause {
				now = now.Add(2 * gapPatience)
			} else {
				a.add(packet(n), now)
			}
		}
		if !bytes.Equal(got, c.frames) {
			t.Errorf("%s: got frames %v, want %v", name, got, c.frames)
		}
	}
}

func FuzzAssembler(f *testing.F) {
	f.Add([]byte{0, 1, 3, 2, 11, 10, 0, 255, 250, 251})
	f.Fuzz(func(t *testing.T, order []byte) {
		a := assembler{take: func(f Frame) {
			if len(f) != 2 || f[0][1] != f[1][1] || f[0][2] != 0 {
				t.Errorf("a broken frame: %v", f)
			}
		}}
		for _, n := range order {
			a.add(packet(int(n)), time.Time{})
		}
	})
}
