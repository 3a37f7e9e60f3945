// Package terminal lets a person type to the robot, read its replies and watch it move.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/edge/talk"
	"github.com/reachylink/reachy-link/internal/command"
	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/protocol"
)

const (
	// maxUnprinted is how much text may wait for an output that nobody reads. More is dropped.
	maxUnprinted = 1 << 20
	// linkPatience is how long a typed line waits for the link.
	linkPatience = 10 * time.Second
)

// A Terminal prints to an output without ever making its callers wait for it.
type Terminal struct {
	out   io.Writer
	ready chan struct{}

	mu        sync.Mutex
	unprinted []byte
	midLine   bool
}

// New returns a terminal that prints nothing until Run.
func New(out io.Writer) *Terminal { return &Terminal{out: out, ready: make(chan struct{}, 1)} }

// Show prints a step of a reply. It is a talk.Listener.
func (t *Terminal) Show(event talk.Event) {
	switch {
	case event.Kind == talk.Text:
		t.print(event.Text, false)
	case event.Kind == talk.Emotion:
		t.print("["+event.Text+"] ", false)
	case event.Kind == talk.Ended && event.Err != nil:
		t.print(" ("+event.Err.Error()+")", true)
	case event.Kind == talk.Ended:
		t.print("", true)
	}
}

func (t *Terminal) print(text string, endLine bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.unprinted) > maxUnprinted || text == "" && !t.midLine {
		return
	}
	if text = command.Printable(text); !t.midLine {
		text = "reachy: " + strings.TrimLeft(text, " ")
	}
	if t.midLine = !endLine; endLine {
		text += "\n"
	}
	t.unprinted = append(t.unprinted, text...)
	nudge.Send(t.ready)
}

// Run prints until ctx ends.
func (t *Terminal) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.ready:
		}
		t.mu.Lock()
		text := t.unprinted
		t.unprinted = nil
		t.mu.Unlock()
		_, _ = t.out.Write(text) // the robot goes on without a reader
	}
}

// ReadLines says each line of in, until that ends. A line waits a while for the link to be up.
func (t *Terminal) ReadLines(ctx context.Context, in io.Reader, up func() <-chan struct{}, say func(string) error) {
	lines := bufio.NewReaderSize(in, protocol.MaxMessageBytes+len("\r\n"))
	for {
		data, err := lines.ReadSlice('\n')
		line := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
		if errors.Is(err, bufio.ErrBufferFull) {
			t.print(fmt.Sprintf(" (not sent: the line is over %d bytes)", protocol.MaxMessageBytes), true)
			for line = ""; errors.Is(err, bufio.ErrBufferFull); {
				_, err = lines.ReadSlice('\n')
			}
		}
		if line != "" {
			select {
			case <-ctx.Done():
				return
			case <-up():
			case <-time.After(linkPatience):
			}
			if err := say(line); err != nil {
				t.print(" (not sent: "+err.Error()+")", true)
			}
		}
		if err != nil {
			return
		}
	}
}
