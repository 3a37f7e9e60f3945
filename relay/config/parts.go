package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/internal/settings"
)

// A command that is run beside the relay reads only the part of the settings that it needs,
// since its shell lacks the variables that hold the service's secrets.

// StateDir is Load of relay.stateDir alone, which is all that it takes to reach a running relay. So an
// emergency stop is not held up by a mistake elsewhere in the file, or by a variable that only the relay has.
func StateDir(path string, flags *pflag.FlagSet) (string, error) {
	var only struct {
		Relay struct {
			StateDir settings.Path `json:"stateDir" flag:"state-dir"`
		} `json:"relay" env:"-"`
	}
	dir := &only.Relay.StateDir
	if err := cmp.Or(absolute(flags, "state-dir"), settings.Load(&only, nil, flags)); err != nil {
		return "", err
	}
	tree, path, err := readFile(path)
	if *dir == "" {
		*dir, tree = Default().Relay.StateDir, narrow(tree, "relay", "stateDir")
		if err = cmp.Or(err, settings.Load(&only, tree, nil)); err != nil {
			return "", fmt.Errorf("%w; --state-dir reaches a running relay without this file", err)
		}
	}
	var f faults
	f.resolve(dir, filepath.Dir(path))
	return string(*dir), errors.Join(f...)
}

// Storage says where the store is.
type Storage struct {
	StateDir string
	// Redis is read only on demand, since a command that finds the relay running needs no password for it.
	Redis func() (Redis, error)
}

// Path returns the path of a file in the state folder.
func (s Storage) Path(name string) string { return filepath.Join(s.StateDir, name) }

// Storage returns where these settings keep the store.
func (c *Config) Storage() Storage {
	return Storage{string(c.Relay.StateDir), func() (Redis, error) {
		if !c.Channels.Chat.UsesRedis() {
			return Redis{}, nil
		}
		return c.Channels.Chat.Redis, nil
	}}
}

// LoadStorage is Load of the state folder and Redis alone.
func LoadStorage(path string, flags *pflag.FlagSet) (Storage, error) {
	dir, err := StateDir(path, flags)
	return Storage{dir, func() (Redis, error) {
		c, err := loadParts(path, flags, []string{"channels", ChatChannel, "redis", "enabled"})
		if err != nil || !c.Channels.Chat.UsesRedis() {
			return Redis{}, err
		}
		if c, err = loadParts(path, flags, []string{"channels", ChatChannel, "redis"}); err != nil {
			return Redis{Enabled: true}, err
		}
		var f faults
		c.Channels.Chat.Redis.finish(&f)
		return c.Channels.Chat.Redis, errors.Join(f...)
	}}, err
}

// LoadConsole is Load of the console's addresses alone.
func LoadConsole(path string, flags *pflag.FlagSet) (Console, error) {
	c, err := loadParts(path, flags, []string{"relay", "console"}, []string{"relay", "public"})
	if err != nil {
		return Console{}, err
	}
	var f faults
	c.Relay.Console.finish(&f)
	c.finishPublic(&f, "")
	return c.Relay.Console, errors.Join(f...)
}

// loadParts returns unchecked settings that have of the file only what each list of keys leads to.
func loadParts(path string, flags *pflag.FlagSet, parts ...[]string) (*Config, error) {
	file, path, err := readFile(path)
	if err != nil {
		return nil, err
	}
	c := Default()
	file, err = ourBlocks(file)
	for _, keys := range parts {
		err = cmp.Or(err, settings.Load(&c, narrow(file, keys...), flags))
	}
	if err != nil && path != "" {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return &c, err
}

// narrow returns what lies along a path of keys, or of their misspellings.
func narrow(tree settings.Tree, keys ...string) settings.Tree {
	if len(keys) == 0 {
		return tree
	}
	near := keepNear(tree, keys[0])
	for key, value := range near {
		if inner, ok := value.(settings.Tree); ok {
			near[key] = narrow(inner, keys[1:]...)
		}
	}
	return near
}
