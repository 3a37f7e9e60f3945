package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wornFile has been through many commits, and has branches, values of several pages, small tables and free pages.
func wornFile(t testing.TB) (path string, data []byte) {
	path = filepath.Join(t.TempDir(), "relay.db")
	f, err := OpenFile(path)
	check(t, err)
	f.db.NoSync = true
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 110 {
		key := fmt.Sprint("robot-", random.IntN(4))
		check(t, f.Append(t.Context(), history, key, bytes.Repeat([]byte{'a' + byte(i%26)}, random.IntN(400)), 15))
		if i%50 == 0 {
			check(t, f.Update(t.Context(), "small", key, becomes([]byte("{}"))))
			check(t, f.Update(t.Context(), "large", "one", becomes(bytes.Repeat([]byte(key), 1000))))
			check(t, f.Drop(t.Context(), history, key))
		}
	}
	check(t, f.Close())
	data, err = os.ReadFile(path)
	check(t, err)
	return path, data
}

func dump(t *testing.T, f *File) (all map[string]string, pages int) {
	all = map[string]string{}
	check(t, f.read(func(tx *bbolt.Tx) error {
		pages = int(tx.Size()) / os.Getpagesize()
		return tx.ForEach(func(table []byte, b *bbolt.Bucket) error {
			return b.ForEach(func(k, v []byte) error {
				all[string(table)+"/"+string(k)] = string(v)
				return nil
			})
		})
	}))
	return all, pages
}

func TestDamageIsRefusedUnlessItHarmsNothing(t *testing.T) {
	path, whole := wornFile(t)
	f, err := OpenFile(path)
	check(t, err)
	want, pages := dump(t, f)
	check(t, f.Close())
	size, random := os.Getpagesize(), rand.New(rand.NewPCG(3, 4))
	whole = whole[:pages*size]

	refused := 0
	try := func(what string, data []byte) {
		check(t, os.WriteFile(path, data, 0o600))
		f, err := OpenFile(path)
		if err == nil {
			if got, _ := dump(t, f); !maps.Equal(got, want) && !f.OneHeader {
				t.Errorf("%s went unnoticed", what)
			}
			check(t, f.Close())
			return
		}
		refused++
		if after, _ := os.ReadFile(path); !errors.As(err, new(*DamageError)) || !bytes.Equal(after, data) {
			t.Errorf("%s gave %v; unchanged: %v", what, err, bytes.Equal(after, data))
		}
	}
	try("garbage", bytes.Repeat([]byte("junk"), 10_000))
	for page := range pages {
		try(fmt.Sprint("a cut at page ", page), whole[:page*size+page%2*100])
		data := slices.Clone(whole)
		clear(data[page*size:][:size])
		try(fmt.Sprint("zeroing page ", page), data)
		// Most of what bbolt trusts is at the start of a page.
		for _, within := range []int{16, 16, 64, 64, 256, size} {
			data, at := slices.Clone(whole), page*size+random.IntN(within)
			data[at] ^= 1 << random.IntN(8)
			try(fmt.Sprint("a flip in byte ", at), data)
		}
	}
	if refused < 2*pages {
		t.Errorf("only %d files were refused", refused)
	}
}

// As with damage that lies past what is inspected at the start.
func TestDamageToAnOpenFileFailsWhatMeetsIt(t *testing.T) {
	for name, spoil := range map[string]func(file *os.File, page int64) error{
		"zeroed":    func(file *os.File, page int64) error { return overwrite(file, page, make([]byte, os.Getpagesize())) },
		"flipped":   func(file *os.File, page int64) error { return overwrite(file, page+1000, []byte("?")) },
		"misplaced": func(file *os.File, page int64) error { return overwrite(file, page+20, []byte{0, 0, 0, 0x70}) },
	} {
		t.Run(name, func(t *testing.T) {
			path, _ := wornFile(t)
			f, err := OpenFile(path)
			check(t, err)
			defer f.Close()
			backup := filepath.Join(t.TempDir(), "backup")
			check(t, SaveBackup(backup, New(f).WriteBackup))
			good, _ := os.ReadFile(backup)

			var page int64
			check(t, f.view("large", func(b bucket) error {
				page = int64(b.Root()) * int64(os.Getpagesize())
				return nil
			}))
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			check(t, err)
			check(t, errors.Join(spoil(file, page), file.Close()))

			_, read := f.Get(t.Context(), "large", "one")
			saved := SaveBackup(backup, New(f).WriteBackup)
			for _, err := range []error{read, saved, f.Update(t.Context(), "large", "one", becomes(nil))} {
				if !errors.As(err, new(*DamageError)) || !strings.Contains(err.Error(), "reachy-relay restore") {
					t.Errorf("got %v", err)
				}
			}
			if after, _ := os.ReadFile(backup); !bytes.Equal(after, good) {
				t.Error("the good backup was replaced")
			}
			check(t, f.Update(t.Context(), "small", "other", becomes([]byte("{}"))))
		})
	}
}

func TestAStartChecksTheFirst16MiB(t *testing.T) {
	path := filepath.Join(t.TempDir(), "relay.db")
	f, err := OpenFile(path)
	check(t, err)
	f.db.NoSync = true
	for i := range 72 {
		check(t, f.Update(t.Context(), "large", fmt.Sprintf("%02d", i), becomes(fmt.Appendf(make([]byte, 256<<10), "<%d>", i))))
	}
	check(t, f.Close())
	data, err := os.ReadFile(path)
	check(t, err)
	// The last damage is at 15 MiB, and the one before it at 17.
	for _, record := range []int{68, 60} {
		mark := fmt.Appendf(nil, "\x00\x00<%d>", record)
		check(t, os.WriteFile(path, bytes.ReplaceAll(data, mark, make([]byte, len(mark))), 0o600))
		f, err := OpenFile(path)
		if (err == nil) != (record == 68) {
			t.Fatalf("with record %d damaged, opening gave %v", record, err)
		} else if err == nil {
			err = SaveBackup(path+".backup", New(f).WriteBackup)
			check(t, f.Close())
		}
		if !errors.As(err, new(*DamageError)) {
			t.Errorf("with record %d damaged: %v", record, err)
		}
	}
}

func overwrite(file *os.File, at int64, data []byte) error {
	_, err := file.WriteAt(data, at)
	return err
}

func FuzzInspect(f *testing.F) {
	_, whole := wornFile(f)
	f.Add(uint32(0), []byte{})
	f.Add(uint32(3*os.Getpagesize()+8), []byte{1, 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		data := slices.Clone(whole)
		copy(data[int(at)%len(data):], patch)
		_, err := inspect(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), wholeFile)
		if err != nil && (bytes.Equal(data, whole) || !errors.As(err, new(*DamageError))) {
			t.Error(err)
		}
	})
}
