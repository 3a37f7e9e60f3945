package daemon

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/reachylink/reachy-link/internal/backoff"
)

const (
	// settleTimeout allows for the daemon's sleep move and its check of the servos.
	settleTimeout  = 30 * time.Second
	settleInterval = 200 * time.Millisecond
)

// HoldsBus reports whether the daemon has the servo bus open, or is about to.
func (s Status) HoldsBus() bool {
	idle := s.State == Stopped || s.State == NotStarted || s.State == Failed && s.Backend == nil
	return !idle && !s.Simulated && !s.Mockup
}

func (s Status) freedBus() bool { return !s.HoldsBus() }

// Stop has the daemon let go of the servo bus, camera and speaker, and waits until it has. Its HTTP
// server stays up. With sleep it first powers the motors, if they are off, and lays the robot down.
func (c *Client) Stop(ctx context.Context, sleep bool) error {
	return c.settle(ctx, fmt.Sprint("stop?goto_sleep=", sleep), Status.freedBus)
}

// Start has the daemon take the servo bus, leaving the robot limp, and waits until it has.
func (c *Client) Start(ctx context.Context) error {
	return c.settle(ctx, "start?wake_up=false", func(s Status) bool { return s.State == Running })
}

// settle orders a start or stop, once the daemon is free to take the order, and waits for done.
func (c *Client) settle(ctx context.Context, order string, done func(Status) bool) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	var last Status
	for ordered := false; ; {
		status, err := c.Status(ctx)
		if err == nil {
			if done(status) {
				return nil
			}
			// An earlier failure still shows for a moment after the order.
			if ordered && status.State == Failed && last.State != Failed && status.Backend == nil {
				return status.trouble()
			}
			last = status
		}
		if err == nil && !ordered {
			err = c.call(ctx, http.MethodPost, "/api/daemon/"+order, "", nil)
			ordered = err == nil
		}
		// While it starts or stops, the daemon refuses orders and may be too busy to answer.
		if err != nil && !hasStatus(err, http.StatusConflict) && !ordered {
			return err
		}
		if err := backoff.Sleep(ctx, settleInterval); err != nil {
			return fmt.Errorf("the daemon is still %q after %s (%.300q): %w", last.State, order, last.Error, err)
		}
	}
}
