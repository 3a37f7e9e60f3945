// Package update replaces the installed edge with a newer one, in such a way that the robot
// has a working edge whenever the power is cut.
//
// The new binary moves through the installation's folder by atomic renames:
//
//	download-ID        the running edge fetches it and checks its signature
//	reachy-edge.next   at a quiet moment; the edge then exits, and its service restarts it
//	reachy-edge.trial  the old edge runs it as a child, with a deadline
//	reachy-edge        the new edge, once it has reached the relay, stayed up and worked the body
//
// The service only ever starts reachy-edge, which is always a version that has worked. To roll
// back is to remove reachy-edge.trial, which takes no room on the disk and no help from it.
package update

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reachylink/reachy-link/internal/durable"
	"github.com/reachylink/reachy-link/internal/release"
)

const (
	currentFile = "reachy-edge"
	nextFile    = currentFile + ".next"
	trialFile   = currentFile + ".trial"
	recordFile  = "update.json"
	downloads   = "download-"
)

// A Folder holds an installed edge.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Program is the binary that the service starts.
func (f Folder) Program() string { return f.path(currentFile) }

// Locate returns the folder that a running program was started from, and whether it is on trial.
func Locate(executable string) (f Folder, onTrial bool) {
	return Folder(filepath.Dir(executable)), filepath.Base(executable) == trialFile
}

// Install makes binary the installed edge, and drops any update that is under way.
func (f Folder) Install(binary []byte) error {
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	if err := f.remove(nextFile, trialFile, recordFile, downloads+"*"); err != nil {
		return err
	}
	return durable.Write(f.Program(), binary, 0o755)
}

// Pin sets the key with which updates must be signed.
func (f Folder) Pin(key release.Key) error {
	return durable.Write(f.path(release.KeyFile), []byte(key.String()+"\n"), 0o644)
}

// Key returns the pinned key.
func (f Folder) Key() (release.Key, error) {
	text, err := os.ReadFile(f.path(release.KeyFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("no release key was pinned at install, so this robot takes no updates: flash it again with a key")
	}
	if err != nil {
		return release.Key{}, err
	}
	return release.ParseKey(string(text))
}

func (f Folder) remove(patterns ...string) (err error) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(string(f)), pattern) // the patterns are ours
		for _, name := range names {
			err = errors.Join(err, os.Remove(f.path(name)))
		}
	}
	return err
}

// A record is the last attempt that came as far as a restart. Versions on both sides of an
// update read it, so its fields may be added to but never changed.
type record struct {
	Attempt string `json:"attempt"`
	Version string `json:"version"`
	// Problem is what to report if another version than Version is found running.
	Problem string `json:"problem"`
	// Body is what the old version could do, and so what the new one must.
	Body Ability `json:"body,omitempty"`
	// Lack is the new version's own word on why it is not confirmed yet.
	Lack string `json:"lack,omitempty"`
}

// lastRecord takes a record that cannot be read for none.
func (f Folder) lastRecord() (r record) {
	if text, err := os.ReadFile(f.path(recordFile)); err == nil {
		_ = json.Unmarshal(text, &r)
	}
	return r
}

func (f Folder) save(r record, problem string) error {
	r.Problem = fmt.Sprintf("%s was rolled back: %s", r.Version, problem)
	return f.write(r)
}

func (f Folder) write(r record) error {
	text, _ := json.Marshal(r) // strings
	return durable.Write(f.path(recordFile), text, 0o644)
}

// stage makes a verified download the next version to try.
func (f Folder) stage(download string, r record) error {
	// Said beforehand, since after a power cut or on a full disk nothing more can be.
	if err := f.save(r, "the robot or its service stopped before the new version was confirmed"); err != nil {
		return err
	}
	return durable.Rename(download, f.path(nextFile))
}

// confirm ends a trial for good. It fails if the trial has been rolled back.
func (f Folder) confirm() error { return durable.Rename(f.path(trialFile), f.Program()) }

// rollBack ends a trial unless it was confirmed. Both act on the one file, so only one succeeds.
func (f Folder) rollBack() (rolledBack bool) {
	return !errors.Is(os.Remove(f.path(trialFile)), fs.ErrNotExist)
}
