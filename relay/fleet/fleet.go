// Package fleet knows the connected robots, and is the one way to command them:
// the agent, MCP clients and operators all come through [Robot.Do].
package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/reachylink/reachy-link/relay/agent"
)

// ErrOffline fails a command for a robot that is not connected.
var ErrOffline = errors.New("the robot is not connected")

// Fleet is the robots that are connected now. It is the runtimes'
// [agent.Robots]. The zero value is ready to use.
type Fleet struct {
	// Observer may be nil. Set it before the first Add.
	Observer Observer

	mu     sync.RWMutex
	robots map[agent.Conversation]*Robot
}

// An Observer follows the fleet. Its methods must be quick.
type Observer interface {
	Joined(*Robot)
	Left(*Robot)
	Commanded(*Robot, Command, agent.Result)
}

// Add makes a robot reachable, in place of any other with its conversation.
func (f *Fleet) Add(r *Robot) {
	if r.observer = f.Observer; f.Observer != nil {
		f.Observer.Joined(r)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.robots == nil {
		f.robots = map[agent.Conversation]*Robot{}
	}
	f.robots[r.Conversation] = r
}

// Remove makes a robot unreachable, and settles the commands that it has not answered.
func (f *Fleet) Remove(r *Robot) {
	f.mu.Lock()
	if f.robots[r.Conversation] == r {
		delete(f.robots, r.Conversation)
	}
	suspended := r.suspended
	f.mu.Unlock()
	r.disconnect()
	if f.Observer != nil && !suspended {
		f.Observer.Left(r)
	}
}

// Suspend marks a robot whose link has dropped and may come back. It counts as
// offline, except that its commands go on waiting and its agent may add to them.
func (f *Fleet) Suspend(r *Robot) {
	f.setSuspended(r, true)
	if f.Observer != nil {
		f.Observer.Left(r)
	}
}

// Resume undoes Suspend.
func (f *Fleet) Resume(r *Robot) {
	if f.Observer != nil {
		f.Observer.Joined(r)
	}
	f.setSuspended(r, false)
}

func (f *Fleet) setSuspended(r *Robot, suspended bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r.suspended = suspended
}

// Find returns the robot that holds a conversation, or nil.
func (f *Fleet) Find(conversation agent.Conversation) *Robot {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.robots[conversation]
}

// CallTool implements [agent.Robots].
func (f *Fleet) CallTool(ctx context.Context, conversation agent.Conversation, name string, args json.RawMessage) agent.Result {
	r := f.Find(conversation)
	if r == nil {
		return agent.Refusal(ErrOffline)
	}
	return r.Do(ctx, Command{Source: FromAgent, Tool: name, Args: args})
}
