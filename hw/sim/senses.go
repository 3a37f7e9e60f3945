package sim

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/stewart"
	"github.com/reachylink/reachy-link/internal/backoff"
)

// DelayCamera has the camera give no picture for that long from now.
func (s *Sim) DelayCamera(warmUp time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cameraReady = time.Now().Add(warmUp)
}

// Capture implements hw.Camera. The room has a red ball straight ahead, a green one 30° to the
// robot's left, a blue one 30° to its right and a yellow one behind.
func (s *Sim) Capture(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, hw.CaptureTimeout)
	defer cancel()
	s.mu.Lock()
	wait, portraits := time.Until(s.cameraReady), s.portraits
	s.mu.Unlock()
	if err := backoff.Sleep(ctx, wait); err != nil {
		return nil, fmt.Errorf("the camera gave no picture: %w", err)
	}
	var picture bytes.Buffer
	err := jpeg.Encode(&picture, view(s.Pose(), portraits), nil)
	return picture.Bytes(), err
}

const (
	viewWidth, viewHeight = 480, 270
	focalLength           = 240 // pixels, for a view 90° wide
	// Below this height the camera is inside the shell, as it is in sleep.
	shellHeight = -35 * hw.Millimetre
)

func view(pose hw.Pose, portraits []Portrait) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, viewWidth, viewHeight))
	gaze := stewart.Gaze(pose)
	for y := range viewHeight {
		for x := range viewWidth {
			seen := color.RGBA{12, 12, 14, 255}
			if pose.Z > shellHeight {
				seen = room(gaze(ray(x, y)))
			}
			picture.SetRGBA(x, y, seen)
		}
	}
	for _, portrait := range portraits {
		if pose.Z > shellHeight {
			portrait.draw(picture, gaze)
		}
	}
	return picture
}

// ray returns the direction of a pixel, from the head.
func ray(x, y int) [3]float64 {
	return [3]float64{focalLength, float64(viewWidth/2 - x), float64(viewHeight/2 - y)}
}

var balls = []struct {
	x, y   float64 // the direction in which it lies
	colour color.RGBA
}{
	{1, 0, color.RGBA{220, 40, 40, 255}},
	{math.Sqrt(3) / 2, 0.5, color.RGBA{40, 180, 60, 255}},
	{math.Sqrt(3) / 2, -0.5, color.RGBA{40, 80, 220, 255}},
	{-1, 0, color.RGBA{240, 210, 40, 255}},
}

// room returns the colour that lies in a direction: a ball, the tiled floor or the wall.
func room(direction [3]float64) color.RGBA {
	x, y, z := direction[0], direction[1], direction[2]
	length := math.Sqrt(x*x + y*y + z*z)
	const ballEdge = 0.99 // the cosine of 8°
	for _, ball := range balls {
		if ball.x*x+ball.y*y > ballEdge*length {
			return ball.colour
		}
	}
	switch {
	case z > -0.1*length:
		return color.RGBA{215, 220, 228, 255}
	case int(math.Floor(x/z)+math.Floor(y/z))%2 == 0:
		return color.RGBA{150, 125, 100, 255}
	}
	return color.RGBA{120, 100, 80, 255}
}

// Level implements hw.Volume.
func (s *Sim) Level(context.Context) (hw.Percent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.level, nil
}

// SetLevel implements hw.Volume.
func (s *Sim) SetLevel(_ context.Context, level hw.Percent) (hw.Percent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.level = min(max(level, 0), 100)
	return s.level, nil
}

// SetVoice has somebody speak from a bearing in the world, positive to the robot's left, or stop.
func (s *Sim) SetVoice(bearing hw.Angle, speaking bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.voice = hw.Reading[hw.Angle]{Value: bearing, Known: speaking}
}

// Voice implements hw.Ears. Like the real line of microphones, it hears a voice from behind as its
// mirror image in front.
func (s *Sim) Voice() (bearing hw.Angle, speaking bool) {
	s.mu.Lock()
	voice := s.voice
	s.mu.Unlock()
	if !voice.Known {
		return 0, false
	}
	return hw.Angle(math.Asin(math.Sin(float64(voice.Value - s.Pose().Yaw)))), true
}
