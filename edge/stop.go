package edge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/internal/settings"
)

// EmergencyStop freezes the robot and turns its torque off, across restarts too, until ClearStop.
// The robot is stopped even if there is an error, which says that a restart would forget it.
func (e *Edge) EmergencyStop(reason string) error {
	reason = stopReason(reason)
	e.Motion.EmergencyStop(reason) // first, since the lock's holder may be waiting for the disk
	e.stopMu.Lock()
	defer e.stopMu.Unlock()
	e.Motion.EmergencyStop(reason)
	return saveStop(e.Config, reason)
}

// ClearStop ends an emergency stop, and lets motors that had too many faults try again. It is for
// people: no tool may reach it.
func (e *Edge) ClearStop() error {
	e.stopMu.Lock()
	defer e.stopMu.Unlock()
	if err := forgetStop(e.Config); err != nil {
		return err
	}
	e.Motion.ClearStop()
	return nil
}

func (e *Edge) restoreStop() {
	if reason, stopped := savedStop(e.Config); stopped {
		e.Motion.EmergencyStop(reason)
	}
}

func stopReason(text string) string {
	return fmt.Sprintf("%.200s", cmp.Or(strings.Join(strings.Fields(text), " "), "no reason given"))
}

func saveStop(c *config.Config, reason string) error {
	if err := WriteState(c.InState(stopFile), []byte(reason+"\n")); err != nil {
		// A full disk may still have room for a name, and an empty file is a stop too.
		if os.WriteFile(c.InState(stopFile), nil, 0o600) != nil {
			return fmt.Errorf("the stop will not survive a restart: %w", err)
		}
	}
	return nil
}

// Stopped reports whether an emergency stop holds.
func Stopped(c *config.Config) bool {
	_, stopped := savedStop(c)
	return stopped
}

// savedStop takes a file that cannot be read for a stop.
func savedStop(c *config.Config) (reason string, stopped bool) {
	text, err := settings.ReadText(c.InState(stopFile))
	return stopReason(string(text)), !errors.Is(err, fs.ErrNotExist)
}

func forgetStop(c *config.Config) error { return forget(c.InState(stopFile)) }
