package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/internal/settings"
)

// DefaultFile is read when no file is named, if it exists.
const DefaultFile settings.Path = "~/.config/reachy-link/relay.json5"

// Load reads the settings from flags, which may be nil, the environment and the
// file at path. An empty path means $REACHY_CONFIG, else DefaultFile.
func Load(path string, flags *pflag.FlagSet) (*Config, error) {
	tree, path, err := readFile(path)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return FromTree(nil, "", flags)
	}
	c, err := FromTree(tree, filepath.Dir(path), flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c.File = path
	return c, nil
}

// readFile returns the file that Load means by path, and its own path, which is empty if there is none.
func readFile(path string) (settings.Tree, string, error) {
	named := settings.Path(cmp.Or(path, os.Getenv("REACHY_CONFIG")))
	path, err := cmp.Or(named, DefaultFile).Expand()
	var tree settings.Tree
	if err == nil {
		tree, err = settings.ReadFile(path, "relay", "channels."+RobotChannel, "channels."+ChatChannel)
	}
	if named == "" && (path == "" || errors.Is(err, fs.ErrNotExist)) {
		return nil, "", nil
	}
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		err = fmt.Errorf("%w; check --config or REACHY_CONFIG, which name the settings file, or write one with reachy-relay setup", err)
	}
	return tree, path, err
}

// Reload reads the settings anew, from where they came.
func (c *Config) Reload() (*Config, error) { return Load(c.File, c.flags) }

// FromTree is Load for a file that is already parsed and lies in dir.
func FromTree(file settings.Tree, dir string, flags *pflag.FlagSet) (*Config, error) {
	c := Default()
	c.flags = flags
	ours, err := ourBlocks(file)
	if err != nil {
		return nil, err
	}
	// Paths in the file start at its folder; those on the command line are made
	// absolute first, so that they start at the working folder.
	if err := cmp.Or(absolute(flags, "state-dir"), absolute(flags, "tls-cert"), absolute(flags, "tls-key")); err != nil {
		return nil, err
	}
	if err := settings.Load(&c, ours, flags); err != nil {
		return nil, err
	}
	if gateway := block(file, "gateway"); gateway != nil {
		if err := c.Relay.Runtime.adopt(gateway); err != nil {
			return nil, err
		}
	}
	if err := c.finish(dir); err != nil {
		return nil, err
	}
	return &c, nil
}

func absolute(flags *pflag.FlagSet, name string) error {
	if flags == nil || !flags.Changed(name) {
		return nil
	}
	path, err := settings.Path(flags.Lookup(name).Value.String()).Expand()
	if err == nil {
		path, err = filepath.Abs(path)
	}
	return cmp.Or(err, flags.Set(name, path))
}

// ourBlocks leaves out what belongs to OpenClaw and its other channels.
func ourBlocks(file settings.Tree) (settings.Tree, error) {
	if file["$include"] != nil || block(file, "channels")["$include"] != nil {
		return nil, errors.New("$include is not followed: copy the channels block into the relay's own file")
	}
	for _, channel := range []string{RobotChannel, ChatChannel} {
		if block(block(file, "channels"), channel)["accounts"] != nil {
			return nil, errors.New("channels." + channel + ".accounts is not supported: move one account's keys up into the channel, and run one relay for each further account")
		}
	}
	ours := keepNear(file, "channels", "relay")
	for key, value := range ours {
		if channels, ok := value.(settings.Tree); ok && strings.EqualFold(key, "channels") {
			ours[key] = keepNear(channels, RobotChannel, ChatChannel)
		}
	}
	// Without this, settings that were put one level too high would be ignored.
	for _, key := range slices.Sorted(maps.Keys(file)) {
		for name, home := range map[string]string{RobotChannel: "channels", ChatChannel: "channels", "runtime": "relay", "stateDir": "relay"} {
			if strings.EqualFold(key, name) {
				return nil, fmt.Errorf("%s belongs inside the %s block", key, home)
			}
		}
	}
	return ours, nil
}

// keepNear returns the entries whose keys are among names, or so near to one
// that they are misspelt and should be reported.
func keepNear(tree settings.Tree, names ...string) settings.Tree {
	near := maps.Clone(tree)
	maps.DeleteFunc(near, func(key string, _ any) bool {
		return settings.Distance(key, settings.Nearest(key, names)) > 2
	})
	return near
}

// block returns the block of that name in any letter case, or nil.
func block(tree settings.Tree, name string) settings.Tree {
	for key, value := range tree {
		if inner, ok := value.(settings.Tree); ok && strings.EqualFold(key, name) {
			return inner
		}
	}
	return nil
}

// adopt fills what is unset from the gateway block of an openclaw.json.
func (r *Runtime) adopt(gateway settings.Tree) error {
	if r.Kind = cmp.Or(r.Kind, OpenClaw); !strings.EqualFold(string(r.Kind), string(OpenClaw)) {
		return nil
	}
	if port := gateway["port"]; r.URL == "" && port != nil {
		r.URL = fmt.Sprintf("ws://127.0.0.1:%v", port)
	}
	token := block(gateway, "auth")["token"]
	if r.Token != "" || token == nil {
		return nil
	}
	text, ok := token.(string)
	if !ok {
		return errors.New("gateway.auth.token refers to a secret that only OpenClaw can read: give the token in REACHY_RUNTIME_TOKEN")
	}
	text, err := settings.Substitute(text)
	if err != nil {
		return fmt.Errorf("gateway.auth.token %w", err)
	}
	r.Token = settings.Secret(text)
	return nil
}
