package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/setup/document"
)

// A file is a settings file with a draft of what it is to become. Its paths are
// keys joined by dots. The first edit that fails is kept in err.
type file struct {
	path    string
	exists  bool
	found   []byte // its text when it was opened
	draft   *document.Document
	changes []change
	err     error
	// narrowed is the mode that it is to get, or 0.
	narrowed fs.FileMode
}

// A change is an edit as the owner is told of it.
type change struct{ what, why string }

func absolute(path string) (string, error) {
	expanded, err := settings.Path(path).Expand()
	if err != nil {
		return "", err
	}
	return filepath.Abs(expanded)
}

// openFile takes a missing file for an empty one.
func openFile(path string) (f *file, err error) {
	f = new(file)
	if f.path, err = absolute(path); err != nil {
		return nil, err
	}
	f.found, err = settings.ReadText(f.path)
	if f.exists = !errors.Is(err, fs.ErrNotExist); f.exists && err != nil {
		return nil, err
	}
	if f.draft, err = document.Parse(f.found); err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return f, nil
}

func (f *file) title() string {
	if f.exists {
		return "Changes to " + f.path
	}
	return "New file " + f.path
}

func (f *file) get(path string) any { return f.draft.Get(document.At(path)) }

func (f *file) has(path string) bool { return f.get(path) != nil }

// text returns a value as it would be typed on a command line, or "".
func (f *file) text(path string) string { return fmt.Sprint(cmp.Or[any](f.get(path), "")) }

// set changes nothing if the value is there already. A [settings.Secret] is not shown.
func (f *file) set(path string, value any, why string) {
	have, _ := json.Marshal(f.get(path)) // what is not JSON differs from value
	want, err := json.Marshal(value)
	if bytes.Equal(have, want) {
		return
	}
	shown := string(want)
	if secret, ok := value.(settings.Secret); ok {
		shown = secret.String()
	}
	f.record("set "+path+" to "+shown, why, cmp.Or(err, f.draft.Set(document.At(path), value)))
}

// copy takes a value from another file, with the comments inside it.
func (f *file) copy(path string, from *file) {
	at := document.At(path)
	f.record("take "+path+" from "+filepath.Base(from.path), "", f.draft.Set(at, from.draft.Source(at)))
}

func (f *file) remove(path, why string) {
	if at := document.At(path); f.draft.Source(at) != "" {
		f.record("remove "+path, why, f.draft.Delete(at))
	}
}

func (f *file) record(what, why string, err error) {
	f.changes = append(f.changes, change{what, why})
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", f.path, err)
	}
}

// hideFromStrangers is for a file that is given tokens. A new file is private already.
func (f *file) hideFromStrangers() {
	const strangers = 0o007
	if info, err := os.Stat(f.path); err == nil && info.Mode()&strangers != 0 {
		f.narrowed = info.Mode().Perm() &^ strangers
		f.record(fmt.Sprintf("change its mode to %o", f.narrowed), "so that other users cannot read its tokens", nil)
	}
}

// checkUntouched fails if something else wrote the file while the owner was answering.
func (f *file) checkUntouched() error {
	now, err := settings.ReadText(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !bytes.Equal(now, f.found) {
		return fmt.Errorf("%s was changed by something else meanwhile, so nothing was written: run setup again", f.path)
	}
	return nil
}

// save writes the draft, and returns where the old file is kept, if there was one.
// It writes in place, which keeps the file's owner and any link or mount of it.
func (f *file) save() (backup string, err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return "", err
	}
	// A change may be only a notice of what the gateway will do, or a new mode.
	edited := !f.exists || f.draft.String() != string(f.found)
	if f.exists && edited {
		if backup, err = f.backUp(); err != nil {
			return "", fmt.Errorf("back up %s: %w", f.path, err)
		}
	}
	if f.narrowed != 0 {
		if err := os.Chmod(f.path, f.narrowed); err != nil {
			return backup, err
		}
	}
	if !edited {
		return "", nil
	}
	return backup, overwrite(f.path, f.draft.String())
}

func (f *file) backUp() (string, error) {
	old, err := os.ReadFile(f.path)
	if err != nil {
		return "", err
	}
	backup, err := os.CreateTemp(filepath.Dir(f.path), filepath.Base(f.path)+"."+time.Now().Format(time.DateOnly)+"-*.bak")
	if err != nil {
		return "", err
	}
	_, err = backup.Write(old)
	return backup.Name(), errors.Join(err, backup.Sync(), backup.Close())
}

// overwrite never leaves the file empty, as a program that watches it might see.
func overwrite(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err == nil {
		err = file.Truncate(int64(len(text)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}
