// Package edge is the program on the robot: it joins a body, its actions and a conversation to the
// link with the relay.
package edge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"

	"github.com/charmbracelet/log"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/face"
	"github.com/reachylink/reachy-link/edge/gesture"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/edge/remote"
	"github.com/reachylink/reachy-link/edge/rules"
	"github.com/reachylink/reachy-link/edge/talk"
	"github.com/reachylink/reachy-link/edge/voice"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/audio"
	"github.com/reachylink/reachy-link/hw/camera"
	"github.com/reachylink/reachy-link/internal/control"
)

// Hardware is how a program reaches its kind of robot.
type Hardware struct {
	// Open moves nothing.
	Open func(context.Context, *config.Config, *log.Logger) (hw.Robot, error)
	// OpenToStop replaces Open for an emergency stop, if there is a quicker way to the motors.
	OpenToStop func(context.Context, *config.Config, *log.Logger) (hw.Robot, error)
	// Probe examines the robot without opening it for use.
	Probe func(context.Context, *config.Config) []hw.Check
	// Recorder and Player, if both are set, replace the programs that the settings name.
	Recorder, Player audio.Program
}

// Options describe an Edge.
type Options struct {
	Config   *config.Config
	Hardware Hardware
	Log      *log.Logger
	// Journal has the end of the log, for operators. It may be nil.
	Journal *remote.Journal
	// Input is lines to say, and Output is where replies are printed. Either may be nil.
	Input  io.Reader
	Output io.Writer
	// Draw keeps a picture of the robot at the foot of Output, which is a terminal.
	Draw bool
	// Faces is nil in a program that was built without the cascade.
	Faces face.Finder
	// Dialer is the network on which the relay is dialled.
	Dialer websocket.Dialer
	// Service is set by RunService.
	Service *Service
}

// An Edge is a robot that is ready to run. Its fields do not change.
type Edge struct {
	Options
	Robot    hw.Robot // its Body is Motion's alone
	Motion   *motion.Engine
	Gestures gesture.Library
	Actions  *action.Runner
	Link     *link.Link
	Talk     *talk.Conversation
	Sound    Sound
	Rules    *rules.Book
	// Control holds the methods that other commands call on the control socket.
	Control *http.ServeMux

	clock  remote.Clock
	warden warden
	sight  *sight
	muteMu sync.Mutex                  // keeps the conversation's mute and its file in step
	video  *camera.Live                // nil without a camera that may be used
	parts  atomic.Pointer[[]Part]      // set by Serve
	voice  atomic.Pointer[voice.Voice] // likewise, unless it is off
	stopMu sync.Mutex                  // keeps the engine's stop and its file in step
}

// Run runs the robot until ctx ends, and then lays it down with its torque off.
func Run(ctx context.Context, options Options) error {
	return with(ctx, options, func(ctx context.Context, e *Edge) error { return e.Serve(ctx) })
}

// with opens the robot and its control socket for as long as use runs. The socket is claimed
// first, since it is what keeps a second edge away from the motors.
func with(ctx context.Context, options Options, use func(context.Context, *Edge) error) error {
	listener, err := claim(options.Config)
	if err != nil {
		return err
	}
	defer listener.Close()
	e, err := Open(ctx, options)
	if err != nil {
		return err
	}
	// An emergency stop must get through even while the robot lies down.
	answering, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	answered := make(chan error, 1)
	go func() { answered <- control.Serve(answering, listener, e.Control) }()
	err = errors.Join(use(ctx, e), e.Robot.Body.Close())
	hangUp()
	return errors.Join(err, <-answered)
}

func claim(c *config.Config) (net.Listener, error) {
	if err := os.MkdirAll(string(c.StateDir), 0o700); err != nil {
		return nil, fmt.Errorf("the state folder: %w", err)
	}
	return control.Listen(c.ControlSocket())
}

// Open opens the robot and joins its pieces. Nothing moves until Serve. Close Robot.Body afterwards.
func Open(ctx context.Context, options Options) (*Edge, error) {
	c := options.Config
	relay, err := newLink(options)
	if err != nil {
		return nil, err
	}
	robot, err := options.Hardware.Open(ctx, c, options.Log)
	if err != nil {
		return nil, err
	}
	video := equip(&robot, c)
	e := &Edge{Options: options, Robot: robot, video: video, Link: relay, Gestures: library(c), Control: http.NewServeMux(), clock: remote.NewClock()}
	e.Motion = motion.New(motion.Config{Body: robot.Body, Ears: robot.Ears, IdleMotion: c.IdleMotion, SleepAfter: c.SleepAfter.Duration()})
	e.Sound = newSound(c, options.Hardware)
	e.Talk = talk.New(e.Link.Send, actor{e.Motion, e})
	e.sight = e.newSight()
	e.openRules()
	e.Actions, err = action.New(action.Config{
		Motion: e.Motion, Gestures: e.Gestures, Camera: robot.Camera, Volume: e.Robot.Volume,
		Album:  &action.Album{Folder: c.InState("pictures"), Keep: c.KeepPictures},
		Speech: speechSwitch{e}, Rules: e.Rules, FollowFaces: e.followFaces, Status: e.report,
	})
	if err != nil {
		return nil, errors.Join(err, robot.Body.Close())
	}
	e.restoreStop()
	e.restoreMute()
	e.answerControl()
	return e, nil
}

func library(c *config.Config) gesture.Library {
	return gesture.Library{Folder: string(c.Gestures), Cache: string(c.RecordedMoves)}
}

// actor is the body as a conversation sees it.
type actor struct {
	*motion.Engine
	edge *Edge
}

func (a actor) ShowEmotion(name string) {
	g, err := a.edge.Gestures.Find(gesture.Emotions, name)
	if err = errors.Join(err, a.edge.Rules.Permit("play_emotion")); err != nil {
		a.edge.Log.Debug("Skipped an emotion", "why", err)
		return
	}
	a.Express(g)
}

func (a actor) Busy() error {
	if holder := a.Snapshot().HeldBy; holder != "" {
		return fmt.Errorf("%w: %s", hw.ErrHeld, holder)
	}
	return nil
}
