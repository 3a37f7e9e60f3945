// Package face finds faces in the camera's pictures, and decides whose the robot attends to. It
// tells nobody apart, and keeps nothing but directions and sizes for a few seconds.
package face

import (
	"image"
	"math"
	"slices"
	"sync"

	pigo "github.com/esimov/pigo/core"

	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/stewart"
)

const (
	// focalLength, in picture widths, is that of a view 90° wide. Another lens only makes the head
	// take an extra glance to centre a face.
	focalLength = 0.5
	// smallest, in picture widths, is a face about a metre and a half away.
	smallest = 1.0 / 17
	// nearby, in picture widths, is how far a face that is followed moves from one picture to the next.
	nearby = 0.12
	// leastScore is well above what the cascade gives to things that are no face.
	leastScore = 10
)

// A Face is a place in a picture, in picture widths from its middle.
type Face struct{ Right, Down, Size float64 }

func (f Face) covers(other Face) bool {
	return math.Hypot(f.Right-other.Right, f.Down-other.Down) < max(f.Size, other.Size)/2
}

// A Finder returns the faces in a picture. Unless near is zero, it may look only for one like that,
// which takes a fraction of the time.
type Finder func(picture *image.Gray, near Face) []Face

// BuiltIn returns the finder of the cascade that was built into the program, or nil.
func BuiltIn() Finder {
	if len(cascade) == 0 {
		return nil
	}
	return NewFinder(cascade)
}

// NewFinder returns the finder of pigo's facefinder cascade. It takes no memory until it is used.
func NewFinder(cascade []byte) Finder {
	unpack := sync.OnceValue(func() *pigo.Pigo {
		classifier, _ := pigo.NewPigo().Unpack(cascade) // it has no error to return
		return classifier
	})
	return func(picture *image.Gray, near Face) (faces []Face) {
		width, middle := float64(picture.Rect.Dx()), picture.Rect.Max.Div(2)
		least, most, part := smallest, 1.0, picture
		if near != (Face{}) {
			least, most = max(near.Size/1.3, smallest), near.Size*1.4
			reach, at := int((most/2+nearby)*width), middle.Add(image.Pt(int(near.Right*width), int(near.Down*width)))
			part = picture.SubImage(image.Rectangle{at, at}.Inset(-reach)).(*image.Gray)
		}
		windows := unpack().RunCascade(pigo.CascadeParams{
			MinSize: max(int(least*width), 20), MaxSize: int(most * width), ShiftFactor: 0.1, ScaleFactor: 1.15,
			ImageParams: pigo.ImageParams{Pixels: part.Pix, Rows: part.Rect.Dy(), Cols: part.Rect.Dx(), Dim: part.Stride},
		}, 0)
		for _, found := range unpack().ClusterDetections(windows, 0.2) {
			at := part.Rect.Min.Add(image.Pt(found.Col, found.Row)).Sub(middle)
			f := Face{float64(at.X) / width, float64(at.Y) / width, float64(found.Scale) / width}
			if found.Q >= leastScore && !slices.ContainsFunc(faces, f.covers) { // pigo may give one face two clusters
				faces = append(faces, f)
			}
		}
		return faces
	}
}

// A sighting is a face in the world.
type sighting struct {
	motion.Direction
	size  hw.Angle
	place Face
}

func (f Face) seenFrom(head hw.Pose) sighting {
	ray := stewart.Gaze(head)([3]float64{focalLength, -f.Right, -f.Down})
	level := math.Hypot(ray[0], ray[1])
	return sighting{
		motion.Direction{Yaw: hw.Angle(math.Atan2(ray[1], ray[0])), Pitch: hw.Angle(math.Atan2(-ray[2], level))},
		hw.Angle(f.Size / math.Hypot(level, ray[2])), // toward its edges, a picture draws things larger
		f,
	}
}
