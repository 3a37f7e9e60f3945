package edge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/edge/update"
	"github.com/reachylink/reachy-link/internal/version"
	"github.com/reachylink/reachy-link/protocol"
)

// A Service is an edge that was installed, and that is started again whenever it exits.
type Service struct {
	Program string // its name in a release, without the platform
	Folder  update.Folder
	OnTrial bool
}

// RunService is Run for the installed service, which alone takes updates. Args start it again.
func RunService(ctx context.Context, options Options, program string, args []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	folder, onTrial := update.Locate(executable)
	if !onTrial {
		if tried, err := folder.TryNext(ctx, args, options.Config.Update.Trial.Duration(), options.Log); tried {
			return err
		}
	}
	options.Service = &Service{program, folder, onTrial}
	if err := Run(ctx, options); !errors.Is(err, update.ErrRestart) {
		return err
	}
	return nil
}

func (e *Edge) updatePart() (Part, error) {
	if e.Service == nil {
		return Part{}, nil
	}
	settings, offers := e.Config.Update, make(chan update.Offer, 1)
	var needed atomic.Int64 // when the relay last had a use for the robot, from began
	began := time.Now()
	updater := &update.Updater{
		Folder: e.Service.Folder, Name: e.Service.Program + "-" + runtime.GOOS + "-" + runtime.GOARCH, Version: version.String(),
		OnTrial: e.Service.OnTrial, Settle: settings.Settle.Duration(), Body: trialBody{e.Motion, e.Config.IdleMotion}, Confirmed: e.migrate,
		Up: e.Link.Up, Token: string(e.Link.Token()), Log: e.Log,
		Quiet: func() bool {
			unused := min(time.Since(began)-time.Duration(needed.Load()), e.Motion.Unused())
			return unused >= settings.Quiet.Duration() && !e.Talk.InTurn() && e.Talk.Busy() == nil
		},
	}
	updater.URL, updater.Client = e.Link.HTTP(protocol.ReleasesPath)
	return Part{
		Feature: protocol.FeatureUpdate,
		Run:     func(ctx context.Context) error { return updater.Run(ctx, offers) },
		Status:  func(r *action.Report) { r.Parts["version"] = updater.Status() },
		Received: func(s *link.Session, frame protocol.Frame) {
			switch frame := frame.(type) {
			case protocol.StreamEnd, protocol.StreamAbort, protocol.RobotCommand:
				needed.Store(int64(time.Since(began)))
			case protocol.Update:
				answer := func(progress protocol.UpdateProgress) {
					object, _ := json.Marshal(progress)                                          // strings and a number
					_ = s.Send(protocol.RobotResult{CommandID: frame.CommandID, Result: object}) // the relay asks again
				}
				select {
				case offers <- update.Offer{Update: frame, Answer: answer}:
				default: // likewise
				}
			}
		},
	}, nil
}

// trialBody is the body as an update sees it.
type trialBody struct {
	*motion.Engine
	wakesAtStart bool
}

// Ability never has an update wake a robot that would have been left lying.
func (b trialBody) Ability() update.Ability {
	switch now := b.Snapshot(); {
	case !now.Known:
		return update.Nothing
	case now.HasRisen && now.Fault == nil && now.Refusal == nil && !now.Resting && (b.wakesAtStart || now.Mode == motion.Awake):
		return update.Drives
	}
	return update.Reads
}

func (b trialBody) Prove(wanted update.Ability) error {
	switch now := b.Snapshot(); {
	case wanted == update.Drives && now.Fault != nil:
		return now.Fault
	case wanted == update.Drives && !now.HasRisen && !now.Resting:
		b.Rouse()
		return cmp.Or(now.Refusal, errors.New("the robot has not woken"))
	case wanted != update.Nothing && !now.Known:
		return cmp.Or(now.Refusal, errors.New("they give no reading"))
	}
	return nil
}
