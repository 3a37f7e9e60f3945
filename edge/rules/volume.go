package rules

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/nudge"
)

const (
	// patrolPeriod is how soon a level that another program raised is lowered again.
	patrolPeriod = 15 * time.Second
	// maxRounding is how far above what it was set to a device's level may come out.
	maxRounding = 5
	timeout     = 10 * time.Second
)

// A Cap is a volume that never goes above a limit. Until the device has confirmed that, and on a
// robot that has no volume to set, the sound itself is made softer. It is safe for concurrent use.
type Cap struct {
	device  hw.Volume // may be nil
	setGain func(float64)
	changed chan struct{}

	setting sync.Mutex // held across calls to the device

	mu    sync.Mutex
	limit hw.Percent
}

// NewCap returns a cap of 100%. It calls setGain with the factor for the speaker's samples.
func NewCap(device hw.Volume, setGain func(float64)) *Cap {
	return &Cap{device: device, setGain: setGain, changed: make(chan struct{}, 1), limit: 100}
}

// SetLimit takes effect at once, and does not wait.
func (c *Cap) SetLimit(limit hw.Percent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if limit == c.limit {
		return
	}
	c.limit = limit
	c.soften(true)
	nudge.Send(c.changed)
}

// soften squares the limit, which is about how a volume control's scale goes.
func (c *Cap) soften(on bool) {
	if share := float64(c.limit) / 100; on || c.limit == 0 {
		c.setGain(share * share)
	} else {
		c.setGain(1)
	}
}

func (c *Cap) current() hw.Percent {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.limit
}

// Level implements hw.Volume.
func (c *Cap) Level(ctx context.Context) (hw.Percent, error) { return c.device.Level(ctx) }

// SetLevel implements hw.Volume.
func (c *Cap) SetLevel(ctx context.Context, level hw.Percent) (hw.Percent, error) {
	c.setting.Lock()
	defer c.setting.Unlock()
	return c.set(ctx, level, c.current())
}

func (c *Cap) set(ctx context.Context, level, limit hw.Percent) (set hw.Percent, err error) {
	for below := range hw.Percent(maxRounding + 1) {
		if set, err = c.device.SetLevel(ctx, max(min(level, limit)-below, 0)); err != nil || set <= limit {
			return set, err
		}
	}
	return set, fmt.Errorf("it stays at %d%%, above the limit of %d%%", set, limit)
}

// Run keeps the device within the limit until ctx ends. With no limit it does nothing.
func (c *Cap) Run(ctx context.Context) {
	for {
		var again <-chan time.Time
		if limit := c.current(); limit < 100 {
			err := c.patrol(ctx, limit)
			c.mu.Lock()
			c.soften(err != nil || limit != c.limit)
			c.mu.Unlock()
			again = time.After(patrolPeriod)
		}
		select {
		case <-c.changed:
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

func (c *Cap) patrol(ctx context.Context, limit hw.Percent) error {
	if c.device == nil {
		return errors.ErrUnsupported
	}
	c.setting.Lock()
	defer c.setting.Unlock()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	level, err := c.device.Level(ctx)
	if err == nil && level > limit {
		_, err = c.set(ctx, level, limit)
	}
	return err
}
