package relay

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/store"
)

func makeStateDir(storage config.Storage) error {
	if err := os.MkdirAll(storage.StateDir, 0o700); err != nil {
		return fmt.Errorf("relay.stateDir: %w", err)
	}
	return nil
}

func openStore(storage config.Storage, logger *log.Logger) (*store.Store, error) {
	redis, err := storage.Redis()
	if err != nil {
		return nil, err
	}
	if err := makeStateDir(storage); err != nil {
		return nil, err
	}
	file, err := store.OpenFile(storage.Path(storeFile))
	if err != nil {
		return nil, err
	}
	if file.OneHeader {
		logger.Warn("One of the store's two headers is damaged, as by a power cut; the last change before that may be lost")
	}
	if redis.Enabled {
		return openRedis(redis, file, logger)
	}
	return store.New(file), nil
}

// openRedis takes over file, where conversations go on while Redis is away.
func openRedis(settings config.Redis, file *store.File, logger *log.Logger) (*store.Store, error) {
	redis, err := store.NewRedis(store.RedisOptions{
		URL: string(settings.URL), Prefix: settings.KeyPrefix,
		Expiry: store.Expiry{Channel: config.ChatChannel, After: time.Duration(settings.SessionTTLSeconds) * time.Second},
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	shared, err := store.OpenShared(redis, file, logger)
	if err != nil {
		return nil, err
	}
	return store.New(shared), nil
}
