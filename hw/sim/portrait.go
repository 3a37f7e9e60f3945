package sim

import (
	"image"
	"math"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/stewart"
)

// A Portrait is a flat picture in the room that faces the robot.
type Portrait struct {
	Picture image.Image
	// Yaw and Pitch are those of a head that looks at its middle.
	Yaw, Pitch hw.Angle
	Width      hw.Angle
}

// Hang replaces the portraits in the camera's scene. The last is in front.
func (s *Sim) Hang(portraits ...Portrait) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.portraits = portraits
}

func (p Portrait) draw(onto *image.RGBA, gaze func([3]float64) [3]float64) {
	facing, bounds := stewart.Gaze(hw.Pose{Yaw: p.Yaw, Pitch: p.Pitch}), p.Picture.Bounds()
	// along returns how far a ray from the head goes along one of the portrait's axes.
	along := func(axis [3]float64) func(ray [3]float64) float64 {
		a := facing(axis)
		dot := func(b [3]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
		x, y, z := dot(gaze([3]float64{1, 0, 0})), dot(gaze([3]float64{0, 1, 0})), dot(gaze([3]float64{0, 0, 1}))
		return func(ray [3]float64) float64 { return x*ray[0] + y*ray[1] + z*ray[2] }
	}
	depth, left, up := along([3]float64{1, 0, 0}), along([3]float64{0, 1, 0}), along([3]float64{0, 0, 1})
	middle, distance := bounds.Min.Add(bounds.Max).Div(2), float64(bounds.Dx())/2/math.Tan(float64(p.Width)/2) // in its pixels
	for y := range viewHeight {
		for x := range viewWidth {
			r := ray(x, y)
			if ahead := depth(r); ahead > 1 {
				if at := middle.Sub(image.Pt(int(left(r)*distance/ahead), int(up(r)*distance/ahead))); at.In(bounds) {
					onto.Set(x, y, p.Picture.At(at.X, at.Y))
				}
			}
		}
	}
}
