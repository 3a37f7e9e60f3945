package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
)

// A backup is backupMark, the store's file as of one moment, and the SHA-256 of
// that file.
const backupMark = "reachy-link backup 1\n"

// ErrNotInFile refuses to back up or restore a store that is in Redis.
var ErrNotInFile = errors.New("the store is in Redis, so use Redis's own backups, such as redis-cli --rdb")

// WriteBackup writes the whole store as it is at one moment. The store stays in use.
func (s *Store) WriteBackup(w io.Writer) error {
	file, ok := s.backend.(*File)
	if !ok {
		return ErrNotInFile
	}
	if _, err := io.WriteString(w, backupMark); err != nil {
		return err
	}
	sum := sha256.New()
	err := file.read(func(tx *bbolt.Tx) error {
		_, err := tx.WriteTo(io.MultiWriter(w, sum))
		return err
	})
	if err == nil {
		_, err = w.Write(sum.Sum(nil))
	}
	return err
}

// SaveBackup makes path what write writes, if that is a whole backup of a sound store.
// It replaces no other kind of file.
func SaveBackup(path string, write func(io.Writer) error) error {
	if old, err := os.Open(path); err == nil {
		defer old.Close()
		if !startsAsBackup(old) {
			return fmt.Errorf("%s exists and is not a backup; choose another name", path)
		}
	}
	return replace(path, func(draft *os.File) error {
		err := write(draft)
		if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == draft.Name() {
			return unwritable(path, failed.Err)
		} else if err != nil {
			return err
		}
		contents, err := unpack(draft)
		if err == nil {
			_, err = inspect(contents, wholeFile)
		}
		return err
	})
}

// Restore makes the store at path what a backup holds. Any store that was there,
// even a damaged one, is kept under the name returned.
func Restore(path, backup string) (kept string, err error) {
	from, err := os.Open(backup)
	if err != nil {
		return "", err
	}
	defer from.Close()
	// Its lock keeps a relay from starting on the old file meanwhile.
	old, err := openBolt(path, true)
	if errors.Is(err, ErrInUse) {
		return "", fmt.Errorf("%s: %w; stop it first", path, ErrInUse)
	} else if err == nil {
		defer old.Close()
	}
	err = replace(path, func(draft *os.File) error {
		contents, err := unpack(from)
		if err != nil {
			return fmt.Errorf("%s: %w", backup, err)
		}
		if _, err := io.Copy(draft, contents); err != nil {
			return unwritable("the store", err)
		}
		restored, err := OpenFile(draft.Name()) // which refuses a later format
		if err == nil {
			err = restored.Close()
		}
		if _, missing := os.Stat(path); err != nil || missing != nil {
			return err
		}
		kept = path + ".before-" + time.Now().UTC().Format("20060102T150405.000")
		return os.Link(path, kept)
	})
	return kept, err
}

func startsAsBackup(file *os.File) bool {
	mark := make([]byte, len(backupMark))
	_, _ = file.ReadAt(mark, 0) // what is too short does not match
	return string(mark) == backupMark
}

// unpack returns the store's file within a backup, and fails unless that is whole.
func unpack(backup *os.File) (*io.SectionReader, error) {
	info, err := backup.Stat()
	if err != nil {
		return nil, err
	}
	if !startsAsBackup(backup) {
		return nil, errors.New("it was not made by reachy-relay backup")
	}
	sum, want := sha256.New(), make([]byte, sha256.Size)
	start := int64(len(backupMark))
	end := max(start, info.Size()-sha256.Size)
	if _, err := io.Copy(sum, io.NewSectionReader(backup, start, end-start)); err != nil {
		return nil, err
	}
	if _, err := backup.ReadAt(want, end); err != nil || !bytes.Equal(sum.Sum(nil), want) {
		return nil, errors.New("the backup is cut short or damaged")
	}
	return io.NewSectionReader(backup, start, end-start), nil
}

// replace leaves at path the whole of a new private file, or else what was there.
func replace(path string, fill func(draft *os.File) error) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	draft, err := os.CreateTemp(dir.Name(), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	_ = dir.Sync() // which not every file system can
	return nil
}
