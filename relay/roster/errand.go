package roster

import (
	"context"
	"errors"

	"github.com/reachylink/reachy-link/internal/control"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/fleet"
)

// ErrRelayLost means that a request went to another relay, and no answer came.
var ErrRelayLost = errors.New("the relay that holds the robot stopped answering, so this may or may not have been done")

// An errand is done by whichever relay holds the robot. The API needs none, as it passes on whole requests.
type errand[In, Out any] struct {
	method control.Method[parcel[In], receipt[Out]]
	here   func(m *Member, ctx context.Context, in In) (Out, error)
}

type parcel[In any] struct {
	Robot string
	In    In
}

type receipt[Out any] struct {
	Out   Out
	Error string
}

func (e errand[In, Out]) run(ctx context.Context, m *Member, in In) (Out, error) {
	if node := m.Elsewhere(); node != "" {
		switch got, err := e.method.CallOver(ctx, m.roster.Node.To(node), parcel[In]{m.id, in}); {
		case errors.Is(err, cluster.ErrUnreachable):
		case err != nil:
			return got.Out, ErrRelayLost
		case got.Error != "":
			return got.Out, errors.New(got.Error)
		default:
			return got.Out, nil
		}
	}
	return e.here(m, ctx, in)
}

func (e errand[In, Out]) serve(r *Roster) {
	e.method.Handle(r.Node.Mux, func(ctx context.Context, p parcel[In]) (done receipt[Out], _ error) {
		err := fleet.ErrOffline
		if m := r.byID(p.Robot); m != nil {
			done.Out, err = e.here(m, ctx, p.In)
		}
		if err != nil {
			done.Error = err.Error()
		}
		return done, nil
	})
}

// Abilities are what a model may have a robot do.
type Abilities struct {
	Tools   []string            `json:"tools,omitempty"`
	Choices map[string][]string `json:"choices,omitempty"`
}

var (
	commanding = errand[fleet.Command, agent.Result]{"roster/command", (*Member).commandHere}
	describing = errand[struct{}, Abilities]{"roster/abilities", (*Member).abilitiesHere}
	saying     = errand[string, struct{}]{"roster/say", func(m *Member, ctx context.Context, text string) (struct{}, error) {
		return struct{}{}, m.sayHere(ctx, text)
	}}
)

// Command runs a model's command, on any relay.
func (m *Member) Command(ctx context.Context, command fleet.Command) agent.Result {
	result, err := commanding.run(ctx, m, command)
	if err != nil {
		return agent.Refusal(err)
	}
	return result
}

func (m *Member) commandHere(ctx context.Context, command fleet.Command) (agent.Result, error) {
	robot, err := m.Robot()
	if err != nil {
		return agent.Result{}, err
	}
	return robot.Do(ctx, command), nil
}

// Abilities describes a robot that is connected, to any relay.
func (m *Member) Abilities(ctx context.Context) (Abilities, error) {
	return describing.run(ctx, m, struct{}{})
}

func (m *Member) abilitiesHere(context.Context, struct{}) (a Abilities, err error) {
	robot, err := m.Robot()
	if err != nil {
		return a, err
	}
	a.Tools = robot.Tools.Filter(func(t skill.Tool) bool { return robot.Allows(t.Name) }).Names()
	if robot.About != nil {
		a.Choices = robot.About.Choices
	}
	return a, nil
}
