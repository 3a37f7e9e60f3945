package audio

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/subprocess"
)

const (
	// Lead is the most sound that the player ever holds, and so how long a pause takes to be heard.
	Lead = 60 * time.Millisecond
	step = 10 * time.Millisecond
	// Silence follows each sound, to push its end through the player. Then writing
	// stops, so that a card whose clock is slower than ours never builds up a delay.
	trail = 500 * time.Millisecond
	// A player that has run for this long has opened its device.
	settled = time.Second
)

var errNotTaken = errors.New("it stopped taking sound")

// A Speaker mixes any number of tracks. They play on by the clock while the
// device is away, so that nothing waits for it for ever. Its listeners hear the mix.
type Speaker struct {
	device
	program Program
	wake    chan struct{}
	out     chan []byte

	mixing sync.Mutex // guards the tracks and all in them
	tracks []*Track
	gain   float64
}

// NewSpeaker returns the speaker of a program that reads bare samples of package pcm.
func NewSpeaker(program Program) *Speaker {
	return &Speaker{
		device: device{wanted: make(chan struct{}, 1)}, program: program,
		wake: make(chan struct{}, 1), out: make(chan []byte, 2*Lead/step), gain: 1,
	}
}

// SetGain scales all that is played from now on.
func (s *Speaker) SetGain(gain float64) {
	s.mixing.Lock()
	defer s.mixing.Unlock()
	s.gain = gain
}

// Run plays until ctx ends. It holds the device only while there is a track.
func (s *Speaker) Run(ctx context.Context) {
	var player sync.WaitGroup
	defer player.Wait()
	player.Go(func() { s.serve(ctx, s.play) })

	sum, frame := make([]float64, pcm.Count(step)), make([]int16, pcm.Count(step))
	timer := time.NewTimer(0)
	var next time.Time // when the next frame will be heard
	for quiet := trail; ; {
		sounding, due := s.mix(sum)
		for _, call := range due {
			call()
		}
		if quiet += step; sounding {
			quiet = 0
		}
		wake, tick := s.wake, timer.C
		if quiet > trail {
			tick = nil
		} else {
			for i, v := range sum {
				frame[i] = pcm.Clip(v)
			}
			s.tell(frame)
			select {
			case s.out <- pcm.AppendBytes(nil, frame):
			default: // the player is away
			}
			if now := time.Now(); next.Before(now) {
				next = now
			}
			next = next.Add(step)
			timer.Reset(time.Until(next) - (Lead - step))
			wake = nil
		}
		select {
		case <-wake:
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// mix fills sum with the next frame. It returns the calls of the clips that start in it.
func (s *Speaker) mix(sum []float64) (sounding bool, due []func()) {
	clear(sum)
	s.mixing.Lock()
	defer s.mixing.Unlock()
	for _, track := range s.tracks {
		sounding = track.addTo(sum, &due) > 0 || sounding
	}
	for i := range sum {
		sum[i] *= s.gain
	}
	return sounding, due
}

func (s *Speaker) play(ctx context.Context) error {
	for s.Err() != nil && len(s.out) > 0 {
		<-s.out // its moment passed while the player was away
	}
	var feeding sync.WaitGroup
	defer feeding.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	sound, feed := io.Pipe()
	context.AfterFunc(ctx, func() { _ = feed.Close() })
	feeding.Go(func() {
		for {
			select {
			case data := <-s.out:
				stall := time.AfterFunc(stallAfter, func() { cancel(errNotTaken) })
				_, _ = feed.Write(data) // fails only once ctx has ended
				stall.Stop()
			case <-ctx.Done():
				return
			}
		}
	})
	defer time.AfterFunc(settled, func() { s.setFault(nil) }).Stop()
	return s.program.Run(ctx, sound, subprocess.Ignore)
}
