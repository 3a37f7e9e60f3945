package edge

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/face"
	"github.com/reachylink/reachy-link/edge/face/facetest"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/sim"
	"github.com/reachylink/reachy-link/protocol"
)

func TestTheHeadCentresARealPortraitAndFollowsIt(t *testing.T) {
	cascade, picture, err := facetest.Load()
	if err != nil {
		t.Fatal(err)
	}
	simulate(t, func(b *bench) {
		hang := func(yaw, pitch float64) {
			b.sim.Hang(sim.Portrait{Picture: picture, Yaw: hw.Angle(yaw) * hw.Degree, Pitch: hw.Angle(pitch) * hw.Degree, Width: 16 * hw.Degree})
		}
		centred := func(yaw, pitch float64) {
			b.Helper()
			if pose := b.sim.Pose(); math.Hypot(pose.Yaw.Degrees()-yaw, pose.Pitch.Degrees()-pitch) > 3 {
				b.Errorf("the head is at %v and %v, and the portrait at %v° and %v°", pose.Yaw, pose.Pitch, yaw, pitch)
			}
		}
		b.succeeds(b.do("wake", "{}"))
		hang(25, -10)
		b.succeeds(b.do("follow_faces", `{"enabled":true}`))
		time.Sleep(2 * time.Second)
		centred(25, -10)
		b.hasPart("faces", "following a face")

		// It ends where the camera could not have seen it from the front.
		for yaw, was := 25.0, b.sim.Pose().Yaw; yaw < 55; yaw += 0.5 {
			hang(yaw, 5-(55-yaw)/2)
			time.Sleep(20 * time.Millisecond)
			now := b.sim.Pose().Yaw
			if speed := (now - was).Degrees() / 0.02; speed < -5 || speed > 50 {
				b.Fatalf("it follows a portrait that moves at 25°/s with a jerk of %.0f°/s", speed)
			}
			was = now
		}
		time.Sleep(1200 * time.Millisecond)
		centred(55, 5)
		b.succeeds(b.do("follow_faces", `{"enabled":false}`))
		time.Sleep(2 * time.Second)
		centred(0, 0)

		b.must(filepath.WalkDir(string(b.options.Config.StateDir), func(path string, entry fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); !entry.IsDir() && len(text) > 100 {
				b.Errorf("%s holds %d bytes", path, len(text))
			}
			return err
		}))
	}, func(b *bench) { b.options.Faces = face.NewFinder(cascade) })
}

// A scene stands in for the camera and the cascade, which are too slow for minutes of visitors. Its
// lens is narrower than the robot supposes, and its pictures come late.
type scene struct {
	sim     *sim.Sim
	visitor atomic.Pointer[hw.Angle]
	broken  atomic.Bool
	taken   atomic.Int64
	yaw     atomic.Pointer[hw.Angle] // of the head, in the last picture
}

func (s *scene) install(b *bench) {
	s.sim, b.options.Faces = b.sim, s.find
	b.options.Hardware.Open = func(context.Context, *config.Config, *log.Logger) (hw.Robot, error) {
		robot := b.sim.Robot()
		robot.Camera = s
		return robot, nil
	}
}

func (s *scene) Capture(context.Context) ([]byte, error) {
	s.taken.Add(1)
	s.yaw.Store(new(s.sim.Pose().Yaw))
	if time.Sleep(150 * time.Millisecond); s.broken.Load() {
		return nil, errors.New("no cable")
	}
	var picture bytes.Buffer
	err := jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)), nil)
	return picture.Bytes(), err
}

func (s *scene) find(*image.Gray, face.Face) []face.Face {
	if visitor := s.visitor.Load(); visitor != nil {
		return []face.Face{{Right: 0.65 * math.Tan(float64(*s.yaw.Load()-*visitor)), Size: 0.1}}
	}
	return nil
}

func (b *bench) hasPart(name, words string) {
	b.Helper()
	if line := b.edge.Actions.Status().Parts[name]; !strings.Contains(line, words) {
		b.Errorf("the status of %s is %q, want %q in it", name, line, words)
	}
}

func TestFollowingEndsWithTheFaceAndCostsNothingWhenOff(t *testing.T) {
	var s scene
	simulate(t, func(b *bench) {
		s.visitor.Store(new(-30 * hw.Degree))
		b.succeeds(b.do("wake", "{}"))
		if time.Sleep(2 * time.Second); s.taken.Load() != 0 {
			b.Error("it used the camera unasked")
		}
		b.send(protocol.Rules{FollowFaces: true})
		time.Sleep(4 * time.Second)
		b.near("yaw", b.sim.Pose().Yaw, -30)
		b.succeeds(b.do("capture_image", "{}"))
		b.near("yaw after a picture", b.sim.Pose().Yaw, -30)
		s.visitor.Store(nil)
		time.Sleep(5 * time.Second)
		b.near("yaw once the face has left", b.sim.Pose().Yaw, 0)

		b.succeeds(b.do("follow_faces", `{"enabled":false}`))
		b.restart()
		b.send(protocol.Rules{FollowFaces: true})
		b.succeeds(b.do("wake", "{}"))
		taken := s.taken.Load()
		if time.Sleep(2 * time.Second); s.taken.Load() != taken {
			b.Error("a restart undid the tool's word")
		}
	}, s.install, ruled)
}

func TestNothingTurnsTrackingOnWhereItCannotOrMayNotRun(t *testing.T) {
	for why, prepare := range map[string]func(*bench){
		"forbid its camera":        func(b *bench) { b.options.Config.Camera = false },
		"without the face cascade": func(b *bench) { b.options.Faces = nil },
	} {
		var s scene
		simulate(t, func(b *bench) {
			s.visitor.Store(new(30 * hw.Degree))
			b.send(protocol.Rules{FollowFaces: true, Greeting: "Hello!", Listen: protocol.ListenFace})
			b.fails(b.do("follow_faces", `{"enabled":true}`), "")
			b.succeeds(b.do("wake", "{}"))
			if time.Sleep(3 * time.Second); s.taken.Load() != 0 {
				b.Error("it used the camera")
			}
			b.hasPart("faces", "tracking is unavailable")
			b.hasPart("faces", why)
		}, s.install, ruled, prepare)
	}
}
