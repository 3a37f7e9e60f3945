package audio

import (
	"errors"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/internal/pcm"
)

// MaxQueued is the most sound that a Track holds.
const MaxQueued = 5 * time.Minute

// ErrFull refuses sound beyond MaxQueued.
var ErrFull = errors.New("too much sound is waiting for the speaker")

// A Track is one source of sound: clips that play one after another with no gap.
// It is safe for concurrent use, and no method blocks.
type Track struct {
	speaker *Speaker
	clips   []*Clip
	queued  int
	paused  bool
}

// A Clip is a place in a Track. It can be filled while those before it play.
type Clip struct {
	track   *Track
	samples []int16
	started func()
	closed  bool
}

// NewTrack adds a source to the mix.
func (s *Speaker) NewTrack() *Track {
	t := &Track{speaker: s}
	t.change(func() { s.tracks = append(s.tracks, t) })
	s.use(1)
	return t
}

func (t *Track) change(do func()) {
	t.speaker.mixing.Lock()
	defer t.speaker.mixing.Unlock()
	do()
	nudge.Send(t.speaker.wake)
}

// Add puts a clip at the end. Unless it is nil, started is called from the speaker's
// goroutine as the clip's first sound goes out or, for an empty one, as it is passed.
func (t *Track) Add(started func()) *Clip {
	c := &Clip{track: t, started: started}
	t.change(func() { t.clips = append(t.clips, c) })
	return c
}

// Pause holds the track where it is, or lets it go on.
func (t *Track) Pause(paused bool) { t.change(func() { t.paused = paused }) }

// Clear drops every clip. Whatever is still written to one is lost.
func (t *Track) Clear() {
	t.change(func() {
		for _, c := range t.clips {
			c.samples, c.closed = nil, true
		}
		t.clips, t.queued = nil, 0
	})
}

// Close takes the track out of the mix. Call it once.
func (t *Track) Close() {
	t.Clear()
	t.change(func() {
		t.speaker.tracks = slices.DeleteFunc(t.speaker.tracks, func(other *Track) bool { return other == t })
	})
	t.speaker.use(-1)
}

// Write adds sound to the clip. It is a pcm.Sink.
func (c *Clip) Write(samples []int16) (err error) {
	c.track.change(func() {
		if c.track.queued+len(samples) > pcm.Count(MaxQueued) {
			err = ErrFull
		} else if !c.closed {
			c.samples = append(c.samples, samples...)
			c.track.queued += len(samples)
		}
	})
	return err
}

// Close says that the clip has all its sound. The track cannot go past it until then.
func (c *Clip) Close() { c.track.change(func() { c.closed = true }) }

// addTo adds the track's next sound to sum, and returns how many samples that was.
func (t *Track) addTo(sum []float64, due *[]func()) (filled int) {
	for !t.paused && len(t.clips) > 0 && filled < len(sum) {
		c := t.clips[0]
		n := min(len(c.samples), len(sum)-filled)
		if n == 0 && !c.closed {
			break
		}
		if c.started != nil {
			*due, c.started = append(*due, c.started), nil
		}
		for i, sample := range c.samples[:n] {
			sum[filled+i] += float64(sample)
		}
		c.samples, t.queued, filled = c.samples[n:], t.queued-n, filled+n
		if len(c.samples) == 0 && c.closed {
			t.clips = slices.Delete(t.clips, 0, 1)
		}
	}
	return filled
}
