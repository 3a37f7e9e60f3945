// Package audio is the robot's microphone and speaker. The sound card is shared
// through ALSA's library, so both go through programs: arecord and aplay, or the owner's.
package audio

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/subprocess"
)

// A Program records or plays until it fails or ctx ends. A [subprocess.Command] is one.
type Program interface {
	Run(ctx context.Context, input io.Reader, read func(output io.Reader) error) error
}

// The shared devices that Reachy Mini's daemon defines for the robot's card.
const sharedSource, sharedSink = "reachymini_audio_src", "reachymini_audio_sink"

// ALSA returns the commands for the robot's card, which cancels echo, if this
// user's ALSA settings define it, and else those for the default device.
func ALSA() (record, play subprocess.Command, robotCard bool) {
	home, _ := os.UserHomeDir()
	robotCard = slices.ContainsFunc([]string{filepath.Join(home, ".asoundrc"), "/etc/asound.conf"}, func(path string) bool {
		text, _ := os.ReadFile(path)
		return bytes.Contains(text, []byte("pcm."+sharedSource)) && bytes.Contains(text, []byte("pcm."+sharedSink))
	})
	source, sink := "default", "default"
	if robotCard {
		source, sink = "plug:"+sharedSource, "plug:"+sharedSink
	}
	format := []string{"-q", "-t", "raw", "-f", "S16_LE", "-c", "1", "-r", strconv.Itoa(pcm.Rate)}
	// Left alone, both would move sound an eighth of a second at a time, and aplay would wait for a full buffer.
	record = append(subprocess.Command{"arecord", "-D", source, "--period-time=20000"}, format...)
	play = append(subprocess.Command{"aplay", "-D", sink, "--period-time=10000", "--buffer-time=100000", "--start-delay=30000"}, format...)
	return record, play, robotCard
}

var errStopped = errors.New("its program stopped")

// A device keeps a program running, and tells listeners of the sound that passes.
type device struct {
	mu        sync.Mutex
	fault     error
	listeners []*func([]int16) // replaced, never changed
	users     int
	wanted    chan struct{}      // gets a token when the first user comes
	dismiss   context.CancelFunc // ends the program when the last one goes
}

// use adds to the count of users. The program runs only while there is one.
func (d *device) use(change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.users += change; d.users > 0 {
		nudge.Send(d.wanted)
	} else if d.dismiss != nil {
		d.dismiss()
	}
}

// serve keeps run going whenever the device has a user, until ctx ends.
func (d *device) serve(ctx context.Context, run func(context.Context) error) {
	for {
		select {
		case <-d.wanted:
		case <-ctx.Done():
			return
		}
		inUse, dismiss := context.WithCancel(ctx)
		d.mu.Lock()
		d.dismiss = dismiss
		users := d.users
		d.mu.Unlock()
		if users > 0 {
			d.keep(inUse, run)
		}
		dismiss()
		d.setFault(nil)
	}
}

// Err says what is wrong with the device now, or is nil.
func (d *device) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.fault
}

func (d *device) setFault(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = err
}

// Listen calls hear with each frame of sound until stop is called. It must be quick, and not keep the frame.
func (d *device) Listen(hear func(frame []int16)) (stop func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.listeners = append(slices.Clone(d.listeners), &hear)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.listeners = slices.DeleteFunc(slices.Clone(d.listeners), func(l *func([]int16)) bool { return l == &hear })
	}
}

func (d *device) tell(frame []int16) {
	d.mu.Lock()
	listeners := d.listeners
	d.mu.Unlock()
	for _, hear := range listeners {
		(*hear)(frame)
	}
}

// keep calls run again each time that it fails, until ctx ends.
func (d *device) keep(ctx context.Context, run func(context.Context) error) {
	retry := backoff.Backoff{Min: 200 * time.Millisecond, Max: 10 * time.Second}
	for {
		started := time.Now()
		err := run(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			err = errStopped
		}
		d.setFault(err)
		if time.Since(started) > retry.Max {
			retry.Reset()
		}
		if retry.Wait(ctx) != nil {
			return
		}
	}
}
