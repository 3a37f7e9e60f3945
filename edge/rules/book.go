// Package rules keeps what a robot was told about how to behave, and has the parts of enforcing it
// that belong to no one device. docs/edge.md describes the rules.
package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/internal/durable"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
)

// FollowAction is the action that turns the following of faces on and off.
const FollowAction = "follow_faces"

// ErrQuiet is the answer to a command in quiet hours.
var ErrQuiet = errors.New("the robot is keeping its quiet hours")

// restful are the actions that quiet hours allow.
var restful = []string{"status", "stop_moving", "sleep", "stop_conversation", "resume_conversation", "set_volume"}

// A page is all that is stored.
type page struct {
	Rules protocol.Rules `json:"rules"`
	// Following is a tool's word on Rules.FollowFaces.
	Following *bool  `json:"following,omitempty"`
	Traces    Traces `json:"traces,omitzero"`
}

// A Book holds the rules in force, and keeps them in a file. It is safe for concurrent use.
type Book struct {
	path string

	mu         sync.Mutex
	page       page
	quietHours protocol.Week
	// What is wrong: with the file that was read, with the last rules that came, and with saving.
	damaged, refused, unsaved error

	saving sync.Mutex
	saved  []byte
}

// Open reads the book in a file, which need not exist. If it cannot be read, the rules that it held
// are unknown, so the robot keeps quiet until it is told them again.
func Open(path string) *Book {
	b := &Book{path: path}
	text, err := settings.ReadText(path)
	var stored page
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err == nil {
		err = b.Take(stored.Rules)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		b.damaged, b.refused = fmt.Errorf("the stored rules cannot be read (%w), so the robot rests; connect it to its relay, or delete %s", err, path), nil
		return b
	}
	b.page.Following, b.page.Traces = stored.Following, stored.Traces
	b.saved, _ = json.Marshal(b.page) // plain data
	return b
}

// Take puts rules in force, unless they are invalid. It does not wait for the disk: see Save.
func (b *Book) Take(rules protocol.Rules) error {
	rules, err := rules.Checked()
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		b.refused = fmt.Errorf("the relay's rules were refused (%w), so the last ones hold; correct them on the relay, or update this robot", err)
		return err
	}
	if rules.FollowFaces != b.page.Rules.FollowFaces || !rules.Allows(FollowAction) {
		b.page.Following, b.page.Traces.Following = nil, nil
	}
	if !rules.ForgetVisitors {
		b.page.Traces = Traces{}
	}
	b.page.Rules, b.damaged, b.refused = rules, nil, nil
	b.quietHours, _ = rules.QuietHours.Week() // which was checked
	return nil
}

// Save writes the book if it has changed. A failure shows in Faults, and the next call tries again.
func (b *Book) Save() {
	b.saving.Lock()
	defer b.saving.Unlock()
	b.mu.Lock()
	text, _ := json.Marshal(b.page) // plain data
	keep := b.damaged != nil
	b.mu.Unlock()
	var err error
	if !keep && !bytes.Equal(text, b.saved) {
		if err = durable.Write(b.path, text, 0o600); err == nil {
			b.saved = text
		} else {
			err = fmt.Errorf("the rules will not survive a restart (%w); make room in the state folder", err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unsaved = err
}

// Rules returns the rules in force. Their slices must not be changed.
func (b *Book) Rules() protocol.Rules {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.page.Rules
}

// Rest says why the robot must be still and silent now, or returns nil.
func (b *Book) Rest() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.quietHours.Contains(time.Now()) {
		return ErrQuiet
	}
	return b.damaged
}

// Permit says why an action may not run now, or returns nil.
func (b *Book) Permit(action string) error {
	if !b.Rules().Allows(action) {
		return fmt.Errorf("the rules of this place do not allow %s", action)
	} else if slices.Contains(restful, action) {
		return nil
	}
	return b.Rest()
}

// Following reports whether the head is to follow faces.
func (b *Book) Following() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.page.Following != nil {
		return *b.page.Following
	}
	return b.page.Rules.FollowFaces
}

// SetFollowing overrides the rule on following until that changes.
func (b *Book) SetFollowing(on bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.page.Rules.Allows(FollowAction) {
		b.page.Following = &on
	}
}

// Faults says what is wrong with the book.
func (b *Book) Faults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, err := range []error{b.damaged, b.refused, b.unsaved} {
		if err != nil {
			faults = append(faults, err.Error())
		}
	}
	return faults
}
