// Package openai is the runtime for any server with an OpenAI-style chat
// completions endpoint. Such a server only completes text, so the relay keeps
// the history and runs the tools, background tasks and reminders.
package openai

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/mcptools"
	"github.com/reachylink/reachy-link/relay/agent/openai/completion"
	"github.com/reachylink/reachy-link/relay/agent/reminder"
	"github.com/reachylink/reachy-link/relay/agent/task"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/store"
)

// How hard a turn and a task try. Somebody is waiting for a turn.
var (
	turnEffort = effort{rounds: 8, patience: 10 * time.Second}
	taskEffort = effort{rounds: 30, patience: 2 * time.Minute}
)

// Options is what a Runtime is made of.
type Options struct {
	Settings config.Runtime
	Zone     *time.Location
	Store    *store.Store
	Host     agent.Host
	Log      *log.Logger
	Node     *cluster.Node // nil for the only relay
	// Dial replaces the network between the relay and the model, if it is set.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Runtime is an [agent.Runtime].
type Runtime struct {
	client    *completion.Client
	model     string
	history   history
	robots    agent.Robots
	tasks     *task.Runner
	reminders *reminder.Scheduler
	servers   *mcptools.Servers
	offers    offers
	log       *log.Logger
	warned    sync.Map
}

// New returns a Runtime. It does not contact the model.
func New(o Options) (*Runtime, error) {
	client, err := completion.New(completion.Config{
		URL: o.Settings.URL, Token: o.Settings.Token, Extra: o.Settings.Extra, Silence: o.Settings.Timeout.Duration(), Dial: o.Dial,
	})
	if err != nil {
		return nil, err
	}
	h := history{store: o.Store, budget: o.Settings.HistoryBytes, zone: o.Zone, outbox: o.Host.Announcer}
	limits := task.Limits{Running: o.Settings.Tasks.Max, PerConversation: o.Settings.Tasks.MaxPerConversation, Time: o.Settings.Tasks.Timeout.Duration()}
	r := &Runtime{
		client:    client,
		model:     o.Settings.Model,
		history:   h,
		robots:    o.Host.Robots,
		tasks:     task.NewRunner(o.Store, h, limits, o.Log),
		reminders: reminder.New(o.Store, o.Zone, h, o.Log),
		servers:   mcptools.New(o.Settings.MCPServers, o.Log),
		log:       o.Log,
	}
	r.tasks.Node = o.Node
	r.reminders.Share(o.Node)
	return r, nil
}

// Run implements [agent.Runtime].
func (r *Runtime) Run(ctx context.Context) error {
	defer r.client.Close()
	group, ctx := errgroup.WithContext(ctx)
	for _, run := range []func(context.Context) error{r.tasks.Run, r.reminders.Run, r.servers.Run} {
		group.Go(func() error { return run(ctx) })
	}
	return group.Wait()
}

// A liveTurn is a turn while it is being answered.
type liveTurn struct {
	agent.Turn
	out   agent.Listener
	ended chan struct{} // closed once it is in the history
}

// Reply implements [agent.Runtime].
func (r *Runtime) Reply(ctx context.Context, turn agent.Turn, out agent.Listener) error {
	history := r.history
	if turn.Profile.Unrecorded {
		history.store = history.store.Fleeting()
	}
	past, err := history.recall(ctx, turn.Conversation)
	if err != nil {
		return agent.Fail("I can't read my memory.", err)
	}
	live := &liveTurn{Turn: turn, out: out, ended: make(chan struct{})}
	defer close(live.ended)
	x := r.newExchange(turn.Profile, turn.Message(), turnEffort)
	x.past, x.out, x.tools = past, out, r.turnTools(ctx, live)
	_, err = x.run(ctx)

	// A message that only failed is forgotten, as it might fail every later turn too.
	if err != nil && ctx.Err() == nil && len(x.messages) == 1 {
		return err
	}
	if lost := history.record(context.WithoutCancel(ctx), turn.Conversation, x.messages, err != nil); lost != nil {
		return agent.Fail("I couldn't save our conversation.", errors.Join(lost, err))
	}
	return err
}

// Forget implements [agent.Forgetter].
func (r *Runtime) Forget(ctx context.Context, conversation agent.Conversation, profile agent.Profile) error {
	if profile.Unrecorded {
		return r.history.store.Fleeting().DropHistory(ctx, conversation)
	}
	return r.history.store.DropHistory(ctx, conversation)
}

func (r *Runtime) newExchange(profile agent.Profile, text string, e effort) *exchange {
	return &exchange{
		effort: e, client: r.client, warn: r.warnOnce,
		model: cmp.Or(profile.Model, r.model), prompt: profile.Prompt,
		messages: []completion.Message{r.history.stamped(text)},
	}
}

// warnOnce is for what would otherwise be logged at every turn.
func (r *Runtime) warnOnce(advice, model string, cause error) {
	level := log.WarnLevel
	if _, again := r.warned.LoadOrStore([2]string{advice, model}, true); again {
		level = log.DebugLevel
	}
	r.log.Log(level, advice, "model", model, "err", cause)
}
