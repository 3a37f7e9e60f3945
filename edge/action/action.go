// Package action runs the tools of SKILL.md on the robot.
package action

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	reachylink "github.com/reachylink/reachy-link"
	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/edge/rules"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/version"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
)

// Config is what the actions work with.
type Config struct {
	Motion   *motion.Engine
	Gestures gesture.Library
	Camera   hw.Camera // may be nil
	Volume   hw.Volume // may be nil
	Album    *Album
	Speech   Speech
	Rules    *rules.Book
	// FollowFaces turns face tracking on or off.
	FollowFaces func(on bool) error
	// Status adds what the rest of the program knows to the body's status.
	Status func(*Report)
}

// Speech is the switch that stops the robot from speaking aloud.
type Speech interface {
	Muted() bool
	// SetMuted takes effect even with an error, which says that it will not last.
	SetMuted(bool) (was bool, err error)
}

// A Runner runs actions. It is safe for concurrent use.
type Runner struct {
	config  Config
	tools   skill.Set
	actions map[string]action

	volume chan struct{} // held from reading the level to setting it
}

// An action takes effect in the order of its calls, and leaves the waiting to the function that it returns.
type action func(context.Context, skill.Args) Pending

// A Pending waits for an action's result. Call it exactly once.
type Pending func() Result

// New returns a runner of those actions that the robot has the parts for.
func New(c Config) (*Runner, error) {
	tools, err := skill.Parse(reachylink.Skill)
	if err != nil {
		return nil, fmt.Errorf("the built-in SKILL.md: %w", err)
	}
	// The gestures' names are for the library to judge, since its files can change.
	r := &Runner{config: c, tools: tools.OpenEnded(), volume: make(chan struct{}, 1)}
	r.actions = map[string]action{
		"move_head":           r.moveHead,
		"move_antennas":       r.moveAntennas,
		"play_emotion":        r.playEmotion,
		"dance":               r.dance,
		"stop_moving":         r.stopMoving,
		"sleep":               r.sleep,
		"wake":                r.wake,
		"stop_conversation":   r.setMuted(true),
		"resume_conversation": r.setMuted(false),
		"status":              r.status,
	}
	if c.Motion.Info().Limits.TurnsBody() {
		r.actions["turn_body"] = r.turnBody
	}
	if c.Camera != nil {
		r.actions["capture_image"] = r.captureImage
		r.actions[rules.FollowAction] = r.followFaces
	}
	if c.Volume != nil {
		r.actions["set_volume"] = r.setVolume
	}
	return r, nil
}

// Describe returns what the robot says of itself in its hello.
func (r *Runner) Describe() *protocol.Robot {
	return &protocol.Robot{
		Model: r.config.Motion.Info().Model, Version: version.String(), Actions: r.names(),
		Choices: map[string][]string{
			"play_emotion.emotion": r.config.Gestures.Names(gesture.Emotions),
			"dance.dance_name":     r.config.Gestures.Names(gesture.Dances),
		},
	}
}

func (r *Runner) names() (names []string) {
	for _, tool := range r.tools {
		if r.actions[tool.Action()] != nil {
			names = append(names, tool.Action())
		}
	}
	return names
}

// Do runs an action to its end. Whatever goes wrong is told in the Result. If ctx ends, so does the motion.
func (r *Runner) Do(ctx context.Context, name string, params json.RawMessage) Result {
	return r.Start(ctx, name, params)()
}

// Start is Do in two steps, for a caller that must keep commands in order without waiting for each.
func (r *Runner) Start(ctx context.Context, name string, params json.RawMessage) Pending {
	tool, known := r.tools.Find(skill.Prefix + name)
	if !known || r.actions[name] == nil {
		return failed(fmt.Errorf("this %s has no action %.64q; it has %s", r.config.Motion.Info().Model, name, strings.Join(r.names(), ", ")))
	}
	args, err := tool.Check(params)
	if err = cmp.Or(r.config.Rules.Permit(name), err, context.Cause(ctx)); err != nil {
		return failed(err)
	}
	return r.actions[name](ctx, args)
}
