package face

import (
	"math"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/hw"
)

const (
	// Somebody has stopped once their face has stayed within stillness for stopTime. Until then they are passing by.
	stillness, stopTime = 6 * hw.Degree, 600 * time.Millisecond
	// To take the robot's attention from another, a face must stop for rivalTime and be nearer by that ratio.
	rivalTime, nearer = 2 * time.Second, 1.25
	// From one picture to the next, a face moves at most stride, and changes its size by at most growth.
	stride, growth = 20 * hw.Degree, 1.6
	// The cascade misses a face that turns aside or is hidden, so the one attended to is waited for.
	patience = 2500 * time.Millisecond
	// jitter is how far a still face seems to move.
	jitter    = 1.5 * hw.Degree
	maxPeople = 16
)

type person struct {
	sighting
	seenAt    time.Time
	stoppedAt motion.Direction
	since     time.Time
	misses    int // in a row
}

// attention follows the faces from picture to picture, and chooses one.
type attention struct {
	people []*person
	chosen *person
	aim    motion.Direction
}

func apart(a, b motion.Direction) hw.Angle {
	return hw.Angle(math.Hypot(float64((a.Yaw - b.Yaw).Near(0)), float64(a.Pitch-b.Pitch)))
}

// focus returns where in the last picture the chosen face was, or zero.
func (a *attention) focus() Face {
	if a.chosen == nil || a.chosen.misses > 0 {
		return Face{}
	}
	return a.chosen.place
}

// see takes the faces of a picture, or with focused only those near the chosen one. It returns where
// to look if anybody is there.
func (a *attention) see(faces []sighting, focused bool, now time.Time) (aim motion.Direction, present bool) {
	for _, p := range a.people {
		if !focused || p == a.chosen {
			p.misses++
		}
	}
	for len(faces) > 0 {
		i, p := a.closestPair(faces)
		if p == nil {
			if focused || len(a.people) == maxPeople {
				break
			}
			p = &person{}
			a.people = append(a.people, p)
		}
		if p.since.IsZero() || apart(p.stoppedAt, faces[i].Direction) > stillness {
			p.stoppedAt, p.since = faces[i].Direction, now
		}
		p.sighting, p.seenAt, p.misses = faces[i], now, 0
		faces = slices.Delete(faces, i, i+1)
	}
	if a.chosen != nil && a.chosen.misses > 0 && now.Sub(a.chosen.seenAt) > patience {
		a.chosen = nil
	}
	a.people = slices.DeleteFunc(a.people, func(p *person) bool { return p != a.chosen && p.misses > 1 })

	held := a.chosen
	for _, p := range a.people {
		stopped := p.seenAt.Sub(p.since)
		eligible := stopped >= stopTime
		if held != nil {
			eligible = stopped >= rivalTime && p.size > nearer*held.size
		}
		if eligible && (a.chosen == nil || p.size > a.chosen.size) {
			a.chosen = p
		}
	}
	if a.chosen != nil && (held == nil || apart(a.aim, a.chosen.Direction) > jitter) {
		a.aim = a.chosen.Direction
	}
	return a.aim, a.chosen != nil
}

// closestPair returns the face and the person, not yet seen in this picture, who are most alike.
func (a *attention) closestPair(faces []sighting) (face int, match *person) {
	best := stride
	for i, f := range faces {
		for _, p := range a.people {
			alike := max(f.size/p.size, p.size/f.size) <= growth
			if gap := apart(f.Direction, p.Direction); p.misses > 0 && alike && gap < best {
				best, face, match = gap, i, p
			}
		}
	}
	return face, match
}
