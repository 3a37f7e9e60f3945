package steward

import (
	"context"
	"sync"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/turn"
)

// choreEvery is how often counts are stored and silent visits ended.
const choreEvery = 10 * time.Second

// Config is what a Steward stands on.
type Config struct {
	Runtime agent.Runtime
	Roster  *roster.Roster
	Engine  *turn.Engine
	Store   *store.Store
	Log     *log.Logger
}

// A Steward is the [agent.Runtime] of the robots' door. It counts each turn, and
// lets through to the real one only those that the rules allow. It holds nothing for a robot that is idle.
type Steward struct {
	Config
	trying chan struct{} // holds a token during a trial

	mu       sync.Mutex
	unstored map[*roster.Member]store.Usage
	visits   map[*roster.Member]visit
	// storing is held alone while counts are between unstored and the store.
	storing sync.RWMutex
}

// New returns a Steward.
func New(config Config) *Steward {
	return &Steward{Config: config, visits: map[*roster.Member]visit{}, trying: make(chan struct{}, 1)}
}

// Reply implements [agent.Runtime].
func (s *Steward) Reply(ctx context.Context, t agent.Turn, out agent.Listener) error {
	robot := s.Roster.Holding(t.Conversation)
	if robot == nil {
		return agent.Fail("I am not connected.", nil)
	}
	settings := robot.Settings()
	switch allowed, err := s.spend(ctx, robot, settings); {
	case err != nil:
		return agent.Fail("I can't check whether I may talk right now.", err)
	case !allowed:
		out.Text(settings.BudgetLine)
		return nil
	}
	if settings.ForgetVisitors {
		if err := s.receive(ctx, robot, t.Profile); err != nil {
			return agent.Fail("I can't start a new conversation right now.", err)
		}
		defer s.answered(robot)
	}
	return s.Runtime.Reply(ctx, t, out)
}

// Run implements [agent.Runtime], for the steward's own work only.
func (s *Steward) Run(ctx context.Context) error {
	for tick := time.Tick(choreEvery); ; {
		select {
		case <-tick:
			s.endSilentVisits()
			s.storeCounts()
		case <-ctx.Done():
			s.storeCounts()
			return nil
		}
	}
}
