package face

import (
	"testing"
	"time"

	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/hw"
)

func at(yaw, size float64) sighting {
	return sighting{Direction: motion.Direction{Yaw: hw.Angle(yaw) * hw.Degree}, size: hw.Angle(size) * hw.Degree}
}

func TestWhoGetsTheRobotsAttention(t *testing.T) {
	const nobody = 999
	walker := func(seconds, size float64) sighting { return at(45-30*seconds, size) }
	for name, c := range map[string]struct {
		seconds float64
		scene   func(seconds float64) []sighting
		want    func(seconds float64) float64 // the yaw, from the first second on
	}{
		"nobody who walks past": {
			3, func(s float64) []sighting { return []sighting{walker(s, 15)} },
			func(float64) float64 { return nobody },
		},
		"the nearer of two": {
			4, func(float64) []sighting { return []sighting{at(-20, 8), at(25, 14), at(0, 9)} },
			func(float64) float64 { return 25 },
		},
		"the same while a nearer one passes in front and hides them": {
			4, func(s float64) []sighting {
				if passer := walker(s-1, 22); passer.Yaw.Abs() < 10*hw.Degree {
					return []sighting{passer}
				}
				return []sighting{walker(s-1, 22), at(0, 10)}
			},
			func(float64) float64 { return 0 },
		},
		"the same beside one who is hardly nearer": {
			6, func(s float64) []sighting { return []sighting{at(-15, 10), at(15, 11.5)}[:min(int(s)+1, 2)] },
			func(float64) float64 { return -15 },
		},
		"a much nearer one who stays": {
			6, func(s float64) []sighting { return []sighting{at(-15, 10), at(15, 15)}[:min(int(s)+1, 2)] },
			func(s float64) float64 { return map[bool]float64{true: -15, false: 15}[s < 3] },
		},
		"one who stopped, and then moves about": {
			3, func(s float64) []sighting { return []sighting{walker(max(s-1, 0), 12)} },
			func(s float64) float64 { return 45 - 30*(s-1) },
		},
		"nobody, a while after they left": {
			6, func(s float64) []sighting { return []sighting{at(10, 12)}[min(int(s/2), 1):] },
			func(s float64) float64 { return map[bool]float64{true: 10, false: nobody}[s < 4.3] },
		},
	} {
		var a attention
		for start, elapsed := time.Now(), time.Duration(0); elapsed.Seconds() < c.seconds; elapsed += period {
			aim, present := a.see(c.scene(elapsed.Seconds()), false, start.Add(elapsed))
			if !present {
				aim.Yaw = nobody * hw.Degree
			}
			if want := hw.Angle(c.want(elapsed.Seconds())) * hw.Degree; elapsed >= time.Second && (aim.Yaw-want).Abs() > jitter {
				t.Errorf("%s: at %v it looks to %v, want %v", name, elapsed, aim.Yaw, want)
				break
			}
		}
	}
}
