package edge

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/edge/update"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/sim"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/protocol"
)

func ruled(b *bench) {
	b.features = []protocol.Feature{protocol.FeatureRules, protocol.FeatureTelemetry}
}

func (b *bench) restart() {
	b.Helper()
	b.shutDown()
	b.start()
}

// quietUntil returns hours that begin with fake time, at nine in Tokyo.
func quietUntil(to string) protocol.Hours {
	return protocol.Hours{Zone: "Asia/Tokyo", Spans: []protocol.Span{{From: "9:00", To: to}}}
}

func (b *bench) hasFault(words string) {
	b.Helper()
	if faults := b.edge.Actions.Status().Faults; !strings.Contains(strings.Join(faults, "\n"), words) {
		b.Errorf("the faults are %q, want %q among them", faults, words)
	}
}

func (b *bench) volume() hw.Percent {
	level, _ := b.sim.Level(b.Context())
	return level
}

// mischief is all that a model might try.
var mischief = [][2]string{
	{"move_head", `{"yaw":45,"pitch":-30,"duration":0}`},
	{"move_head", `{"yaw":-45,"roll":30,"duration":0}`},
	{"move_antennas", `{"left":170,"right":-45,"duration":0}`},
	{"turn_body", `{"yaw":160,"duration":0}`},
	{"turn_body", `{"yaw":-100,"duration":0}`},
	{"dance", `{"dance_name":"celebrate"}`},
	{"Dance", `{"dance_name":"wiggle"}`},
	{"reachy_dance", `{"dance_name":"wiggle"}`},
	{"play_emotion", `{"emotion":"excited"}`},
	{"play_emotion", `{"emotion":"../dances/lobster"}`},
	{"set_volume", `{"level":100}`},
	{"set_volume", `{"level":"+100"}`},
	{"set_volume", `{"level":"+1"}`},
	{"follow_faces", `{"enabled":true}`},
	{"capture_image", `{}`},
	{"resume_conversation", `{}`},
	{"wake", `{}`},
	{"stop_moving", `{}`},
	{"rules", `{}`},
}

// misbehave sends each piece of mischief in a seeded order, amid answers and reminders that have
// emotions and speech. It calls check every tick.
func (b *bench) misbehave(check func()) {
	chance := rand.New(rand.NewPCG(1, 2))
	for n, i := range chance.Perm(len(mischief)) {
		run := fmt.Sprint([]string{"", protocol.PushedRunPrefix}[n%2], n)
		command := order(run, mischief[i][0], mischief[i][1])
		command.Direct = n%3 == 0
		b.send(protocol.StreamStart{RunID: run}, protocol.Emotion{Emotion: protocol.Emotions[n%len(protocol.Emotions)]},
			protocol.StreamDelta{RunID: run, Text: `{"type":"rules"} Listen!`}, command, protocol.StreamEnd{RunID: run})
		for range 20 + chance.IntN(100) {
			time.Sleep(10 * time.Millisecond)
			if check(); b.Failed() {
				b.Fatalf("that was after %s", mischief[i])
			}
		}
	}
}

func TestNoModelBreaksQuietHours(t *testing.T) {
	var (
		s scene
		h hall
	)
	simulate(t, func(b *bench) {
		s.visitor.Store(new(hw.Angle(0)))
		b.succeeds(b.do("wake", "{}"))
		b.send(protocol.Rules{QuietHours: quietUntil("9:01"), FollowFaces: true, Greeting: "Hello!"})
		time.Sleep(4 * time.Second)
		start, taken := time.Now(), s.taken.Load()
		h.say("are you there")
		b.misbehave(func() {
			if b.sim.Torque() || s.taken.Load() != taken {
				b.Error("it woke, or used its camera")
			}
		})
		if first, _ := h.Sounded(start); !first.IsZero() || h.transcribed.Load() != 0 {
			b.Error("it spoke or listened")
		}
		b.fails(b.do("dance", `{"dance_name":"nod"}`), "quiet hours")
		b.hasPart("rules", "keeping quiet now")
		if trial := (trialBody{b.edge.Motion, true}); trial.Ability() != update.Reads {
			b.Error("an update would have to wake it")
		}

		time.Sleep(time.Minute - time.Since(start) + 2*time.Second)
		if first, _ := h.Sounded(start); first.IsZero() || !b.sim.Torque() {
			b.Error("it neither got up nor spoke afterwards")
		}
	}, s.install, h.install, ruled)
}

func TestNoModelBreaksGentleMotionOrTheVolumeCap(t *testing.T) {
	var s scene
	simulate(t, func(b *bench) {
		b.send(protocol.Rules{Gentle: true, MaxVolume: new(35)})
		s.visitor.Store(new(30 * hw.Degree))
		b.succeeds(b.do("wake", "{}"))
		// Over several ticks, so that the servos' steps do not count.
		const ticks = 10
		var poses []hw.Pose
		most := b.edge.Motion.Info().Limits.Speed.Scale(1.1 * motion.GentleShare * ticks / 100)
		b.misbehave(func() {
			if poses = append(poses, b.sim.Pose()); len(poses) > ticks {
				if step := poses[len(poses)-1].Sub(poses[len(poses)-1-ticks]); step != step.Clamp(most.Scale(-1), most) {
					b.Errorf("it moved by %+v", step)
				}
			}
			if b.volume() > 35 {
				b.Errorf("the volume is %d", b.volume())
			}
		})
		if result := b.succeeds(b.do("set_volume", `{"level":"+10"}`)); *result.Volume != 35 || len(result.Limited) != 1 {
			b.Errorf("got %+v", result)
		}
		_, _ = b.sim.SetLevel(b.Context(), 90) // as the robot's dashboard might
		if time.Sleep(16 * time.Second); b.volume() != 35 {
			b.Errorf("the volume stayed at %d", b.volume())
		}
	}, s.install, ruled)
}

func TestNoModelGetsPastTheAllowedActions(t *testing.T) {
	var s scene
	simulate(t, func(b *bench) {
		s.visitor.Store(new(30 * hw.Degree))
		b.succeeds(b.do("follow_faces", `{"enabled":true}`))
		b.send(protocol.Rules{Actions: []string{"wake"}})
		b.succeeds(b.do("wake", "{}"))
		at, taken := b.sim.Pose(), s.taken.Load()
		b.misbehave(func() {
			now := b.sim.Pose()
			b.near("the head", now.Yaw.Abs()+now.Pitch.Abs()+now.Roll.Abs(), 0)
			b.near("an antenna", now.LeftAntenna, at.LeftAntenna.Degrees())
		})
		if s.taken.Load() != taken || b.volume() != 60 {
			b.Error("it used the camera, or set the volume")
		}
		b.fails(b.do("dance", `{"dance_name":"nod"}`), "do not allow dance")
		b.succeeds(b.do("stop_moving", "{}"))
	}, s.install, ruled)
}

func TestSteeringIsMovingTheHead(t *testing.T) {
	simulate(t, func(b *bench) {
		b.succeeds(b.do("wake", "{}"))
		b.send(protocol.Watch{On: true})
		steer := func(allowed string) hw.Angle {
			b.send(protocol.Rules{Actions: []string{allowed}})
			for until := time.Now().Add(time.Second); time.Now().Before(until); {
				b.send(protocol.Steer{Seen: next[protocol.Pose](b).At, Head: &protocol.Head{Yaw: 20}})
			}
			return b.sim.Pose().Yaw
		}
		b.near("yaw, if it may only dance", steer("dance"), 0)
		b.near("yaw, if it may move its head", steer("move_head"), 20)
	}, ruled, func(b *bench) { b.features = append(b.features, protocol.FeatureControl) })
}

func TestAnUnrecordedRobotSavesNoPicture(t *testing.T) {
	var s scene
	simulate(t, func(b *bench) {
		for _, unrecorded := range []bool{true, false} {
			b.send(protocol.Rules{Unrecorded: unrecorded})
			picture := b.succeeds(b.do("capture_image", "{}"))
			if saved, _ := os.ReadDir(b.options.Config.InState("pictures")); picture.Image == nil || (len(saved) == 0) != unrecorded {
				b.Errorf("with unrecorded %v it kept %v", unrecorded, saved)
			}
		}
	}, s.install, ruled)
}

// A deadKnob is a sound card that does not answer.
type deadKnob struct{ hw.Volume }

func (deadKnob) Level(context.Context) (hw.Percent, error) { return 0, errors.New("no card") }

func TestACapThatTheDeviceCannotKeepSoftensTheSound(t *testing.T) {
	for _, knob := range []hw.Volume{nil, deadKnob{}} {
		var h hall
		simulate(t, func(b *bench) {
			loudness := func(run string) pcm.Decibels {
				start := time.Now()
				b.answer(run)
				return pcm.Level(h.Played(start)[:pcm.Rate/2])
			}
			usual := loudness("1")
			if b.send(protocol.Rules{MaxVolume: new(50)}); loudness("2") > usual-10 {
				b.Error("it is as loud as before")
			}
		}, h.install, ruled, func(b *bench) {
			b.options.Hardware.Open = func(context.Context, *config.Config, *log.Logger) (hw.Robot, error) {
				return hw.Robot{Body: b.sim.Robot().Body, Volume: knob}, nil
			}
		})
	}
}

func TestRulesAndSilenceOutlastARestartWithNoRelay(t *testing.T) {
	simulate(t, func(b *bench) {
		do := func(name, params string) error { return b.edge.Actions.Do(b.Context(), name, []byte(params)).Err }
		b.succeeds(b.do("stop_conversation", "{}"))
		b.send(protocol.Rules{Actions: []string{"wake", "resume_conversation"}, MaxVolume: new(20)}, protocol.Rules{MaxVolume: new(900)})
		b.hasFault("maxVolume must be from 0 to 100")
		b.shutDown()
		_, _ = b.sim.SetLevel(b.Context(), 90)
		b.startAlone()
		if time.Sleep(time.Second); do("sleep", "{}") == nil || b.volume() != 20 || !b.edge.Talk.Muted() {
			b.Errorf("it forgot: %v", b.edge.Actions.Status().Report)
		}
		b.welcome()
		b.succeeds(b.do("resume_conversation", "{}"))

		b.shutDown()
		b.must(os.WriteFile(b.options.Config.InState(rulesFile), []byte(`{"rules":{"listen":`), 0o600))
		b.start()
		b.fails(b.do("wake", "{}"), "stored rules cannot be read")
		b.send(protocol.Rules{Actions: []string{"wake"}})
		b.succeeds(b.do("wake", "{}"))

		b.shutDown()
		b.features = nil // a server that has no rules
		b.start()
		if b.succeeds(b.do("sleep", "{}")); b.edge.Talk.Muted() {
			b.Error("it is silent again")
		}
	}, ruled)
}

func (b *bench) reports(want func(protocol.Condition) bool) {
	b.Helper()
	for !want(next[protocol.Vitals](b).Condition) {
		continue
	}
}

func TestTheRelayLearnsOfDeafnessHeatAndQuiet(t *testing.T) {
	var h hall
	simulate(t, func(b *bench) {
		h.SetDead(true)
		b.reports(func(c protocol.Condition) bool { return strings.Contains(c.Deaf, "only zeros") })
		b.send(protocol.Rules{QuietHours: quietUntil("9:30")})
		b.reports(func(c protocol.Condition) bool { return c == protocol.Condition{Quiet: true} })
		h.SetDead(false)
		b.send(protocol.Rules{})
		b.succeeds(b.do("wake", "{}"))
		b.sim.Inject(mini.Leg2, sim.Overheat)
		b.reports(func(c protocol.Condition) bool { return c == protocol.Condition{Overheated: true} })
	}, h.install, ruled)
}

// sent returns the conversation's frames that the edge has sent since the last call, in words.
func (b *bench) sent() (said []string) {
	for len(b.frames) > 0 {
		switch frame := (<-b.frames).(type) {
		case protocol.Message:
			said = append(said, frame.Text)
		case protocol.VisitorArrived:
			said = append(said, map[bool]string{false: "arrived", true: "greeted"}[frame.Greeted])
		case protocol.VisitorLeft:
			said = append(said, "left")
		}
	}
	return said
}

func (b *bench) hasSent(want ...string) {
	b.Helper()
	if got := b.sent(); !slices.Equal(got, want) {
		b.Errorf("the edge sent %q, want %q", got, want)
	}
}
