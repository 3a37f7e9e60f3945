package face

import (
	"context"
	"image"
	"time"

	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/internal/backoff"
)

const (
	// period is the least time from one picture to the next.
	period = 200 * time.Millisecond
	// A slow computer takes fewer pictures, so that searching them takes one part in dutyCycle of its time.
	dutyCycle, longestPeriod = 16, time.Second
	// While a face is followed, only one picture in sweepEvery is searched for others.
	sweepEvery = 4
	// A camera that fails for less than grace, as it may for a picture, is not worth a word.
	grace = 5 * time.Second
)

// An Eye is a camera, as [Watch] uses it.
type Eye interface {
	Glance(context.Context) (*image.Gray, error)
	// Close lets go of the device until the next Glance.
	Close()
}

// A View is what the robot makes of the latest pictures.
type View struct {
	// Present says that somebody has stopped in front of the robot, and Toward is where they are.
	Present bool
	Toward  motion.Direction
	// Blind is why the camera has given no picture for a while.
	Blind error
}

// Watch gives tell a view several times a second, until ctx ends. It uses the camera only while the robot is awake.
func Watch(ctx context.Context, eye Eye, find Finder, body func() motion.Snapshot, tell func(View)) {
	defer eye.Close()
	var (
		attention attention
		cost      time.Duration // of a search, lately
	)
	for n, sawAt := 0, time.Now(); ; n++ {
		var (
			view  View
			faces []sighting
			near  Face
		)
		if n%sweepEvery != 0 {
			near = attention.focus()
		}
		began, before, pause := time.Now(), body(), period
		if before.Mode != motion.Awake || !before.Known {
			eye.Close()
			sawAt = began
		} else if picture, err := eye.Glance(ctx); err != nil {
			if pause = longestPeriod; time.Since(sawAt) > grace {
				view.Blind = err
			}
		} else if after := body(); after.Known {
			sawAt = time.Now()
			for _, f := range find(picture, near) {
				faces = append(faces, f.seenFrom(before.World.Add(after.World).Scale(0.5)))
			}
			cost += (time.Since(sawAt) - cost) / sweepEvery
			pause = min(max(dutyCycle*cost, period), longestPeriod)
		}
		view.Toward, view.Present = attention.see(faces, near != Face{}, time.Now())
		if tell(view); backoff.Sleep(ctx, pause-time.Since(began)) != nil || ctx.Err() != nil {
			return
		}
	}
}
