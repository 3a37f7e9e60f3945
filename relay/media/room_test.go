package media

import (
	"bytes"
	"slices"
	"testing"

	"github.com/reachylink/reachy-link/protocol"
)

// Each three bytes are a part: whether it is the last and how it starts, its offset, and its size.
func FuzzPictureParts(f *testing.F) {
	f.Add([]byte{2, 0, 1, 1, 1, 1})
	f.Add([]byte{2, 0, 1, 1, 2, 1, 3, 0, 0, 1, 255, 1})
	f.Add([]byte{2, 0, 64, 1, 64, 1, 3, 0, 65})
	const unit = protocol.MaxPictureBytes / 64
	f.Fuzz(func(t *testing.T, script []byte) {
		var r room
		var whole, want []byte
		for step := range slices.Chunk(script[:min(len(script)/3, 16)*3], 3) {
			part := protocol.PicturePart{Last: step[0]&1 != 0, Offset: int(int8(step[1])) * unit, Data: bytes.Repeat(step[:1], int(step[2]%80)*unit)}
			if step[0]&2 != 0 {
				copy(part.Data, "\xff\xd8")
			}
			r.gather(part)

			if part.Offset != len(whole) {
				whole = nil
			}
			if part.Offset == len(whole) {
				whole = append(whole, part.Data...)
			}
			fits := len(whole) <= protocol.MaxPictureBytes
			if part.Last && fits && bytes.HasPrefix(whole, []byte("\xff\xd8")) {
				want = whole
			}
			if part.Last || !fits {
				whole = nil
			}
			if !bytes.Equal(r.picture, want) || len(r.partial) > protocol.MaxPictureBytes {
				t.Fatalf("after %v it shows %d bytes, want %d, and holds %d", step, len(r.picture), len(want), len(r.partial))
			}
		}
	})
}
