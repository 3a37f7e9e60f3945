package edge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/internal/durable"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
)

// The files of the state folder. An idle edge writes to none.
const (
	sessionFile = "session-id"
	stopFile    = "emergency-stop" // holds the reason
	muteFile    = "speech-stopped"
	rulesFile   = "rules.json"
)

// sessionID returns the id under which the relay keeps this robot's history, making one if need be.
func sessionID(c *config.Config) (string, error) {
	path := c.InState(sessionFile)
	text, err := settings.ReadText(path)
	id := strings.TrimSpace(string(text))
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case id == "":
		id = uuid.NewString()
		return id, WriteState(path, []byte(id+"\n"))
	case len(id) > protocol.MaxSessionIDBytes || strings.ContainsFunc(id, unicode.IsControl) || !utf8.ValidString(id):
		return "", fmt.Errorf("%s must hold one line of text, of at most %d bytes; delete it to start a new history", path, protocol.MaxSessionIDBytes)
	}
	return id, nil
}

// WriteState replaces a private file so that a power cut leaves the old or the new.
func WriteState(path string, data []byte) error {
	if err := durable.Write(path, data, 0o600); err != nil {
		return fmt.Errorf("%w; check that its disk has room and takes writes", err)
	}
	return nil
}

func forget(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// speechSwitch is the conversation's mute, kept across restarts.
type speechSwitch struct{ edge *Edge }

func (s speechSwitch) Muted() bool { return s.edge.Talk.Muted() }

func (s speechSwitch) SetMuted(muted bool) (was bool, err error) {
	e := s.edge
	e.muteMu.Lock()
	defer e.muteMu.Unlock()
	if was = e.Talk.SetMuted(muted); muted {
		err = WriteState(e.Config.InState(muteFile), nil)
	} else {
		err = forget(e.Config.InState(muteFile))
	}
	if err != nil {
		err = fmt.Errorf("a restart will undo it: %w", err)
	}
	return was, err
}

func (e *Edge) restoreMute() {
	_, err := os.Stat(e.Config.InState(muteFile))
	e.Talk.SetMuted(err == nil)
}
