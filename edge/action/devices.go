package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/edge/rules"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
)

const volumeTimeout = 10 * time.Second

// captureImage wakes the robot, since asleep it sees only its shell, and holds it still. One that
// cannot wake takes no picture, since its antennas could not show the room that it had.
func (r *Runner) captureImage(ctx context.Context, _ skill.Args) Pending {
	release := r.config.Motion.KeepStill()
	waking := r.config.Motion.Wake(ctx)
	return func() Result {
		defer release()
		var result Result
		if _, err := waking.Wait(); errors.Is(err, hw.ErrHeld) || err != nil && ctx.Err() != nil {
			return Failure(err)
		} else if err != nil && r.config.Motion.Snapshot().Mode != motion.Awake {
			return Failure(fmt.Errorf("the robot takes a picture only while its antennas can show it: %w", err))
		} else if err != nil {
			result.Limited = append(result.Limited, "the head may be lowered, and the picture dark: "+err.Error())
		}
		picture, err := r.config.Camera.Capture(ctx)
		if err != nil {
			return Failure(err)
		}
		r.config.Motion.Glimpse() // or one picture after another would watch the room unnoticed
		result.Image = &protocol.Image{MIMEType: "image/jpeg", Data: picture}
		if !r.config.Rules.Rules().KeepsPictures() {
			return success(result)
		}
		if result.Filepath, err = r.config.Album.Save(picture); err != nil {
			result.Limited = append(result.Limited, "the picture was not saved: "+err.Error())
		}
		return success(result)
	}
}

// holdVolume keeps others from the volume until release, and limits the time that its device may take.
func (r *Runner) holdVolume(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithTimeout(ctx, volumeTimeout)
	r.volume <- struct{}{}
	return ctx, func() {
		<-r.volume
		cancel()
	}
}

func (r *Runner) setVolume(ctx context.Context, args skill.Args) Pending {
	return func() Result {
		ctx, release := r.holdVolume(ctx)
		defer release()
		if err := r.traceVolume(ctx); err != nil {
			return Failure(err)
		}
		level, _ := args["level"].(float64)
		if change, relative := args["level"].(skill.Change); relative {
			now, err := r.config.Volume.Level(ctx)
			if err != nil {
				return Failure(fmt.Errorf("could not read the volume: %w", err))
			}
			level = min(max(float64(now)+float64(change), 0), 100)
		}
		set, err := r.config.Volume.SetLevel(ctx, hw.Percent(level))
		if err != nil {
			return Failure(fmt.Errorf("could not set the volume: %w", err))
		}
		result := Result{Volume: &set}
		if limit := r.config.Rules.Rules().MaxVolume; limit != nil && level > float64(*limit) {
			result.Limited = []string{fmt.Sprintf("the rules of this place keep the volume to %d%%", *limit)}
		}
		return success(result)
	}
}

func (r *Runner) setMuted(muted bool) action {
	state := "active"
	if muted {
		state = "stopped"
	}
	return func(ctx context.Context, _ skill.Args) Pending {
		before := r.config.Speech.Muted()
		r.config.Rules.Trace(func(t *rules.Traces) { t.Muted = traceOf(ctx, t.Muted, before) })
		result := Result{Conversation: state}
		was, err := r.config.Speech.SetMuted(muted)
		if was == muted {
			result.Message = "already_" + state
		}
		if err != nil {
			result.Limited = []string{err.Error()}
		}
		return done(result)
	}
}

func (r *Runner) followFaces(ctx context.Context, args skill.Args) Pending {
	on, _ := args["enabled"].(bool)
	before := r.config.Rules.Following()
	if err := r.config.FollowFaces(on); err != nil {
		return failed(err)
	}
	r.config.Rules.Trace(func(t *rules.Traces) { t.Following = traceOf(ctx, t.Following, before) })
	return done(Result{Following: &on})
}
