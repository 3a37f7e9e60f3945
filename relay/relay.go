// Package relay wires the relay's parts together and runs them.
package relay

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/charmbracelet/log"
	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/internal/control"
	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/door/robot"
	"github.com/reachylink/reachy-link/relay/fleet"
	"github.com/reachylink/reachy-link/relay/media"
	"github.com/reachylink/reachy-link/relay/metrics"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/steward"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/turn"
)

// The relay's files in its state folder.
const (
	storeFile   = "relay.db"
	controlFile = "relay.sock"
)

// core is what every door shares.
type core struct {
	cfg     *config.Config
	log     *log.Logger
	store   *store.Store
	node    *cluster.Node // nil unless the store is in Redis
	engine  *turn.Engine
	fleet   *fleet.Fleet
	roster  *roster.Roster
	metrics *metrics.Metrics
	api     *api.API
	media   *media.Hub
	cast    cast
	runtime agent.Runtime
	library *steward.Library
	steward *steward.Steward
	network Network
	// robotsDoor is nil while that channel is off.
	robotsDoor *robot.Door
	pin        enrol.Pin // of the public port, if its certificate is our own
}

// Run serves until ctx ends, and then shuts down in order: runs are aborted and
// stored, clients are told to come back, and the store is closed.
func Run(ctx context.Context, cfg *config.Config, logger *log.Logger) error {
	return RunOn(ctx, cfg, logger, Network{})
}

// A Network stands in for the machine's, so that a whole relay can run on a fake clock. The zero value is the machine's own.
type Network struct {
	// Listen opens a door's address, or the path of the control socket.
	Listen func(address string) net.Listener
	// Dial reaches the model and the webhooks.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// RunOn is Run on another network.
func RunOn(ctx context.Context, cfg *config.Config, logger *log.Logger, network Network) error {
	return run(ctx, cfg, logger, network, (*core).doors)
}

func (n Network) listen(address string, otherwise func(string) (net.Listener, error)) (net.Listener, error) {
	if n.Listen != nil {
		return n.Listen(address), nil
	}
	return otherwise(address)
}

func run(ctx context.Context, cfg *config.Config, logger *log.Logger, network Network, doorsOf func(*core) ([]door, error)) (err error) {
	for _, warning := range cfg.Warnings {
		logger.Warn(warning)
	}
	c := &core{cfg: cfg, log: logger, network: network, fleet: new(fleet.Fleet)}
	if c.store, err = openStore(cfg.Storage(), logger); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.store.Close()) }()
	c.engine = turn.New(c.store, logger)
	c.joinCluster(ctx)
	defer c.node.Leave()
	if err := c.openRoster(ctx); err != nil {
		return err
	}
	defer c.openMedia()()
	c.cast.robots = anyRelay{c}
	if c.runtime, err = c.newRuntime(agent.Host{Robots: &c.cast, Announcer: c.engine}); err != nil {
		return err
	}
	c.openVenue()
	doors, err := doorsOf(c)
	if err != nil {
		return err
	}
	local, err := network.listen(cfg.StatePath(controlFile), control.Listen)
	if err != nil {
		return err
	}

	defer inBackground(func(ctx context.Context) { c.store.Tend(ctx, c.node.Leads, logger) })()
	defer c.keepCluster()()
	defer c.keepRoster()()
	defer c.keepVenue()()
	group, ctx := errgroup.WithContext(ctx)
	// The runtime outlives the runs, whose aborts it must pass on.
	runtimeCtx, stopRuntime := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { return c.runtime.Run(runtimeCtx) })
	group.Go(func() error { return control.Serve(ctx, local, c.controlHandler()) })
	runsEnded := make(chan struct{})
	for _, d := range doors {
		group.Go(func() error { return d.serve(ctx, network, runsEnded, logger) })
	}
	<-ctx.Done()
	c.engine.Stop()
	close(runsEnded)
	stopRuntime()
	return group.Wait()
}

// inBackground runs jobs until stop is called, which waits for them.
func inBackground(jobs ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (c *core) controlHandler() http.Handler {
	mux := http.NewServeMux()
	ListPairings.handle(mux, c.store)
	ApprovePairing.handle(mux, c.store)
	RevokePairing.handle(mux, c.store)
	ImportApprovals.handle(mux, c.store)
	AddOperator.handle(mux, c.store)
	ListOperators.handle(mux, c.store)
	RevokeOperator.handle(mux, c.store)
	LinkOperator.handle(mux, c.store)
	mux.Handle("/api/", c.api.Local())
	mux.HandleFunc("GET /backup", c.serveBackup)
	c.handleRehearsals(mux)
	return mux
}
