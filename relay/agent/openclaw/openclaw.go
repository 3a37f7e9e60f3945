// Package openclaw answers through an OpenClaw gateway, which needs no plugin.
//
// The relay holds two connections, however many robots it serves. As an operator
// it starts turns and follows their text, tools and sub-agents. As a node it offers
// the robots' tools; each call names its session, and so its robot. Of several
// relays only the one that leads is a node, and it passes each call to the turn's relay.
// docs/openclaw.md is the owner's view.
package openclaw

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
	"github.com/reachylink/reachy-link/relay/agent/quickjson"
	"github.com/reachylink/reachy-link/relay/agent/reminder"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/store"
)

// Options are what a Runtime is made of.
type Options struct {
	Gateway rpc.Endpoint
	Host    agent.Host
	Store   *store.Store
	Log     *log.Logger
	// StateDir takes a copy of the gateway's settings before they lose their comments.
	StateDir string
	// Node is this relay among several, or nil.
	Node *cluster.Node
	// Tools are those of all robots, since a gateway has one list for all its agents.
	Tools skill.Set
	// Model answers the turns whose profile names none. If it is empty, the agent's own does.
	Model string
	// Zone is the users' time zone.
	Zone *time.Location
	// Stall is how long a turn may show no sign of life.
	Stall time.Duration
	// TaskTime is how long a task may go on. The gateway has no limit unless its owner sets one.
	TaskTime time.Duration
	// TrustedAgents may answer whatever tools they have.
	TrustedAgents []string
	// SharedRobot finds the robot that the gateway's other conversations may
	// command. If it is nil they may command none.
	SharedRobot func() (agent.Conversation, error)
	// Route chooses where a turn goes. It is asked again, while no other turn can
	// change the settings, before an agent is made. If it is nil, each turn goes to
	// its profile's agent.
	Route func(*Settings, agent.Turn) (Route, error)
}

// Runtime is an [agent.Runtime].
type Runtime struct {
	Options
	state     linkState
	tasks     *tasks
	reminders *reminder.Scheduler
	settled   settled
	// unreadable warns that the gateway's settings could not be copied.
	unreadable sync.Once

	mu      sync.Mutex
	runs    map[string]*run // by session key
	orphans []*run          // cut off by a lost link, and perhaps still going
}

// New returns a Runtime, which connects once it is Run.
func New(options Options) *Runtime {
	r := &Runtime{Options: options, runs: map[string]*run{}}
	r.state.changed = make(chan struct{})
	r.tasks = newTasks(r)
	r.reminders = reminder.New(r.Store, r.Zone, asides{r.Store, r.Host}, r.Log)
	r.share()
	return r
}

// Run implements [agent.Runtime].
func (r *Runtime) Run(ctx context.Context) error {
	if err := r.tasks.resume(ctx); err != nil {
		return err
	}
	defer r.tasks.stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.reminders.Run(ctx) })
	if r.Node != nil {
		group.Go(func() error { return r.Node.AtEachChange(ctx, r.tasks.followStored) })
	}
	r.stayConnected(ctx)
	return group.Wait()
}

// onOperatorEvent sorts the events of all the gateway's sessions.
func (r *Runtime) onOperatorEvent(name string, payload json.RawMessage) {
	switch name {
	case "agent", "chat":
		var e runEvent
		// Each stream has data of its own shape; those that we read fit runEvent.
		if quickjson.Unmarshal(payload, &e) != nil {
			return
		}
		if live := r.liveRun(e.SessionKey); live != nil && live.id == e.RunID {
			live.onEvent(&e)
		} else if e.State == "final" || e.State == "error" || e.State == "aborted" {
			r.tasks.onRunEnded(e.RunID)
		}
	case "task":
		var e struct{ Task gatewayTask }
		if quickjson.Unmarshal(payload, &e) == nil {
			r.tasks.onUpdate(e.Task, r.liveRun(e.Task.SessionKey))
		}
	}
}

func (r *Runtime) liveRun(sessionKey string) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.runs[sessionKey]
}
