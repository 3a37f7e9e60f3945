package camera

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

// unit returns a unit of H.264 that has the right start and no meaning.
func unit(kind byte, first bool, size int) []byte {
	data := append([]byte{0, 0, 1, 0x60 | kind, 0x40}, bytes.Repeat([]byte{byte(size) | 1}, size)...)
	if first {
		data[4] = 0x88
	}
	return data
}

var (
	sps, pps = unit(unitSPS, false, 10), unit(unitPPS, false, 2)
	keySlice = unit(unitKeySlice, true, 9000)
	twoParts = slices.Concat(unit(unitSlice, true, 300), unit(unitSlice, false, 200))
)

func TestAPictureIsGivenAsSoonAsItIsWritten(t *testing.T) {
	var got [][]byte
	s := splitter{take: func(picture []byte) { got = append(got, bytes.Clone(picture)) }}
	zero, key := []byte{0}, slices.Concat(sps, pps, keySlice)
	first := slices.Concat(zero, unit(unitDelimit, false, 0), zero, sps, zero, pps, unit(6, false, 30), keySlice)
	for i, step := range []struct{ written, want []byte }{
		{twoParts, nil}, // nothing can decode it
		{first[:2*page], nil},
		{first[2*page:], key},
		{slices.Concat(zero, twoParts), twoParts},
		{keySlice, key}, // the encoder does not repeat its parameter sets
	} {
		got = nil
		if s.add(step.written); !bytes.Equal(bytes.Join(got, []byte("|")), step.want) {
			t.Errorf("write %d gave %d pictures of %d bytes, want %d bytes", i, len(got), len(slices.Concat(got...)), len(step.want))
		}
	}
}

func TestAStreamThatComesInScrapsIsWholeFromTheNextKeyFrame(t *testing.T) {
	key := slices.Concat(sps, pps, keySlice)
	var got [][]byte
	stream := iotest.OneByteReader(bytes.NewReader(slices.Concat([]byte{0}, key, twoParts, twoParts, key, twoParts, key)))
	if err := splitH264(stream, func(picture []byte) { got = append(got, bytes.Clone(picture)) }); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	if len(got) < 2 || !slices.EqualFunc(got[len(got)-2:], [][]byte{key, twoParts}, bytes.Equal) {
		t.Errorf("the last of %d pictures are not whole", len(got))
	}
}

func TestOutputThatIsNotVideoIsRefused(t *testing.T) {
	for want, output := range map[string][]byte{
		"not raw H.264":   []byte("\x00\x00\x00\x20ftypisom"),
		"more than 2 MiB": unit(unitKeySlice, true, 2*maxVideoFrame),
	} {
		if err := splitH264(bytes.NewReader(output), func([]byte) {}); !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}

func FuzzSplitH264(f *testing.F) {
	f.Add(slices.Concat(sps, pps, unit(unitKeySlice, true, 20), twoParts), uint8(7))
	f.Add([]byte{0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0x65}, uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		var started bool
		s := splitter{take: func(picture []byte) {
			if !started && unitType(picture) != unitSPS {
				t.Errorf("the first picture is no key frame: % x", picture)
			}
			started = true
		}}
		for piece := range slices.Chunk(stream, int(size)+1) {
			s.add(piece)
		}
	})
}

func TestAnEncoderMayPauseForLessThanEightSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		output, encoder := io.Pipe()
		go func() {
			time.Sleep(7 * time.Second)
			_, _ = io.WriteString(encoder, "\x00\x00\x01\x67a\x00\x00\x01\x68a\x00\x00\x01\x65\x80a")
		}()
		start, pictures := time.Now(), 0
		_ = splitLive(output, func() { _ = output.Close() }, func([]byte) { pictures++ })
		if pictures != 1 || time.Since(start) != (7+8)*time.Second {
			t.Errorf("it was stopped after %v and %d pictures", time.Since(start), pictures)
		}
	})
}
