package chat

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/config"
)

// The limit on the memory of all unanswered messages together, and what a turn takes of it.
const (
	maxLoadBytes = 256 << 20
	turnBytes    = 32 << 10
	// A turn that runs holds its text four times over, and the collector allows as much again.
	textCopies = 8
)

var errOverloaded = errors.New("the relay has too many messages to answer; try again later")

// load bounds the unanswered messages of the whole door. A connection's own
// limits cannot, since its turns outlive it.
type load struct{ room *semaphore.Weighted }

func weigh(textBytes int) int64 { return textCopies*int64(textBytes) + turnBytes }

func newLoad(limits config.ChatLimits) *load {
	return &load{semaphore.NewWeighted(max(maxLoadBytes, unansweredFrames*weigh(limits.MaxPayloadBytes)))}
}

// carry calls enqueue with a runtime that frees the message's room once it has
// answered. Only a shutdown keeps a queued chat turn from reaching its runtime.
func (l *load) carry(runtime agent.Runtime, t agent.Turn, enqueue func(agent.Runtime) error) error {
	weight := weigh(len(t.Text) + len(t.Chat.Details)) // which quoting can make several times the frame
	if !l.room.TryAcquire(weight) {
		return errOverloaded
	}
	free := func() { l.room.Release(weight) }
	err := enqueue(freeing{runtime, free})
	if err != nil {
		free()
	}
	return err
}

type freeing struct {
	agent.Runtime
	free func()
}

func (f freeing) Reply(ctx context.Context, turn agent.Turn, out agent.Listener) error {
	defer f.free()
	return f.Runtime.Reply(ctx, turn, out)
}
