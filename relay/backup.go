package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/reachylink/reachy-link/internal/control"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/store"
)

// Backup saves the store at path, whether or not the relay is running.
func Backup(ctx context.Context, storage config.Storage, path string) error {
	if err := checkInFile(storage); err != nil {
		return err
	}
	return store.SaveBackup(path, func(w io.Writer) error {
		if err := askForBackup(ctx, storage, w); !errors.Is(err, control.ErrNotRunning) {
			return err
		}
		// Opening would make an empty store, whose backup could replace a good one.
		if _, err := os.Stat(storage.Path(storeFile)); err != nil {
			return fmt.Errorf("there is no store to back up; check --config and --state-dir: %w", err)
		}
		file, err := store.OpenFile(storage.Path(storeFile))
		if err != nil {
			return err
		}
		return errors.Join(store.New(file).WriteBackup(w), file.Close())
	})
}

func checkInFile(storage config.Storage) error {
	redis, err := storage.Redis()
	if redis.Enabled {
		return store.ErrNotInFile
	}
	return err
}

func askForBackup(ctx context.Context, storage config.Storage, w io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://control/backup", nil)
	if err != nil {
		return err
	}
	answer, err := control.Transport(storage.Path(controlFile)).RoundTrip(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		why, _ := io.ReadAll(answer.Body)
		return fmt.Errorf("the running relay gave no backup: %s", why)
	}
	_, err = io.Copy(w, answer.Body)
	return err
}

func (c *core) serveBackup(w http.ResponseWriter, _ *http.Request) {
	if err := c.store.WriteBackup(w); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError) // once it has begun, its checksum fails instead
	}
}

// Restore replaces the store of a relay that is stopped, and returns where the old one is kept, if there was one.
func Restore(storage config.Storage, path string) (kept string, err error) {
	if err := checkInFile(storage); err != nil {
		return "", err
	}
	if err := makeStateDir(storage); err != nil {
		return "", err
	}
	return store.Restore(storage.Path(storeFile), path)
}
