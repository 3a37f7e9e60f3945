package update

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/durable"
)

// lieDown is how long a version that is told to stop has to lay the robot down.
const lieDown = 15 * time.Second

// TryNext is the first thing that the installed edge does. If a new version is waiting, it runs that
// with args until it ends, and rolls it back unless it confirms itself within limit. The caller then
// exits, and the service starts whichever version is left. Otherwise tried is false.
func (f Folder) TryNext(ctx context.Context, args []string, limit time.Duration, logger *log.Logger) (tried bool, err error) {
	if f.rollBack() {
		logger.Warn("Rolled back an update whose trial was cut short")
	}
	if err := durable.Rename(f.path(nextFile), f.path(trialFile)); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			logger.Error("Could not try the update", "why", err)
		}
		return false, nil
	}
	attempt := f.lastRecord()
	logger.Info("Trying a new version", "version", attempt.Version)

	running, stop := context.WithCancel(ctx)
	defer stop()
	child := exec.CommandContext(running, f.path(trialFile), args...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	// Without the variable, systemd's watchdog is the child's to feed.
	child.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "WATCHDOG_PID=") })
	child.Cancel, child.WaitDelay = func() error { return child.Process.Signal(syscall.SIGTERM) }, lieDown
	ended := make(chan error, 1)
	go func() { ended <- child.Run() }()

	var problem string
	select {
	case <-time.After(limit):
		if f.rollBack() {
			problem = fmt.Sprintf("it did not reach the relay, stay up and work the body within %v", limit)
			stop()
		}
		err = <-ended
	case err = <-ended:
		switch {
		case !f.rollBack():
		case ctx.Err() != nil:
			problem = "the service was stopped before the new version was confirmed"
		case child.ProcessState == nil:
			problem = fmt.Sprintf("it could not be started (%v)", err)
		default:
			problem = fmt.Sprintf("it ended before it was confirmed (%v)", child.ProcessState)
		}
	}
	if problem != "" {
		if lack := f.lastRecord().Lack; lack != "" {
			problem += "; " + lack
		}
		logger.Error("Rolled back", "version", attempt.Version, "why", problem)
		return true, f.save(attempt, problem)
	}
	if errors.Is(err, context.Canceled) { // it obeyed, and exited with 0
		err = nil
	}
	return true, err
}
