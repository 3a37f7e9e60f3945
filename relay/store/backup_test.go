package store

import (
	"bytes"
	"crypto/sha256"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// With reseal the checksums are made to fit, as in a backup that was forged.
func FuzzBackup(f *testing.F) {
	_, contents := wornFile(f)
	sum := sha256.Sum256(contents)
	whole := slices.Concat([]byte(backupMark), contents, sum[:])
	pageSizeAt := uint32(len(backupMark) + pageHeader + 8)
	f.Add(uint32(0), []byte{}, uint32(0), false)
	f.Add(uint32(0), []byte("R"), uint32(0), false)
	f.Add(uint32(9000), []byte("junk"), uint32(0), false)
	f.Add(uint32(0), []byte{}, uint32(len(whole)-len(backupMark)), false)
	f.Add(pageSizeAt, []byte{4, 0, 0, 0}, uint32(0), true)
	f.Fuzz(func(t *testing.T, at uint32, patch []byte, cut uint32, reseal bool) {
		data := slices.Clone(whole[:len(whole)-int(cut%uint32(len(whole)))])
		copy(data[at%uint32(len(data)):], patch)
		if end := len(data) - sha256.Size; reseal && end > len(backupMark)+pageHeader+metaSize {
			meta, metaSum := data[len(backupMark)+pageHeader:], fnv.New64a()
			metaSum.Write(meta[:metaSize-8])
			native.PutUint64(meta[metaSize-8:], metaSum.Sum64())
			sum := sha256.Sum256(data[len(backupMark):end])
			copy(data[end:], sum[:])
		}
		dir := t.TempDir()
		path, backup := filepath.Join(dir, "relay.db"), filepath.Join(dir, "backup")
		check(t, os.WriteFile(path, []byte("old"), 0o600))
		check(t, os.WriteFile(backup, data, 0o600))

		notSaved := SaveBackup(filepath.Join(dir, "saved"), func(w io.Writer) error { _, err := w.Write(data); return err })
		_, notRestored := Restore(path, backup)
		now, err := os.ReadFile(path)
		check(t, err)
		switch intact := bytes.Equal(data, whole); {
		case notRestored != nil && string(now) != "old":
			t.Errorf("it replaced the store, yet said %v", notRestored)
		case intact && (notSaved != nil || !bytes.Equal(now, contents)):
			t.Errorf("a whole backup gave %v and %v", notSaved, notRestored)
		case !intact && !reseal && (notSaved == nil || notRestored == nil):
			t.Errorf("a damaged backup gave %v and %v", notSaved, notRestored)
		}
	})
}
