package edge

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/face"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/internal/nudge"
)

var errNoCascade = errors.New("this program was built without the face cascade; build it with make")

// sight is what the robot knows of faces. It is safe for concurrent use.
type sight struct {
	motion      *motion.Engine
	unavailable error
	// switched wakes the goroutine that starts and stops the camera, and noticed the one that greets.
	switched, noticed chan struct{}

	mu                 sync.Mutex
	looking, following bool
	view               face.View
}

func (e *Edge) newSight() *sight {
	s := &sight{motion: e.Motion, switched: make(chan struct{}, 1), noticed: make(chan struct{}, 1)}
	switch {
	case !e.Config.Camera:
		s.unavailable = errCameraForbidden
	case e.Robot.Camera == nil:
		s.unavailable = errNoCamera
	case e.Faces == nil:
		s.unavailable = errNoCascade
	}
	return s
}

// use says whether to look for faces, and whether to turn to them.
func (s *sight) use(looking, following bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if looking = looking && s.unavailable == nil; looking != s.looking {
		nudge.Send(s.switched)
	}
	s.looking, s.following = looking, following
	s.aim()
}

func (s *sight) see(view face.View) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if view.Present != s.view.Present {
		nudge.Send(s.noticed)
	}
	s.view = view
	s.aim()
}

func (s *sight) aim() {
	if s.looking && s.following && s.view.Present {
		s.motion.LookAt(s.view.Toward)
	} else {
		s.motion.LookAway()
	}
}

func (s *sight) state() (looking, following bool, view face.View) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.looking, s.following, s.view
}

func (s *sight) fault() error {
	if s.unavailable != nil {
		return s.unavailable
	}
	_, _, view := s.state()
	return view.Blind
}

// followFaces is the tool of that name.
func (e *Edge) followFaces(on bool) error {
	if on && e.sight.unavailable != nil {
		return fmt.Errorf("face tracking is unavailable: %w", e.sight.unavailable)
	}
	e.Rules.SetFollowing(on)
	if e.enforce(); on {
		e.Motion.Rouse()
	}
	e.Rules.Save()
	return nil
}

func (e *Edge) facesPart() (Part, error) {
	return Part{Run: e.lookForFaces, Status: e.reportFaces}, nil
}

func (e *Edge) lookForFaces(ctx context.Context) error {
	var watcher sync.WaitGroup
	for {
		watching, stop := context.WithCancel(ctx)
		if looking, _, _ := e.sight.state(); looking {
			watcher.Go(func() { face.Watch(watching, e.video.Eye(), e.Faces, e.Motion.Snapshot, e.sight.see) })
		}
		select {
		case <-e.sight.switched:
		case <-ctx.Done():
		}
		stop()
		watcher.Wait()
		if e.sight.see(face.View{}); ctx.Err() != nil {
			return nil
		}
	}
}

func (e *Edge) reportFaces(r *action.Report) {
	looking, following, view := e.sight.state()
	line := "tracking is off"
	switch err := e.sight.fault(); {
	case err != nil:
		line = "tracking is unavailable: " + err.Error()
		if following || e.Rules.Rules().Greeting != "" {
			r.Faults = append(r.Faults, "face "+line)
		}
	case looking && following && view.Present:
		line = "following a face"
	case looking && view.Present:
		line = "sees a face, and does not follow it"
	case looking && r.Motors != motion.Awake:
		line = "looks for faces once it is awake"
	case looking:
		line = "looking for a face"
	}
	r.Parts["faces"] = line
}
