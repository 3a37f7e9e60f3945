package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrInUse means that another process has the store's file open.
var ErrInUse = errors.New("another relay is using it")

// inspectAtOpen is how much of the file is checked before it is used, so that a large
// store starts quickly. The rest is checked as it is read, and by each backup.
const inspectAtOpen = 16 << 20

// Where each backend, of whichever version, holds its FormatVersion.
const metaTable, formatKey = Table("meta"), "format"

// OpenFile opens the store at path, or creates it. It writes nothing to a file that it refuses.
func OpenFile(path string) (*File, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	return f, nil
}

func openFile(path string) (*File, error) {
	oneHeader, err := vet(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	db, err := openBolt(path, false)
	if isNew && err != nil && !errors.Is(err, ErrInUse) {
		_ = os.Remove(path) // what a full disk let us write would pass for damage
		err = unwritable("it", err)
	}
	if err != nil {
		return nil, err
	}
	f := &File{db: db, commits: committer{db: db}, OneHeader: oneHeader}
	if err := CheckFormat(context.Background(), f); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return f, nil
}

func openBolt(path string, readOnly bool) (db *bbolt.DB, err error) {
	err = guarded(func() (err error) {
		db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, ReadOnly: readOnly, FreelistType: bbolt.FreelistMapType})
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = ErrInUse
	}
	return db, err
}

// vet refuses a file that is damaged or of another format.
func vet(path string) (oneHeader bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	// Its lock keeps writers out. Any other failure is one that inspect explains better.
	db, err := openBolt(path, true)
	if errors.Is(err, ErrInUse) {
		return false, err
	} else if err == nil {
		defer db.Close()
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return false, err
	}
	oneHeader, err = inspect(io.NewSectionReader(file, 0, size), inspectAtOpen)
	if err != nil && db != nil {
		// What a later version wrote may look like damage.
		if found, _ := (&File{db: db}).Get(context.Background(), metaTable, formatKey); found != nil && knownFormat(found) != nil {
			err = knownFormat(found)
		}
	}
	return oneHeader, err
}

// CheckFormat stamps a new backend with FormatVersion, and refuses one that has another.
func CheckFormat(ctx context.Context, backend Backend) error {
	found, err := backend.Get(ctx, metaTable, formatKey)
	switch {
	case err != nil:
		return err
	case found == nil:
		return backend.Update(ctx, metaTable, formatKey, becomes([]byte(strconv.Itoa(FormatVersion))))
	}
	return knownFormat(found)
}

func knownFormat(found []byte) error {
	if string(found) != strconv.Itoa(FormatVersion) {
		return fmt.Errorf("it has format %.20s and this relay reads format %d: use the newer relay that wrote it", found, FormatVersion)
	}
	return nil
}

func unwritable(what string, cause error) error {
	return fmt.Errorf("%s cannot be written: %w; check that its disk has room and takes writes", what, cause)
}
