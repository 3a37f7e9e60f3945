package edge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/edge/rules"
	"github.com/reachylink/reachy-link/edge/voice"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/protocol"
)

// clockPeriod is how late quiet hours may begin or end.
const clockPeriod = time.Second

// A warden passes the rules on to the parts that keep them.
type warden struct {
	mu      sync.Mutex // keeps one passing on from overtaking another
	volume  *rules.Cap
	serving bool
	manners *voice.Manners // as the voice last had them
	// ruled wakes the goroutine that saves the rules.
	ruled chan struct{}
}

// openRules puts the stored rules in force, before anything can move or sound.
func (e *Edge) openRules() {
	e.Rules = rules.Open(e.Config.InState(rulesFile))
	e.warden.ruled = make(chan struct{}, 1)
	e.warden.volume = rules.NewCap(e.Robot.Volume, e.Sound.Speaker.SetGain)
	if e.Robot.Volume != nil {
		e.Robot.Volume = e.warden.volume
	}
	e.enforce()
}

// enforce brings every part into line with the rules and the time of day. It does not wait.
func (e *Edge) enforce() {
	w := &e.warden
	w.mu.Lock()
	defer w.mu.Unlock()
	r, rest := e.Rules.Rules(), e.Rules.Rest()
	taps := r.Listen == protocol.ListenTap
	awaitsFaces := (r.Listen == protocol.ListenFace || r.Greeting != "") && e.sight.unavailable == nil
	e.Motion.SetManner(motion.Manner{Rest: rest, Gentle: r.Gentle, Touched: taps, Watchful: w.serving && (taps || awaitsFaces)})
	w.volume.SetLimit(hw.Percent(*cmp.Or(r.MaxVolume, new(100))))
	following := e.Rules.Following()
	e.sight.use(rest == nil && (following || watchesVisitors(r)), following)

	manners := voice.MannersOf(r, e.Config.Voice.Config)
	manners.Quiet = rest != nil
	if v := e.voice.Load(); v != nil && (w.manners == nil || manners != *w.manners) {
		w.manners = new(manners)
		v.SetManners(manners)
	}
}

func (e *Edge) takeRules(r protocol.Rules) {
	if err := e.Rules.Take(r); err != nil {
		e.Log.Warn("Refused the relay's rules", "why", err)
	}
	e.enforce()
	nudge.Send(e.warden.ruled)
}

// rulesPart comes before the parts that read the rules when a frame arrives.
func (e *Edge) rulesPart() (Part, error) {
	return Part{
		Hello: func(hello *protocol.Hello) { hello.Features = append(hello.Features, protocol.FeatureRules) },
		Connected: func(s *link.Session) {
			if !s.Has(protocol.FeatureRules) { // or nobody could ever lift them
				e.takeRules(protocol.Rules{})
			}
		},
		Received: func(s *link.Session, frame protocol.Frame) {
			if r, ok := frame.(protocol.Rules); ok && s.Has(r.Feature()) {
				e.takeRules(r)
			}
		},
		Run: e.keepRules,
		Status: func(r *action.Report) {
			r.Faults = append(r.Faults, e.Rules.Faults()...)
			if summary := e.describeRules(); summary != "" {
				r.Parts["rules"] = summary
			}
			if err := e.gateFault(); err != nil {
				r.Faults = append(r.Faults, err.Error())
			}
		},
	}, nil
}

func (e *Edge) keepRules(ctx context.Context) error {
	w := &e.warden
	var volume sync.WaitGroup
	defer volume.Wait()
	volume.Go(func() { w.volume.Run(ctx) })
	defer e.Rules.Save()
	w.mu.Lock()
	w.serving = true
	w.mu.Unlock()

	for ticks, resting := time.Tick(clockPeriod), false; ; {
		e.enforce()
		if rest := e.Rules.Rest(); rest != nil && !resting {
			e.Log.Info("Resting", "why", rest)
			e.Talk.Interrupt()
			resting = true
		} else if rest == nil && resting {
			e.Log.Info("The rest is over")
			if resting = false; e.Config.IdleMotion {
				e.enforce()
				e.Motion.Rouse()
			}
		}
		select {
		case <-ticks:
		case <-w.ruled:
			e.Rules.Save()
		case <-ctx.Done():
			return nil
		}
	}
}

// gateFault says why a mode of listening lets nobody through. It leaves out a stop and heat, which
// have alerts of their own.
func (e *Edge) gateFault() error {
	if e.Rules.Rest() != nil || !e.Config.Voice.Enabled || !e.Config.Microphone {
		return nil
	}
	switch now := e.Motion.Snapshot(); e.Rules.Rules().Listen {
	case protocol.ListenFace:
		if err := e.sight.fault(); err != nil {
			return fmt.Errorf("the robot listens only while it sees a face, and it cannot look for one: %w", err)
		} else if now.Refusal == nil && now.Unwilling && !now.Overheated() {
			return errors.New("the robot listens only while it sees a face, and it was left asleep; wake it")
		} else if now.Mode == motion.Offline || now.Mode == motion.Faulted && !now.Overheated() {
			return errors.New("the robot listens only while it sees a face, and it cannot raise its head")
		}
	case protocol.ListenTap:
		if now.Mode == motion.Offline {
			return fmt.Errorf("the robot listens only after a tap, and it cannot feel one: %w", now.Refusal)
		}
	}
	return nil
}

// condition is for the relay's alerts.
func (e *Edge) condition() protocol.Condition {
	now := e.Motion.Snapshot()
	c := protocol.Condition{Overheated: now.Overheated(), Quiet: e.Rules.Rest() != nil}
	if err := e.gateFault(); err != nil {
		c.Deaf = err.Error()
	} else if v := e.voice.Load(); v != nil && !c.Quiet {
		c.Deaf = v.Status().Deaf
	}
	return c
}

func (e *Edge) describeRules() string {
	var facts []string
	r := e.Rules.Rules()
	note := func(holds bool, fact string) {
		if holds {
			facts = append(facts, fact)
		}
	}
	resting := e.Rules.Rest() != nil
	note(resting, "keeping quiet now")
	note(!resting && len(r.QuietHours.Spans) > 0, "has quiet hours")
	note(r.Listen == protocol.ListenWakeWord, "listens after its wake word")
	note(r.Listen == protocol.ListenFace, "listens while it sees a face")
	note(r.Listen == protocol.ListenTap, "listens after a tap on an antenna")
	note(!r.AllowsBargeIn(), "cannot be interrupted")
	note(r.Sensitivity != "" && r.Sensitivity != protocol.SensitivityNormal, string(r.Sensitivity)+" sensitivity")
	note(r.Greeting != "", "greets visitors")
	note(r.ForgetVisitors, "forgets visitors")
	note(!r.KeepsPictures(), "saves no pictures")
	note(r.MaxVolume != nil, fmt.Sprintf("volume up to %d%%", *cmp.Or(r.MaxVolume, new(100))))
	note(r.Gentle, "gentle motion")
	note(r.Actions != nil, "actions allowed: "+cmp.Or(strings.Join(r.Actions, ", "), "none"))
	return strings.Join(facts, "; ")
}
