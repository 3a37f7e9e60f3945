package camera

import (
	"context"
	"errors"
	"image"
)

// Capture implements hw.Camera.
func (s Socket) Capture(ctx context.Context) ([]byte, error) { return s.capture(ctx, maxSide) }

var errNotShared = errors.New("on Windows the daemon's camera cannot be shared with us: set a camera command")

func (Socket) capture(context.Context, int) ([]byte, error) { return nil, errNotShared }

func (Socket) glance(context.Context, *image.Gray) error { return errNotShared }
