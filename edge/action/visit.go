package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reachylink/reachy-link/edge/rules"
)

type agentKey struct{}

// ByAgent marks a command as the agent's, and so as a visitor's wish. What anybody else sets is there to stay.
func ByAgent(ctx context.Context) context.Context { return context.WithValue(ctx, agentKey{}, true) }

func isAgents(ctx context.Context) bool { return ctx.Value(agentKey{}) != nil }

// traceOf returns what a switch is to go back to, once the command of ctx has moved it from was.
func traceOf(ctx context.Context, earlier *bool, was bool) *bool {
	if !isAgents(ctx) {
		return nil
	}
	return cmp.Or(earlier, &was)
}

// UndoVisit takes back the visitor's [rules.Traces]. A volume that cannot be set is left for the next call.
func (r *Runner) UndoVisit(ctx context.Context) (err error) {
	book := r.config.Rules
	traces := book.Traces()
	if traces.Muted != nil {
		_, err = r.config.Speech.SetMuted(*traces.Muted)
	}
	if traces.Following != nil {
		book.SetFollowing(*traces.Following)
	}
	book.Trace(func(t *rules.Traces) { t.Muted, t.Following = nil, nil })
	if traces.Volume == nil || r.config.Volume == nil {
		return err
	}
	return errors.Join(err, r.restoreVolume(ctx))
}

func (r *Runner) restoreVolume(ctx context.Context) error {
	ctx, release := r.holdVolume(ctx)
	defer release()
	if level := r.config.Rules.Traces().Volume; level != nil { // or an operator has just set another
		if _, err := r.config.Volume.SetLevel(ctx, *level); err != nil {
			return fmt.Errorf("could not set the volume back to %d%%: %w", *level, err)
		}
	}
	r.config.Rules.Trace(func(t *rules.Traces) { t.Volume = nil })
	return nil
}

// traceVolume notes the level before a visitor first changes it. The caller holds the volume.
func (r *Runner) traceVolume(ctx context.Context) error {
	book := r.config.Rules
	if !isAgents(ctx) {
		book.Trace(func(t *rules.Traces) { t.Volume = nil })
	} else if book.Rules().ForgetVisitors && book.Traces().Volume == nil {
		level, err := r.config.Volume.Level(ctx)
		if err != nil {
			return fmt.Errorf("could not read the volume, to set it back for the next visitor: %w", err)
		}
		book.Trace(func(t *rules.Traces) { t.Volume = &level })
	}
	return nil
}
