package backend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/daemon"
	"github.com/reachylink/reachy-link/hw/dynamixel"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/serialport"
	"github.com/reachylink/reachy-link/internal/backoff"
)

// bootTimeout is how long a daemon that starts at boot is given to answer.
const bootTimeout = 90 * time.Second

// GiveBack returns the servo bus to the daemon, with the robot limp, if a process that borrowed it
// died. Otherwise it does nothing, so it suits a service's stop step.
func GiveBack(ctx context.Context, config Config) error {
	s, err := newSetup(config, thisComputer)
	if err != nil {
		return err
	}
	return s.giveBack(ctx)
}

// loanFile exists from before the daemon is stopped until it runs again.
func (s *setup) loanFile() string { return filepath.Join(s.StateDir, "borrowed-bus") }

func (s *setup) owesBus() bool {
	_, err := os.Stat(s.loanFile())
	return err == nil
}

func (s *setup) openBus() (*mini.Body, error) {
	return mini.Open(Serial, func() (dynamixel.Port, error) { return s.openPort(s.SerialPort) })
}

func (s *setup) openSerial(ctx context.Context) (hw.Body, error) {
	crashed := s.owesBus()
	stopped, err := s.borrow(ctx)
	var body *mini.Body
	if err == nil {
		body, err = s.openBus()
	}
	switch {
	case err != nil && stopped:
		return nil, errors.Join(err, s.repay(context.WithoutCancel(ctx)))
	case err != nil:
		return nil, err
	case !s.owesBus():
		return body, nil
	case crashed:
		body.Adopt()
	}
	return borrowed{body, s}, nil
}

// borrow has the daemon let go of the bus, if it holds it, and reports whether it was told to.
func (s *setup) borrow(ctx context.Context) (stopped bool, err error) {
	status, found, err := s.findDaemon(ctx)
	if err != nil || !found || !status.HoldsBus() {
		return false, err
	}
	holder, err := s.daemon.Holder(ctx)
	if err != nil {
		return false, err
	}
	if holder != "" {
		return false, fmt.Errorf("%w: %s; stop it, or use --backend daemon, which waits its turn", hw.ErrHeld, holder)
	}
	// No sync is needed: after a power cut the daemon starts afresh.
	if err := errors.Join(os.MkdirAll(s.StateDir, 0o700), os.WriteFile(s.loanFile(), nil, 0o600)); err != nil {
		return false, fmt.Errorf("note the loan of the daemon's bus: %w", err)
	}
	s.Log.Info("asking the daemon to lend us the servo bus")
	return true, s.daemon.Stop(ctx, !s.Stopped)
}

// findDaemon returns the status of this computer's daemon, waiting for one that is about to start.
func (s *setup) findDaemon(ctx context.Context) (status daemon.Status, found bool, err error) {
	if !s.daemon.Local() {
		return status, false, nil
	}
	for start, said := time.Now(), false; ; said = true {
		status, err = s.daemon.Status(ctx)
		switch {
		case err == nil:
			return status, true, nil
		case !s.daemonStartsAtBoot() && !errors.Is(err, context.DeadlineExceeded):
			return status, false, ctx.Err()
		case time.Since(start) > bootTimeout:
			return status, false, fmt.Errorf("%w; it may open the servo bus at any time, so restart it or disable its service", err)
		case !said:
			s.Log.Info("waiting for the daemon, which has to lend us the servo bus")
		}
		if err := backoff.Sleep(ctx, 500*time.Millisecond); err != nil {
			return status, false, err
		}
	}
}

// A borrowed body gives the bus back when it is closed.
type borrowed struct {
	*mini.Body
	lender *setup
}

func (b borrowed) Close() error {
	return errors.Join(b.Body.Close(), b.lender.repay(context.Background()))
}

func (s *setup) giveBack(ctx context.Context) error {
	if !s.owesBus() {
		return nil
	}
	status, err := s.daemon.Status(ctx)
	if err != nil {
		return err
	}
	// The process may have died while the daemon was still letting go.
	if status.State == daemon.Stopping {
		if err := s.daemon.Stop(ctx, false); err != nil {
			return err
		}
	} else if status.HoldsBus() {
		return s.forgetLoan() // it has been restarted since
	}
	// The port's lock also shows that the borrower is really gone.
	body, err := s.openBus()
	if errors.Is(err, serialport.ErrBusy) {
		return err
	}
	if err == nil {
		body.Adopt()
		err = body.Close()
	}
	return errors.Join(err, s.repay(ctx))
}

func (s *setup) repay(ctx context.Context) error {
	if err := s.daemon.Start(ctx); err != nil {
		return fmt.Errorf("give the servo bus back: %w", err)
	}
	s.Log.Info("gave the servo bus back to the daemon")
	return s.forgetLoan()
}

func (s *setup) forgetLoan() error {
	if err := os.Remove(s.loanFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
