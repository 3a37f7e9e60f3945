package edge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/reachylink/reachy-link/edge/action"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/edge/motion"
	"github.com/reachylink/reachy-link/protocol"
)

const (
	// maxCommands is how many may be running or waiting: twice what our relay sends at once.
	maxCommands = 64
	// rememberedIDs is how many of the latest commands are known again if they are repeated.
	rememberedIDs = 256
	maxIDBytes    = 256
)

var errCancelled = errors.New("the command was taken back")

// commands runs the relay's robot_command frames off the read loop, in the order of their arrival.
//
// The agent's commands of one turn each wait for the one before to end, since a server that does
// not wait for results sends "left, then right" all at once. Any other starts at once, and
// replaces the motion that it conflicts with.
type commands struct {
	edge  *Edge
	slots chan struct{}

	// These belong to the read loop.
	recent     []*command
	last       *command
	lastAgents *command
}

type command struct {
	id             string
	cancel         context.CancelCauseFunc
	work           context.Context // of the turn, if it is the agent's
	started, ended chan struct{}
	err            error // once ended
}

func (e *Edge) commandsPart() (Part, error) {
	c := &commands{edge: e, slots: make(chan struct{}, maxCommands)}
	return Part{Received: func(s *link.Session, frame protocol.Frame) {
		switch frame := frame.(type) {
		case protocol.RobotCommand:
			c.take(s, frame)
		case protocol.Cancel:
			if command := c.find(frame.CommandID); command != nil {
				command.cancel(errCancelled)
			}
		}
	}}, nil
}

func (c *commands) find(id string) *command {
	if i := slices.IndexFunc(c.recent, func(known *command) bool { return known.id == id }); i >= 0 && id != "" {
		return c.recent[i]
	}
	return nil
}

func (c *commands) take(s *link.Session, frame protocol.RobotCommand) {
	if len(frame.CommandID) > maxIDBytes || c.find(frame.CommandID) != nil {
		c.edge.Log.Debug("Ignored a command whose id is too long, or was used before")
		return
	}
	select {
	case c.slots <- struct{}{}:
	default:
		c.answer(s, frame, action.Failure(fmt.Errorf("%d commands are already running or waiting", maxCommands)))
		return
	}

	this := &command{id: frame.CommandID, work: context.Background(), started: make(chan struct{}), ended: make(chan struct{})}
	var follows *command
	if work, agents := c.edge.Talk.Claim(frame.Action); agents && !frame.Direct {
		if c.lastAgents != nil && c.lastAgents.work == work && frame.Action != "stop_moving" {
			follows = c.lastAgents
		}
		this.work, c.lastAgents = work, this
	}
	before := c.last
	if follows == nil || follows.hasEnded() {
		follows, c.last = nil, this
	}
	wanted := s.Conversation()
	if frame.Direct { // an operator who is cut off can no longer stop it
		wanted = s.Context()
	}
	ctx, cancel := context.WithCancelCause(this.work)
	this.cancel = cancel
	c.recent = append(slices.Delete(c.recent, 0, max(len(c.recent)+1-rememberedIDs, 0)), this)
	go func() {
		defer cancel(nil)
		defer context.AfterFunc(wanted, func() { cancel(context.Cause(wanted)) })()
		result := c.run(ctx, this, before, follows, frame)
		this.err = result.Err
		close(this.ended)
		<-c.slots
		c.answer(s, frame, result)
	}()
}

func (c *command) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// run starts a command once the one before it has started, and the one that it follows has ended.
// Either may be nil.
func (c *commands) run(ctx context.Context, this, before, follows *command, frame protocol.RobotCommand) action.Result {
	if before != nil {
		<-before.started
	}
	if follows != nil {
		if <-follows.ended; errors.Is(follows.err, motion.ErrHalted) {
			this.cancel(follows.err)
		}
	}
	if !frame.Direct {
		ctx = action.ByAgent(ctx)
	}
	wait := c.edge.Actions.Start(ctx, frame.Action, frame.Params)
	close(this.started)
	return wait()
}

func (c *commands) answer(s *link.Session, frame protocol.RobotCommand, result action.Result) {
	c.edge.Log.Debug("Ran a command", "action", fmt.Sprintf("%.64s", frame.Action), "status", result.Status, "message", result.Message)
	object, err := json.Marshal(result)
	if err == nil && len(object) > protocol.MaxFrameBytes-1024 {
		err = fmt.Errorf("the result has %d bytes; the limit is %d", len(object), protocol.MaxFrameBytes)
	}
	if err != nil {
		object, _ = json.Marshal(action.Failure(err)) // two strings
	}
	_ = s.Send(protocol.RobotResult{CommandID: frame.CommandID, Result: object}) // a relay that is gone has given up on it
}
